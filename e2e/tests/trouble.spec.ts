// Tests of how the page handles failures: no WebGPU, a lost device, failed downloads, and bad links, files and URLs.

import { deflateSync } from "node:zlib";

import { expect, type Route } from "@playwright/test";

import { array, button, drop, idle, link, load, open, picture, rotation, scene, summary, test, type, vortex, type Scene } from "./harness.js";

const fragment = (json: string | Buffer) => `./#v1.${deflateSync(json).toString("base64url")}`;

const KEEP_DEVICE = `
  const request = GPUAdapter.prototype.requestDevice;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    return (window.device = await request.call(this, descriptor));
  };
`;

test("a browser without WebGPU is told what to do", async ({ page }) => {
  await page.addInitScript("delete Navigator.prototype.gpu");
  await page.goto("./");
  await expect(page.getByRole("heading", { name: "Octant needs WebGPU" })).toBeVisible();
  await expect(page.getByText("Use a current browser")).toBeVisible();
  await expect(idle(page)).rejects.toThrow("no WebGPU");
});

function spoiled(spoil: (bytes: Buffer) => Buffer) {
  return async (route: Route) => route.fulfill({ body: spoil(await (await route.fetch()).body()) });
}

const cutShort = spoiled((bytes) => bytes.subarray(0, -1));

test("a failed, damaged or stalled download of the page gets a message", async ({ page, expectedErrors }) => {
  expectedErrors.push(/Failed to load resource/, /preloaded using link preload but not used/);
  const flipBit = (bytes: Buffer) => bytes.fill(bytes.readUInt8(bytes.length - 40) ^ 1, bytes.length - 40, bytes.length - 39);
  const faults = [
    [(route: Route) => route.abort(), "the download failed"],
    [(route: Route) => route.fulfill({ status: 404 }), "the server answered 404"],
    [(route: Route) => route.fulfill({ body: "<!doctype html><title>Sign in</title>" }), "damaged or was cut short"],
    [cutShort, "damaged or was cut short"],
    [spoiled(flipBit), "damaged or was cut short"],
  ] as const;
  for (const [answer, message] of faults) {
    await page.route("**/*.gzipped", answer);
    await page.goto("./");
    await expect(page.getByRole("alert")).toContainText(message);
    await expect(idle(page)).rejects.toThrow(message);
    await page.unrouteAll();
  }
  await page.clock.install();
  await page.route("**/*.gzipped", () => undefined);
  await page.goto("./", { waitUntil: "domcontentloaded" });
  await page.clock.fastForward(30_000);
  await expect(page.getByRole("alert")).toContainText("sent nothing for 30 seconds");
});

test("a damaged download of the worker gets a message, and is tried again", async ({ page, context }) => {
  await open(page);
  const { file } = rotation();
  await context.route("**/worker-start-*.js", spoiled((bytes) => bytes.subarray(0, -8)));
  await drop(page, file);
  await expect(page.getByRole("alert")).toContainText("failed to load");
  await button(page, "Dismiss").click();
  await context.unrouteAll();
  await drop(page, file);
  expect((await scene(page)).sources).toContainEqual(expect.objectContaining({ name: file.name }));
});

test("after a lost device the scene comes back, dropped file and all", async ({ page }) => {
  await page.addInitScript(KEEP_DEVICE);
  await open(page);
  await drop(page, rotation().file);
  await button(page, "Add Arrows").click();
  const before = await picture(page);
  await page.evaluate("window.device.destroy()");
  await expect(page.getByText("The GPU was lost and has been started again")).toBeVisible();
  expect((await picture(page)).data.equals(before.data)).toBe(true);
  await type(page, "Glyphs across", "10");
  expect(await summary(page, "glyphs")).toMatchObject({ glyphs: 100 });
});

test("running out of memory and a refused command reach the user, and the page works on", async ({ page }) => {
  await page.addInitScript(KEEP_DEVICE);
  await open(page);
  await load(page, vortex());
  const faults = [
    ["ran out of memory", `{ size: [2048, 2048, 2048], dimension: "3d", format: "rgba32float", usage: GPUTextureUsage.TEXTURE_BINDING }`],
    ["refused a command", `{ size: [0, 0], format: "rgba32float", usage: GPUTextureUsage.TEXTURE_BINDING }`],
  ] as const;
  for (const [index, [message, texture]] of faults.entries()) {
    await page.evaluate(`void window.device.createTexture(${texture})`);
    await type(page, "Lines", String(5 + index));
    await expect(page.getByText(message)).toBeVisible();
    await button(page, "Run again").click();
    expect(await summary(page, "streamlines")).toMatchObject({ lines: 5 + index });
  }
});

test("a damaged or huge link gets a message and a working page", async ({ page }) => {
  const links = [
    [fragment(JSON.stringify(vortex())).slice(0, -9), "the link is damaged or was cut short"],
    [fragment(Buffer.alloc(200e6, " ")), "too large for a scene"],
    [fragment(JSON.stringify(vortex({ stepp: 1 }))), 'unknown key "stepp"; did you mean "step"?'],
  ] as const;
  for (const [address, message] of links) {
    await open(page, address);
    await expect(page.getByRole("alert")).toContainText(message);
    await button(page, "Dismiss").click();
  }
  await load(page, vortex());
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 20 });
});

