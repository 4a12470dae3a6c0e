// Tests of the memory that gigabyte files need. They take minutes on a software GPU, so they need OCTANT_LARGE=1.

import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";

import { expect, type Page, type TestInfo } from "@playwright/test";

import { writeScan } from "../bench/scan.mjs";
import { isColourful, noteWasmMemory, onlyIfAskedForLarge, open, picture, share, test } from "./harness.js";

test.beforeEach(onlyIfAskedForLarge);

function writeNrrd(path: string) {
  const [nx, ny, nz] = [800, 400, 300];
  const sizes = [3, nx, ny, nz].join(" ");
  writeFileSync(path, `NRRD0004\ntype: float\ndimension: 4\nsizes: ${sizes}\nspacings: NaN 1 1 1\nendian: little\nencoding: raw\n\n`);
  const layer = new Float32Array(3 * nx * ny);
  for (let z = 0; z < nz; z++) {
    for (let at = 0; at < nx * ny; at++) layer.set([ny / 2 - Math.floor(at / nx), (at % nx) - nx / 2, z], 3 * at);
    appendFileSync(path, new Uint8Array(layer.buffer));
  }
}

async function openLarge(page: Page, testInfo: TestInfo, name: string, write: (path: string) => void) {
  const path = testInfo.outputPath(name);
  mkdirSync(testInfo.outputDir, { recursive: true });
  try {
    write(path);
    const wasmBytes = await noteWasmMemory(page);
    await open(page);
    const start = Date.now();
    await page.locator("#picker").setInputFiles(path);
    const { sources } = await page.evaluate(() => window.octant.summary());
    const seconds = (Date.now() - start) / 1e3;
    expect(share(await picture(page), isColourful)).toBeGreaterThan(0.03);
    // The workers that helped to read the file end soon after it has been read.
    await expect.poll(() => page.workers().length).toBe(1);
    const bytes = await wasmBytes();
    console.log(`${name}: ${seconds.toFixed(0)} s; wasm memory of the page and its worker: ${bytes.map((size) => (size / 1e6).toFixed(0)).join(", ")} MB`);
    expect(bytes).toHaveLength(2);
    expect(bytes.reduce((sum, size) => sum + size)).toBeLessThan(1e9);
    return sources;
  } finally {
    rmSync(path, { force: true });
  }
}

test("a raw NRRD of 800 x 400 x 300 vectors is drawn within 1 GB of wasm memory", async ({ page }, testInfo) => {
  expect(await openLarge(page, testInfo, "wing.nrrd", writeNrrd)).toMatchObject({ wing: { dims: [800, 400, 300] } });
});

test("a LAS of 20 million points is drawn within 1 GB of wasm memory", async ({ page }, testInfo) => {
  expect(await openLarge(page, testInfo, "hills.las", (path) => writeScan(path, 20e6))).toMatchObject({ hills: { points: 20_000_000 } });
});
