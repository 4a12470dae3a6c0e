// Tests of other browsers and GPUs, which mocks stand in for, and of the files that a host serves.

import { readdirSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

import { expect, type Page } from "@playwright/test";

import { geoTiff } from "./generated.js";
import { button, drop, idle, load, open, ROOT, rotation, summary, test, vortex } from "./harness.js";

async function computes(page: Page) {
  await load(page, vortex());
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 20 });
}

test("a browser that knows fewer limits, and at first has no adapter, gets a working page", async ({ page }) => {
  await page.addInitScript(`
    const newer = ["Buffers", "Textures"].flatMap((kind) => ["Vertex", "Fragment"].map((stage) => "maxStorage" + kind + "In" + stage + "Stage"));
    for (const name of newer) delete GPUSupportedLimits.prototype[name];
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = async function (descriptor) {
      if (newer.some((name) => name in descriptor.requiredLimits)) throw new DOMException("unknown limit", "OperationError");
      return (window.device = await requestDevice.call(this, descriptor));
    };
    const { requestAdapter } = GPU.prototype;
    let refusals = 2;
    GPU.prototype.requestAdapter = async function (options) {
      return refusals-- > 0 ? null : requestAdapter.call(this, options);
    };
  `);
  await open(page);
  await computes(page);
  // The limits that the adapter does know are still asked for. 128 MiB is the default.
  expect(await page.evaluate("device.limits.maxStorageBufferBindingSize")).toBeGreaterThan(128 << 20);
});

test.describe("as Firefox", () => {
  test.use({ userAgent: "Mozilla/5.0 (X11; Linux x86_64; rv:153.0) Gecko/20100101 Firefox/153.0" });

  test("waits end although finished work is noticed only at a submission", async ({ page }) => {
    await page.addInitScript(`
      const unnoticed = [];
      for (const [type, name] of [[GPUQueue, "onSubmittedWorkDone"], [GPUBuffer, "mapAsync"]]) {
        const wait = type.prototype[name];
        type.prototype[name] = function (...inputs) {
          return wait.apply(this, inputs).then(() => new Promise((notice) => unnoticed.push(notice)));
        };
      }
      const { submit } = GPUQueue.prototype;
      GPUQueue.prototype.submit = function (commands) {
        submit.call(this, commands);
        for (const notice of unnoticed.splice(0)) notice();
      };
    `);
    await open(page);
    await computes(page);
  });
});

test("each model of GPU has a gauge of its own, which a click renews", async ({ page }) => {
  // The software GPU passes for hardware, whose vendor the test chooses.
  await page.addInitScript(`
    Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { get: () => false });
    Object.defineProperty(GPUAdapterInfo.prototype, "vendor", { get: () => location.search.slice(1) });
    Object.defineProperty(GPUAdapterInfo.prototype, "architecture", { get: () => "one" });
    localStorage["octant.modest.fast.one"] ??= "false";
  `);
  const showsClass = async (address: string, name: string) => {
    await open(page, address);
    await button(page, "Help").click();
    await expect(page.getByRole("dialog")).toContainText(`sized for a ${name} GPU`);
  };
  await showsClass("./?slow", "modest");
  await showsClass("./?fast", "strong");
  await computes(page);
  await button(page, "Help").click();
  await button(page, "Measure again").click();
  await expect(page.getByRole("dialog")).toContainText("now sized for a modest GPU");
  await idle(page);
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 20 });
  expect(await page.evaluate(`localStorage["octant.modest.fast.one"]`)).toBe("true");
});

test("every built file has the build's hash in its name", async ({ page }) => {
  await open(page);
  const build = String(await page.locator("#build").getAttribute("content"));
  const entries = readdirSync(join(ROOT, "dist"), { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile() && !entry.parentPath.startsWith(join(ROOT, "dist/manual")));
  const unhashed = files.map(({ name }) => name).filter((name) => !name.includes(`-${build}.`));
  expect(unhashed.sort()).toEqual(["index.html", "service-worker.js"]);
  await expect.poll(() => page.evaluate(() => [...document.images].filter((image) => !image.naturalWidth).length)).toBe(0);
});

test("the EPSG registry is downloaded once, when it is first needed, and again after a failure", async ({ page, context, expectedErrors }) => {
  expectedErrors.push(/503/);
  let requests = 0;
  await context.route("**/tables-*.gzipped", (route) => ([1, 3].includes(++requests) ? route.fulfill({ status: 503 }) : route.continue()));
  await open(page);
  await computes(page);
  expect(requests).toBe(0);

  // The worker needs it first.
  const terrain = geoTiff("plain.tif", 5, () => 0, { epsg: 2236, cell: 10, corner: [700_000, 600_000] });
  await open(page);
  await drop(page, terrain);
  await expect(page.getByRole("alert")).toContainText("failed to load");
  await open(page);
  await drop(page, terrain);
  await expect(page.getByRole("combobox", { name: "Unit", exact: true })).toHaveValue("ftUS");
  expect(requests).toBe(2);

  // The page needs it first, to check a setting.
  await open(page);
  page.once("dialog", (question) => void question.accept());
  await load(page, { version: 1, sources: [{ id: "far", name: "far.csv", text: "x,y,z\n700000,600000,1\n", read: { crs: "EPSG:2236" } }] });
  expect((await page.evaluate(() => window.octant.summary())).sources.far).toMatchObject({ epsg: 2236, unit: "US survey foot" });
});

test("a URL source shows the progress of its download", async ({ page }) => {
  const padded = Buffer.concat([Buffer.from(`NRRD0004\n${`#${"-".repeat(98)}\n`.repeat(2000)}`), rotation().file.bytes.subarray(9)]);
  let reply: ServerResponse | undefined;
  const server = createServer((_, response) => {
    reply = response.writeHead(200, { "Access-Control-Allow-Origin": "*", "Content-Length": padded.length });
    reply.write(padded.subarray(0, 200_000));
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const url = `http://127.0.0.1:${String((server.address() as AddressInfo).port)}/field.nrrd`;
  await open(page);
  const loaded = load(page, { ...vortex(), sources: [{ id: "flow", url }] });
  await expect(page.locator(".progress")).toContainText("Downloading, 0.2 MB");
  expect(await page.locator("progress").evaluate((bar: HTMLProgressElement) => bar.position)).toBeCloseTo(200_000 / padded.length, 1);
  reply?.end(padded.subarray(200_000));
  await loaded;
  expect(await summary(page, "streamlines")).toMatchObject({ lines: 20 });
  server.close().closeAllConnections();
});
