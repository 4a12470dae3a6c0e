// Records which pipelines each of the gallery's examples uses on a real GPU, and writes src/ui/pipelines.txt.
// The page compiles the listed pipelines ahead. Run this after adding an example or changing the kernels of one.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { writeScan } from "./scan.mjs";
import { examples, openExample, openFile, visit, withServer } from "./visit.mjs";

/** A pipeline that this fraction of the examples use is compiled for any scene. */
const USUAL = 2 / 3;

/** @typedef {import("@playwright/test").Page} Page */

/**
 * The pipelines that an action uses, and the analyses in the scene after it.
 * @param {(page: Page) => Promise<unknown>} action
 */
function record(action) {
  return visit(async (page) => {
    await page.evaluate("watch.pipelines.clear()");
    await action(page);
    const pipelines = String(await page.evaluate(`[...watch.pipelines].join("\\n")`)).split("\n");
    const { layers = [] } = await page.evaluate(() => window.octant.scene());
    return { pipelines, analyses: layers.map((layer) => layer.analysis) };
  });
}

await withServer(async () => {
  /** @type {Map<string, string[]>} */
  const uses = new Map();
  /** @type {(pipelines: string[], use: string) => void} */
  const note = (pipelines, use) => pipelines.forEach((label) => uses.set(label, [...(uses.get(label) ?? []), use]));

  const recorded = [];
  for (const [number, name] of (await visit(examples)).entries()) {
    const example = await record((page) => openExample(page, number));
    note(example.pipelines, name);
    recorded.push(example);
  }
  const labels = [...uses.keys()];
  /** @type {(some: {pipelines: string[]}[], fraction: number) => string[]} */
  const usedBy = (some, fraction) =>
    labels.filter((label) => some.filter((one) => one.pipelines.includes(label)).length >= fraction * some.length);
  note(usedBy(recorded, USUAL), "any:scene");
  for (const analysis of new Set(recorded.flatMap((example) => example.analyses))) {
    const withAnalysis = recorded.filter((example) => example.analyses.includes(analysis));
    note(usedBy(withAnalysis, 1), `layer:${analysis}`);
  }

  const folder = mkdtempSync(join(tmpdir(), "octant-"));
  writeScan(join(folder, "scan.las"), 3e6);
  note((await record((page) => openFile(page, join(folder, "scan.las")))).pipelines, "any:scan");
  rmSync(folder, { recursive: true });

  const lines = [...uses].map(([label, own]) => `${label}\t${own.join(" ")}\n`);
  writeFileSync(join(import.meta.dirname, "../../src/ui/pipelines.txt"), lines.sort().join(""));
});
