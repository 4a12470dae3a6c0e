// Tests of scans that come as a folder of tiles, or as COPC at a URL that is read by range requests.

import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

import { expect, type Page } from "@playwright/test";
import { zipSync } from "fflate";

import { array, drop, type Dropped, forgetFiles, link, load, open, picture, saveData, scene, select, share, summary, test } from "./harness.js";

const [EAST, NORTH] = [500_000, 5_400_000];

/** A LAS of point format 2: a square of `side` by `side` points a metre apart, of which the diagonals are red. */
function tile(name: string, side: number, east = 0): Dropped {
  const [start, length] = [227, 26];
  const bytes = Buffer.alloc(start + length * side * side);
  bytes.write("LASF");
  bytes.set([1, 2], 24);
  bytes.writeUInt16LE(start, 94);
  bytes.writeUInt32LE(start, 96);
  bytes.set([2, length], 104);
  bytes.writeUInt32LE(side * side, 107);
  [0.001, 0.001, 0.001, EAST + east, NORTH, 0].forEach((value, at) => bytes.writeDoubleLE(value, 131 + 8 * at));
  for (let point = 0; point < side * side; point++) {
    const [x, y] = [point % side, Math.floor(point / side)];
    [1000 * x, 1000 * y, (point * point) % 97].forEach((value, axis) => bytes.writeInt32LE(value, start + length * point + 4 * axis));
    bytes.writeUInt16LE(65_535, start + length * point + ((x + y) % 8 ? 24 : 20));
  }
  return { name, bytes };
}

const sources = async (page: Page) => (await page.evaluate(() => window.octant.summary())).sources;

/** Serves a file to other sites. `Content-Range` stays hidden from them, as on many servers. */
async function host(file: Buffer, honoursRanges: boolean) {
  const ranges: [number, number][] = [];
  const server = createServer(({ url = "", headers }, response) => {
    response.setHeader("Access-Control-Allow-Origin", "*").setHeader("Cache-Control", "no-store");
    const asked = honoursRanges ? /(\d+)-(\d+)/.exec(headers.range ?? "") : null;
    if (!url.endsWith(".laz")) return response.writeHead(404).end();
    if (!asked) return response.writeHead(200, { "Content-Length": file.length }).end(file);
    const [first, last] = [Number(asked[1]), Math.min(Number(asked[2]), file.length - 1)];
    ranges.push([first, last + 1]);
    return response.writeHead(206, { "Content-Range": `bytes ${String(first)}-${String(last)}/${String(file.length)}` }).end(file.subarray(first, last + 1));
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  server.unref();
  const sent = () => ranges.reduce((sum, [first, end]) => sum + end - first, 0);
  return { url: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}/site.copc.laz`, sent };
}

test("a folder or a zip of tiles is one cloud, and its link asks for the folder", async ({ page, context }, { outputDir }) => {
  const tiles = [tile("west.las", 40), tile("east.las", 30, 40)];
  await open(page);
  await drop(page, { name: "site.zip", bytes: Buffer.from(zipSync(Object.fromEntries(tiles.map(({ name, bytes }) => [name, bytes])))) });
  expect(await sources(page)).toMatchObject({ site: { points: 2500, warnings: [] } });
  const address = await link(page);
  await forgetFiles(page);

  const receiver = await context.newPage();
  await open(receiver, address);
  await expect(receiver.getByText("Drop the folder site here")).toBeVisible();
  const folder = join(outputDir, "site");
  mkdirSync(folder, { recursive: true });
  for (const { name, bytes } of tiles) writeFileSync(join(folder, name), bytes);
  const browser = await context.newCDPSession(receiver);
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    await browser.send("Input.dispatchDragEvent", { type, x: 600, y: 300, data: { items: [], files: [folder], dragOperationsMask: 1 } });
  }
  await expect.poll(() => sources(receiver)).toMatchObject({ site: { points: 2500 } });
  expect((await scene(receiver)).sources).toHaveLength(1);
});

test("COPC at a URL opens at a level of detail, refines in view, and is cropped at full density", async ({ page, expectedErrors }) => {
  // The file names no CRS, so a .prj is looked for.
  expectedErrors.push(/404/);
  const side = 512;
  await open(page);
  await drop(page, tile("grid.las", side));
  const file = (await saveData(page, "copc.laz")).bytes;
  const { url, sent } = await host(file, true);
  const source = { id: "site", url, read: { max_points: 60_000 } };
  const look = (x: number, distance: number) => ({ target: [EAST + x, NORTH + 40, 0], distance, elevation: 90, azimuth: 0 });

  await load(page, { version: 1, sources: [source], camera: look(40, 1e5) });
  expect(await sources(page)).toMatchObject({ site: { level_of_detail: { total: side * side, level: 0 } } });
  const forOverview = sent();

  // Only at full density is one point in eight red.
  await load(page, { version: 1, sources: [source], camera: look(40, 100) });
  const shot = await picture(page);
  const [red, blue] = [share(shot, (r, _, b) => r > 100 && b < 50), share(shot, (r, _, b) => b > 100 && r < 50)];
  expect(red / (red + blue)).toBeCloseTo(1 / 8, 1);
  const forView = sent();
  expect(forOverview < forView && forView < file.length).toBe(true);
  await load(page, { version: 1, sources: [source], camera: look(41, 95) });
  expect(sent()).toBe(forView);

  const box = { low: [EAST + 400.5, NORTH + 400.5, -1], high: [EAST + 430.5, NORTH + 420.5, 1] };
  const layers = [
    { id: "crop", analysis: "crop", inputs: { points: "site" }, params: box },
    { id: "all", analysis: "crop", inputs: { points: "site" } },
  ];
  await load(page, { version: 1, sources: [source], layers, camera: look(40, 1e5) });
  expect(await summary(page, "crop")).toMatchObject({ kept: 600, warnings: [] });
  expect(await array(page, "crop", "position")).toHaveLength(3 * 600);
  expect((await summary(page, "all")).warnings).toEqual([expect.stringContaining("only a level of detail")]);
  await select(page, "site.copc.laz");
  await saveData(page, "las");
  await expect(page.getByText("site.las comes from only a level of detail")).toBeVisible();

  const plain = await host(file, false);
  await load(page, { version: 1, sources: [{ id: "whole", url: plain.url, read: { region: [EAST, NORTH, EAST + 9, NORTH + 9] } }] });
  expect(await sources(page)).toMatchObject({ whole: { points: 100 } });
});