test("a link asks before it fetches from another site, and its strings stay text", async ({ page, context }) => {
  // The same server under another host name counts as another origin.
  const url = "http://localhost:8137/elsewhere/field.nrrd";
  let fetches = 0;
  await context.route(url, (route) => {
    fetches++;
    return route.fulfill({ body: rotation().file.bytes, headers: { "access-control-allow-origin": "*" } });
  });
  const markup = "<img src=x onerror=alert(1)>";
  const sent: Scene = { ...vortex(), title: markup, sources: [{ id: "flow", url, name: markup }] };
  await open(page, fragment(JSON.stringify(sent)));
  await expect(page.getByRole("dialog")).toContainText(`It fetches ${url}`);
  expect(fetches).toBe(0);
  await page.getByRole("dialog").getByRole("button", { name: "Open" }).click();
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 20 });
  await expect(page.locator(".top .title")).toHaveText(markup);
  await expect(page.locator("img[src=x]")).toHaveCount(0);
});

test("heavy work asks first, shows progress, and can be cancelled", async ({ page }) => {
  await open(page, fragment(JSON.stringify(vortex({ count: 4000, step: 1e-4, max_steps: 1e8, keep_every: 1e6 }))));
  await expect(page.getByRole("dialog")).toContainText("very heavy work");
  await page.getByRole("dialog").getByRole("button", { name: "Open" }).click();
  await expect(page.locator(".progress")).toContainText("Tracing");
  await button(page, "Cancel").click();
  expect(await summary(page, "streamlines")).toEqual({ error: "cancelled" });
  await page.evaluate((same) => void window.octant.load(same), await scene(page));
  await expect(page.locator(".progress")).toContainText("Tracing");
  await button(page, "Cancel").click();
  await idle(page);
  await type(page, "Max steps", "3");
  expect(await summary(page, "streamlines")).toMatchObject({ steps: 4000 * 2 * 3 });
});

test("a bad file is named with its fault, and the scene stays as it was", async ({ page }) => {
  await open(page);
  await load(page, vortex());
  const [before, { header, file }] = [await link(page), rotation()];
  const files = [
    [{ name: "cut.nrrd", bytes: file.bytes.subarray(0, 30_000) }, /^cut\.nrrd: /],
    [{ name: "alone.nhdr", bytes: Buffer.from(`${header}data file: f.raw\n`) }, /f\.raw; open the two files together/],
    [{ name: "scene.json", bytes: Buffer.from("{") }, /^scene\.json: it is not valid JSON/],
  ] as const;
  for (const [bad, message] of files) {
    await drop(page, bad);
    await expect(page.getByRole("alert")).toHaveText(message);
    await button(page, "Dismiss").click();
  }
  await expect(load(page, { version: 1, layers: [{ id: "a", analysis: "slise", inputs: {} }] })).rejects.toThrow('did you mean "slice"?');
  await expect(array(page, "streamlines", "sped")).rejects.toThrow('did you mean "speed"?');
  expect(await link(page)).toBe(before);
});

test("another file of the same name is used only when the user agrees", async ({ page }) => {
  const { file } = rotation();
  await open(page);
  await load(page, { ...vortex(), sources: [{ id: "flow", name: file.name, sha256: "0".repeat(64) }] });
  await drop(page, file);
  await expect(page.getByRole("dialog")).toContainText("is not the one that the scene was made with");
  await button(page, "Use it").click();
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 20 });
  expect((await scene(page)).sources).toHaveLength(1);
});

test("a URL that fails, or that CORS blocks, is named with its cause", async ({ page, expectedErrors, baseURL }) => {
  expectedErrors.push(/404|CORS|ERR_FAILED/);
  await open(page);
  for (const [url, cause] of [["absent.nrrd", "the server answered 404"], [`${String(baseURL).replace("127.0.0.1", "localhost")}index.html`, "does not allow other sites"]] as const) {
    await load(page, { version: 1, sources: [{ id: "far", url }] });
    await expect(page.locator(".inspector")).toContainText(cause);
  }
  await load(page, vortex());
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 20 });
});

test("a worker that dies at its work gets a message, and another takes its place", async ({ page }) => {
  await open(page);
  await drop(page, rotation().file);
  await page.workers()[0]?.evaluate(`self.postMessage = () => setTimeout(() => { throw new Error("dead"); }), 0`);
  await drop(page, { ...rotation().file, name: "again.nrrd" });
  await expect(page.getByRole("alert")).toContainText("the worker that reads and saves files stopped");
  await button(page, "Add Arrows").click();
  expect(await summary(page, "glyphs")).toMatchObject({ glyphs: 1600 });
});

test("Cancel stops each family of analyses in the middle, and the page works on", async ({ page }) => {
  const heavy = [
    ["stream_surface", { field: "abc-flow" }, { count: 200, step: 1e-4, max_steps: 1e8, keep_every: 1e6 }],
    ["nbody", { bodies: "charges" }, { steps: 1e6 }],
    ["potential", { sources: "star-cluster" }, { method: "direct" }],
    ["light", { surface: "showcase" }, { samples: 30_000 }],
    ["placement", { obstacles: "museum" }, { add: 200, rounds: 1000 }],
    ["occlusion", { mesh: "wheel" }, { rays: 2048 }],
  ] as const;
  await open(page);
  for (const [analysis, inputs, params] of heavy) {
    const sources = Object.values(inputs).map((id) => ({ id, example: id }));
    await load(page, { version: 1, sources });
    await page.evaluate((next) => void window.octant.load(next), { version: 1, sources, layers: [{ id: "heavy", analysis, inputs, params }] });
    await button(page, "Cancel").click();
    expect(await summary(page, "heavy"), analysis).toEqual({ error: "cancelled" });
  }
  await load(page, vortex());
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 20 });
});
