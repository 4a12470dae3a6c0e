// Tests of what makes the page quick: the pool of workers, previews, pipelines compiled ahead, and cached results.
// They check what happens and in which order. The times are measured by `bench/page-times.mjs`.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

import { expect, type Page, type TestInfo } from "@playwright/test";

import { writeScan } from "../bench/scan.mjs";
import { button, idle, isColourful, load, open, picture, scene, share, summary, test, type, vortex } from "./harness.js";

const POINTS = 1_200_000;

function scanFile(testInfo: TestInfo) {
  mkdirSync(testInfo.outputDir, { recursive: true });
  const path = testInfo.outputPath("hills.las");
  writeScan(path, POINTS);
  return path;
}

/** Counts the calls of a WebGPU method in `calls[method]`. */
async function countCalls(page: Page, type: string, method: string) {
  await page.addInitScript(`{
    const original = ${type}.prototype.${method};
    (globalThis.calls ??= {}).${method} = 0;
    ${type}.prototype.${method} = function (...inputs) { calls.${method}++; return original.apply(this, inputs); };
  }`);
  return () => page.evaluate<number>(`calls.${method}`);
}

test("a large scan is read by several workers, is drawn before it joins the scene, and gets its real hash", async ({ page }, testInfo) => {
  const path = scanFile(testInfo);
  let workers = 0;
  page.on("worker", () => workers++);
  await open(page);
  await page.evaluate(`new MutationObserver(() => {
    globalThis.wasPreviewed ||= !document.querySelector(".welcome") && Boolean(document.querySelector(".layout.empty"));
  }).observe(document.body, { childList: true, subtree: true })`);
  // Holding back the hash leaves time for the preview, however slowly it is drawn.
  await page.evaluate(`{
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = async function (message, ...rest) {
      while (message.blobs?.[0]?.[0] === "" && !globalThis.wasPreviewed) await new Promise((go) => setTimeout(go, 50));
      post.call(this, message, ...rest);
    };
  }`);
  await page.locator("#picker").setInputFiles(path);
  await expect.poll(() => page.evaluate("globalThis.wasPreviewed")).toBe(true);
  await idle(page);

  const bytes = readFileSync(path);
  expect((await scene(page)).sources).toMatchObject([{ name: "hills.las", sha256: createHash("sha256").update(bytes).digest("hex") }]);
  expect(workers).toBeGreaterThanOrEqual(4);
  expect(share(await picture(page), isColourful)).toBeGreaterThan(0.03);

  // A filter needs every piece's heights in the right rows. By now the pool may have ended, and must start again.
  await expect.poll(() => page.workers().length).toBe(1);
  const layer = { id: "high", analysis: "filter", inputs: { points: "hills" }, params: { by: "z", least: 60.0005 } };
  await load(page, { ...(await scene(page)), layers: [layer] });
  let high = 0;
  for (let row = 0; row < POINTS; row++) high += Number(bytes.readInt32LE(227 + 20 * row + 8) > 60_000);
  expect(await summary(page, "high")).toMatchObject({ kept: high });
});

test("a large scan that is cut short gets its error, and leaves the page empty", async ({ page }, testInfo) => {
  const path = scanFile(testInfo);
  writeFileSync(path, readFileSync(path).subarray(0, 20e6));
  await open(page);
  await page.locator("#picker").setInputFiles(path);
  await expect(page.getByRole("alert")).toContainText("hills.las");
  await idle(page);
  expect((await scene(page)).sources ?? []).toEqual([]);
  await expect(page.getByText("Drop your files anywhere")).toBeVisible();
});

test("an example's pipelines are compiled ahead, and those are the ones that it uses", async ({ page }) => {
  const ahead = await countCalls(page, "GPUDevice", "createComputePipelineAsync");
  const inTurn = await countCalls(page, "GPUDevice", "createComputePipeline");
  await open(page);
  const before = await inTurn();
  await page.getByRole("button", { name: "Euler beside RK4" }).click();
  await idle(page);
  expect(await ahead()).toBeGreaterThan(5);
  expect(await inTurn()).toBe(before);
  expect(share(await picture(page), isColourful)).toBeGreaterThan(0.001);
});

test("undo and redo show the earlier results without computing them again", async ({ page }) => {
  const dispatches = await countCalls(page, "GPUComputePassEncoder", "dispatchWorkgroups");
  await open(page);
  await load(page, vortex());
  await type(page, "Lines", "30");
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 30 });
  const before = await dispatches();
  await button(page, "Undo").click();
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 20 });
  await button(page, "Redo").click();
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 30 });
  expect(await dispatches()).toBe(before);
});

test("the ray lab shows each test's rate before the race has ended", async ({ page }) => {
  await open(page);
  const layers = [{ id: "lab", analysis: "lab", inputs: { mesh: "box" }, params: { seconds: 0.02, runs: 1 } }];
  const text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
  void load(page, { version: 1, sources: [{ id: "box", name: "box.obj", text }], layers });
  await expect(page.locator(".interim")).toContainText(/Badouel.*tests\/s/);
  await expect(page.locator(".interim")).not.toContainText("Watertight");
  await button(page, "Cancel").click();
  await idle(page);
  await expect(page.locator(".interim")).toBeHidden();
});
