// The fixture that all browser tests use, and helpers that drive the page and read its state.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { PNG } from "pngjs";

type Settings = Record<string, unknown>;

export interface Scene {
  version: number;
  title?: string;
  sources?: Settings[];
  layers?: { id: string; analysis: string; inputs: Settings; params?: Settings; display?: Settings }[];
  camera?: Settings;
  view?: Settings;
}

/** The script API of one page. */
export interface PageApi {
  load(scene: Scene | string): Promise<void>;
  scene(): Promise<Scene>;
  summary(): Promise<Record<"sources" | "layers", Record<string, Settings>>>;
  array(layer: string, name: string): Promise<Iterable<number>>;
  link(): Promise<string>;
  idle(): Promise<void>;
}

declare global {
  interface Window {
    octant: PageApi & { mount(element: HTMLElement | null): Promise<PageApi> };
  }
}

export interface Dropped {
  name: string;
  bytes: Buffer;
}

export const ROOT = join(import.meta.dirname, "../..");

/** The name in `dist/` of a built file, which has the build's hash after its stem. */
export function builtName(stem: string) {
  return readdirSync(join(ROOT, "dist")).find((name) => name.startsWith(`${stem}-`)) ?? stem;
}

/** A test fails on any error or warning in the console of its pages, unless the message is in `expectedErrors`. */
export const test = base.extend<{ expectedErrors: RegExp[] }>({
  expectedErrors: [
    async ({ context }, use) => {
      const [expected, seen]: [RegExp[], string[]] = [[/Service Worker registration blocked by Playwright/], []];
      context.on("console", (message) => {
        if (["error", "warning"].includes(message.type())) seen.push(message.text());
      });
      context.on("weberror", (error) => seen.push(String(error.error())));
      await use(expected);
      expect(seen.filter((text) => !expected.some((pattern) => pattern.test(text)))).toEqual([]);
    },
    { auto: true },
  ],
});

/** Skips the test unless OCTANT_LARGE is set. Use this for tests that take many minutes on a software GPU. */
export function onlyIfAskedForLarge() {
  test.skip(!process.env.OCTANT_LARGE, "OCTANT_LARGE is not set");
  test.setTimeout(1_800_000);
}

export const idle = (page: Page) => page.evaluate(() => window.octant.idle());
export const scene = (page: Page) => page.evaluate(() => window.octant.scene());
export const link = (page: Page) => page.evaluate(() => window.octant.link());
export const load = (page: Page, scene: Scene) => page.evaluate((scene) => window.octant.load(scene), scene);
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

/** Selects a source or a layer in the left panel. */
export const select = (page: Page, name: string) => page.getByRole("navigation").getByRole("button", { name, exact: true }).click();

export async function open(page: Page, address = "./") {
  await page.goto(address);
  await idle(page);
}

export async function summary(page: Page, layer: string) {
  return (await page.evaluate(() => window.octant.summary())).layers[layer] ?? {};
}

export function array(page: Page, layer: string, name: string) {
  return page.evaluate(async ({ layer, name }) => [...(await window.octant.array(layer, name))], { layer, name });
}

export async function drop(page: Page, ...files: Dropped[]) {
  await dropOn(page, "#canvas", files);
  await idle(page);
}

export async function dropOn(page: Page, selector: string, files: Dropped[]) {
  const encoded = files.map(({ name, bytes }) => ({ name, base64: bytes.toString("base64") }));
  const dataTransfer = await page.evaluateHandle((files) => {
    const transfer = new DataTransfer();
    for (const { name, base64 } of files) {
      transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
    }
    return transfer;
  }, encoded);
  await page.dispatchEvent(selector, "drop", { dataTransfer });
}

export const textFile = (name: string, text: string): Dropped => ({ name, bytes: Buffer.from(text) });

/** Deletes the stored files, so that a new page in this browser behaves like a page on someone else's machine. */
export async function forgetFiles(page: Page) {
  await idle(page);
  await page.evaluate(`new Promise((done) => (indexedDB.deleteDatabase("octant").onsuccess = done)).then(() => {})`);
}

/** Tracks the page's Wasm memory. Wasm memory never shrinks, so its final size is its peak size. */
export async function noteWasmMemory(page: Page) {
  const script = `for (const name of ["instantiate", "instantiateStreaming"]) {
    const original = WebAssembly[name];
    WebAssembly[name] = async (...inputs) => {
      const made = await original(...inputs);
      globalThis.wasmMemory = (made.instance ?? made).exports.memory;
      return made;
    };
  }`;
  await page.addInitScript(script);
  await page.context().route("**/worker-start-*.js", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `${script}\n${await response.text()}` });
  });
  return () => Promise.all([page, ...page.workers()].map((scope) => (scope as Page).evaluate<number>("wasmMemory.buffer.byteLength")));
}

