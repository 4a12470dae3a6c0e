// Tests of what the browser stores: scenes and files after a reload or a crash, offline use, and updates.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

import { expect, type Page } from "@playwright/test";

import { geoTiff } from "./generated.js";
import { add, builtName, button, drop, idle, load, open, picture, ROOT, rotation, saveData, scene, summary, test, textFile, vortex, type Scene } from "./harness.js";

const recent = (page: Page, name: string) => page.getByRole("button", { name: new RegExp(`^${name}`) });
const MESH = textFile("one.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 1\n3 0 1 2\n");

test("a reload and a crash bring back each tab's scene and its files, which can be removed", async ({ page, context }) => {
  await open(page);
  await drop(page, rotation().file);
  await add(page, "Arrows");
  const [before, seen] = [await scene(page), await picture(page)];
  const other = await context.newPage();
  await open(other);
  await load(other, { ...vortex(), title: "<i>Second</i>" });
  await page.bringToFront();
  await page.reload();
  expect((await picture(page)).data.equals(seen.data)).toBe(true);

  await load(page, vortex());
  await page.close({ runBeforeUnload: false });
  const third = await context.newPage();
  await open(third);
  await expect(recent(third, "<i>Second</i>")).toHaveCount(1);
  await recent(third, "rotation.nrrd").click();
  expect(await scene(third)).toEqual(before);
  expect((await summary(third, "glyphs")).glyphs).toBe(1600);
  await button(third, "Recent").click();
  await button(third, "Remove the stored file rotation.nrrd").click();
  await expect(button(third, "Remove the stored file rotation.nrrd")).toHaveCount(0);
  await third.reload();
  await expect(third.getByText("Drop rotation.nrrd here")).toBeVisible();
});

for (const [fault, words] of [
  [`IDBObjectStore.prototype.put = () => { throw new DOMException("", "QuotaExceededError"); }`, "storage is full"],
  [`IDBFactory.prototype.open = () => { throw new DOMException("", "SecurityError"); }`, "refuses storage"],
] as const) {
  test(`the page says so when the browser ${words}, and works on`, async ({ page, expectedErrors }) => {
    expectedErrors.push(/QuotaExceededError/);
    await page.addInitScript(fault);
    await open(page);
    await drop(page, rotation().file);
    await expect(page.getByRole("alert").filter({ hasText: "rotation.nrrd is not kept" })).toContainText(words);
    await add(page, "Arrows");
    expect((await summary(page, "glyphs")).glyphs).toBe(1600);
  });
}

test("a browser's store of version 1 opens whole", async ({ page, expectedErrors }) => {
  // The test opens the icon as a page. That page names no favicon, so the browser logs a 404.
  expectedErrors.push(/404/);
  const fixture = (name: string) => readFileSync(join(ROOT, "tests/version-1", name), "utf8");
  await page.goto(builtName("icon"));
  await page.evaluate(`new Promise((done) => {
    const { files, scenes } = ${fixture("store.json")};
    const request = indexedDB.open("octant", 1);
    request.onupgradeneeded = () => {
      const [fileStore, sceneStore] = ["files", "scenes"].map((name) => request.result.createObjectStore(name, { keyPath: "key" }));
      for (const file of files) fileStore.put({ ...file, blob: new Blob([file.blob]) });
      for (const scene of scenes) sceneStore.put(scene);
    };
    request.onsuccess = () => done(request.result.close());
  })`);
  await open(page);
  await recent(page, "Every analysis").click();
  const { sources, layers } = await page.evaluate(() => window.octant.summary());
  const kept = JSON.parse(fixture("scene.json")) as Scene;
  expect((await scene(page)).layers).toEqual(kept.layers);
  expect(Object.entries({ ...sources, ...layers }).filter(([, figures]) => "error" in figures)).toEqual([]);
});

test.describe("with its service worker", () => {
  test.use({ serviceWorkers: "allow" });

  /** Starts a separate web server, which the test can stop or make serve a different build. */
  async function host() {
    const state = { change: (_path: string, body: Buffer): Buffer | string => body };
    const types = { html: "text/html", js: "text/javascript", css: "text/css", svg: "image/svg+xml" };
    const server = createServer(({ url = "" }, response) => {
      const path = url.replace(/^\/any\/path\/|\?.*/g, "") || "index.html";
      const type = Object.entries(types).find(([ending]) => path.endsWith(ending))?.[1] ?? "application/octet-stream";
      response.writeHead(200, { "Content-Type": type }).end(state.change(path, readFileSync(join(ROOT, "dist", path))));
    });
    await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
    const stop = () => {
      server.close().closeAllConnections();
    };
    return { state, stop, address: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}/any/path/` };
  }
  const isKept = (page: Page) => expect.poll(() => page.evaluate("Boolean(navigator.serviceWorker.controller)")).toBe(true);

  test("it works offline, with what it had not yet used too", async ({ page }) => {
    const { stop, address } = await host();
    await open(page, address);
    await isKept(page);
    stop();
    await page.reload();
    await idle(page);
    await drop(page, MESH);
    expect((await saveData(page, "obj")).bytes.toString()).toContain("f 1 2 3");
    // The EPSG registry is read first by the worker, and then by a new page.
    await open(page, address);
    await drop(page, geoTiff("plain.tif", 5, () => 0, { epsg: 2236, cell: 10, corner: [700_000, 600_000] }));
    await expect(page.getByRole("combobox", { name: "Unit", exact: true })).toHaveValue("ftUS");
    await open(page, address);
    await load(page, { version: 1, sources: [{ id: "far", name: "far.csv", text: "x,y,z\n700000,600000,1\n", read: { crs: "EPSG:2236" } }] });
    expect((await page.evaluate(() => window.octant.summary())).sources.far).toMatchObject({ epsg: 2236, unit: "US survey foot" });
  });

  test("an update never mixes with the build in use", async ({ page, context, expectedErrors }) => {
    expectedErrors.push(/integrity|Failed to fetch|updated since/i);
    const { state, stop, address } = await host();
    await open(page, address);
    await isKept(page);
    const build = () => context.pages().at(-1)?.locator("#build").getAttribute("content");
    const old = (await build()) ?? "";
    // The server has the new service worker, but does not yet have the files that the new worker lists.
    state.change = (path, body) => (path === "service-worker.js" ? body.toString().replace(old, "new") : path.endsWith("gzipped") ? "torn" : body);
    await page.evaluate(`navigator.serviceWorker.ready.then((own) => own.update()).then(({ installing }) =>
      installing && new Promise((done) => (installing.onstatechange = () => done())))`);
    await page.close();
    const next = await context.newPage();
    await open(next, address);
    await drop(next, MESH);
    expect([await build(), (await scene(next)).sources?.length]).toEqual([old, 1]);
    stop();
  });
});

test("a worker of another build is refused", async ({ page, expectedErrors }) => {
  expectedErrors.push(/404/);
  await open(page);
  await page.evaluate(`document.getElementById("build").content = "older"`);
  await drop(page, MESH);
  await expect(page.getByRole("alert")).toContainText("reload the page");
});
