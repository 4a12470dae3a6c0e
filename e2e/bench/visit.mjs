// Opens the built page in a new Chromium profile on a real GPU, and watches what the page does.

import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "@playwright/test";

const ADDRESS = "http://127.0.0.1:8138/octant/";
// These flags let Chromium use a GPU that has no display.
const FLAGS = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-angle=vulkan",
  "--disable-vulkan-surface",
  "--ignore-gpu-blocklist",
  "--enable-gpu",
];

/** @typedef {import("@playwright/test").Page} Page */

// Notes the longest task, when the GPU finished each frame that shows something, and the pipelines that were used.
const WATCH = `
  globalThis.watch = { longestTask: 0, frames: [], pipelines: new Set() };
  new PerformanceObserver((list) => {
    for (const task of list.getEntries()) watch.longestTask = Math.max(watch.longestTask, task.duration);
  }).observe({ type: "longtask", buffered: true });
  const before = (type, method, note) => {
    const original = type.prototype[method];
    type.prototype[method] = function (...inputs) {
      note.apply(this, inputs);
      return original.apply(this, inputs);
    };
  };
  let hasDrawn = false;
  before(GPURenderPassEncoder, "draw", () => (hasDrawn = true));
  before(GPUQueue, "submit", function () {
    if (hasDrawn) queueMicrotask(() => this.onSubmittedWorkDone().then(() => watch.frames.push(performance.now())));
    hasDrawn = false;
  });
  for (const type of [GPUComputePassEncoder, GPURenderPassEncoder]) {
    before(type, "setPipeline", (pipeline) => watch.pipelines.add(pipeline.label));
  }
`;

/**
 * Serves `dist/` while `work` runs.
 * @param {() => Promise<void>} work
 */
export async function withServer(work) {
  const server = spawn(process.execPath, [join(import.meta.dirname, "../serve.mjs"), ADDRESS]);
  try {
    while (!(await fetch(ADDRESS).then(Boolean, () => false))) await sleep(50);
    await work();
  } finally {
    server.kill();
  }
}

/**
 * Runs `work` on the empty page, as on a first visit: the browser and the driver have no compiled shaders.
 * Throws if the page reports an error, or if any source or layer has failed.
 * @template T
 * @param {(page: Page) => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function visit(work) {
  const folder = mkdtempSync(join(tmpdir(), "octant-"));
  const context = await chromium.launchPersistentContext(join(folder, "profile"), {
    executablePath: process.env.OCTANT_CHROMIUM ?? "/usr/bin/chromium",
    args: FLAGS,
    env: { ...process.env, __GL_SHADER_DISK_CACHE_PATH: folder },
    viewport: { width: 1600, height: 900 },
  });
  try {
    const page = await context.newPage();
    await page.goto(`${ADDRESS}manual/LICENSE.txt`);
    // Chromium has no adapter until its GPU process has started.
    await page.waitForFunction("navigator.gpu.requestAdapter().then(Boolean)", null, { polling: 200 });
    if (await page.evaluate("navigator.gpu.requestAdapter().then((adapter) => adapter.info.isFallbackAdapter)")) {
      throw new Error("this needs a real GPU");
    }
    /** @type {string[]} */
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await page.addInitScript(WATCH);
    await page.goto(ADDRESS);
    await page.evaluate(() => window.octant.idle());
    const found = await work(page);
    const { sources, layers } = await page.evaluate(() => window.octant.summary());
    for (const [id, facts] of Object.entries({ ...sources, ...layers })) {
      if ("error" in facts) errors.push(`${id}: ${String(facts.error)}`);
    }
    errors.push(...(await page.getByRole("alert").allTextContents()).filter(Boolean));
    if (errors.length > 0) throw new Error(errors.join("\n"));
    return found;
  } finally {
    await context.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * The names of the gallery's examples.
 * @param {Page} page
 */
export async function examples(page) {
  const pictures = await page.locator(".exhibit img").evaluateAll((all) => all.map((one) => one.getAttribute("src")));
  return pictures.map((path) => /([a-z][a-z0-9-]*?)(?:[-.][0-9a-f]{8,})?\.webp$/.exec(path ?? "")?.[1] ?? "");
}

/**
 * Does something, and returns the seconds until the first picture and until the page is idle.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
export async function timed(page, action) {
  const start = Number(await page.evaluate("watch.frames = [], performance.now()"));
  await action();
  const end = Number(await page.evaluate("octant.idle().then(() => performance.now())"));
  const first = Number(await page.waitForFunction("watch.frames[0]").then((handle) => handle.jsonValue()));
  return { drawn: Math.round(first - start) / 1000, idle: Math.round(end - start) / 1000 };
}

/**
 * @param {Page} page
 * @param {number} number
 */
export const openExample = (page, number) => timed(page, () => page.evaluate(`document.querySelectorAll(".exhibit")[${String(number)}].click()`));

/**
 * @param {Page} page
 * @param {string} path
 */
export const openFile = (page, path) => timed(page, () => page.locator("#picker").setInputFiles(path));