export async function type(page: Page, label: string, text: string) {
  const box = page.getByRole("textbox", { name: label, exact: true });
  await box.fill(text);
  await box.blur();
  await idle(page);
}

export async function middle(locator: Locator) {
  const box = await locator.boundingBox();
  if (!box) throw new Error("it is not on the page");
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

export async function drag(page: Page, from: Locator, dx: number, dy: number, whileHeld?: () => Promise<void>) {
  const { x, y } = await middle(from);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + dx, y + dy, { steps: 3 });
  await whileHeld?.();
  await page.mouse.up();
  await idle(page);
}

export async function add(page: Page, step: string) {
  await button(page, `Add ${step}`).click();
  await idle(page);
}

export async function verify(page: Page) {
  await button(page, "Verify").click();
  await idle(page);
  await expect(page.getByText("Agrees with the f64 reference")).toBeVisible();
}

export async function clickBesideMiddle(page: Page, dx: number, dy: number) {
  const { x, y } = await middle(page.locator("#clear"));
  await page.mouse.click(x + dx, y + dy);
  await idle(page);
}

export async function save(page: Page, format: string): Promise<Dropped> {
  const download = page.waitForEvent("download");
  await button(page, format).click();
  return { name: (await download).suggestedFilename(), bytes: readFileSync(await (await download).path()) };
}

/** Saves the selected source or layer in the format that has this extension. */
export async function saveData(page: Page, extension: string) {
  await button(page, "Save").click();
  await page.getByRole("combobox", { name: "Format" }).selectOption(extension);
  return save(page, "Data");
}

/** Takes a screenshot of the canvas alone, without the elements that lie over the canvas. */
export async function picture(page: Page) {
  await idle(page);
  // The page's Content Security Policy refuses the style element that Playwright would add.
  const adopt = (rules: string) =>
    page.evaluate((rules) => {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(rules);
      document.adoptedStyleSheets = [sheet];
    }, rules);
  await adopt(".layout, .guide { opacity: 0; } canvas { outline: none; }");
  const shot = await page.screenshot({ caret: "initial", scale: "css" });
  await adopt("");
  return PNG.sync.read(shot);
}

export function share(image: PNG, matches: (r: number, g: number, b: number) => boolean) {
  let count = 0;
  for (let at = 0; at < image.data.length; at += 4) {
    if (matches(image.data.readUInt8(at), image.data.readUInt8(at + 1), image.data.readUInt8(at + 2))) count++;
  }
  return count / (image.width * image.height);
}

export const isColourful = (r: number, g: number, b: number) => Math.max(r, g, b) - Math.min(r, g, b) > 40;

export function realFile(path: string): Dropped | undefined {
  const file = join(ROOT, "../shared/data", path);
  return existsSync(file) ? { name: path.split("/").at(-1) ?? path, bytes: readFileSync(file) } : undefined;
}

/**
 * Builds a NRRD of a rigid rotation about z with a period of 2 pi. The grid runs from (-1, -1, 0) to (1, 1, 1), with a
 * different spacing on each axis.
 */
export function rotation(): { header: string; data: Buffer; file: Dropped } {
  const [nx, ny, nz] = [21, 41, 6];
  const vectors = Array.from({ length: nx * ny * nz }, (_, at) => [1 - (Math.floor(at / nx) % ny) / 20, (at % nx) / 10 - 1, 0]);
  const data = Buffer.from(new Float32Array(vectors.flat()).buffer);
  const header =
    "NRRD0004\ntype: float\ndimension: 4\nsizes: 3 21 41 6\nspacings: NaN 0.1 0.05 0.2\naxis mins: NaN -1 -1 0\n" +
    "endian: little\nencoding: raw\n";
  return { header, data, file: { name: "rotation.nrrd", bytes: Buffer.concat([Buffer.from(`${header}\n`), data]) } };
}

/** Returns a scene with a few streamlines in one of the example fields. */
export function vortex(params: Settings = {}): Scene {
  const layer = { id: "streamlines", analysis: "streamlines", inputs: { field: "flow" } };
  return {
    version: 1,
    sources: [{ id: "flow", example: "vortex" }],
    layers: [{ ...layer, params: { count: 20, max_steps: 200, ...params } }],
  };
}
