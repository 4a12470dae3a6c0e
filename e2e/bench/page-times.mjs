// Times the built page on a real GPU, as its users meet it. Each line of the output is one first visit.
//
//   node e2e/bench/page-times.mjs gallery       opens each example, and drags its first handle
//   node e2e/bench/page-times.mjs 20m.las       opens a scan, and orbits it; an absent NNm.las is written first

import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { basename } from "node:path";

import { writeScan } from "./scan.mjs";
import { examples, openExample, openFile, visit, withServer } from "./visit.mjs";

const DRAG_MS = 1500;

/** @typedef {import("@playwright/test").Page} Page */

/**
 * Drags for a while, and returns the frames a second. The page draws a frame only for a new result or a new camera.
 * @param {Page} page
 * @param {{x: number, y: number}} from
 */
async function framesInDrag(page, { x, y }) {
  const before = JSON.stringify(await page.evaluate(() => window.octant.scene()));
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.evaluate("watch.frames = []");
  const start = performance.now();
  for (let done = 0; done < 1; done = (performance.now() - start) / DRAG_MS) {
    await page.mouse.move(x + 60 * done, y + 30 * done);
  }
  const frames = Number(await page.evaluate("watch.frames.length"));
  const seconds = (performance.now() - start) / 1000;
  await page.mouse.up();
  await page.evaluate(() => window.octant.idle());
  if (JSON.stringify(await page.evaluate(() => window.octant.scene())) === before) throw new Error("the drag changed nothing");
  return Math.round(frames / seconds);
}

/** @param {Page} page */
const longestTask = async (page) => Number(await page.evaluate("watch.longestTask"));

async function timeGallery() {
  for (const [number, name] of (await visit(examples)).entries()) {
    const times = await visit(async (page) => {
      const opened = await openExample(page, number);
      const handle = page.locator(".guide button").first();
      const box = (await handle.count()) > 0 ? await handle.boundingBox() : null;
      const drag = box ? await framesInDrag(page, { x: box.x + box.width / 2, y: box.y + box.height / 2 }) : undefined;
      return { ...opened, drag, longestTask: await longestTask(page) };
    });
    console.log(name, JSON.stringify(times));
  }
}

/**
 * The number of points that the header of a LAS or LAZ file states.
 * @param {string} path
 */
function statedCount(path) {
  const header = Buffer.alloc(255);
  const file = openSync(path, "r");
  readSync(file, header);
  closeSync(file);
  const minorVersion = header.readUInt8(25);
  return minorVersion >= 4 ? Number(header.readBigUInt64LE(247)) : header.readUInt32LE(107);
}

/** @param {string} path */
async function timeScan(path) {
  const millions = /^(\d+)m\.las$/.exec(basename(path))?.[1];
  if (millions && !existsSync(path)) writeScan(path, 1e6 * Number(millions));
  const times = await visit(async (page) => {
    const opened = await openFile(page, path);
    const [facts] = Object.values((await page.evaluate(() => window.octant.summary())).sources);
    if (facts?.points !== statedCount(path)) throw new Error(`${path}: the page holds ${String(facts?.points)} points`);
    const orbit = await framesInDrag(page, { x: 700, y: 200 });
    return { ...opened, orbit, longestTask: await longestTask(page) };
  });
  console.log(basename(path), JSON.stringify(times));
}

await withServer(async () => {
  for (const part of process.argv.slice(2)) await (part === "gallery" ? timeGallery() : timeScan(part));
});
