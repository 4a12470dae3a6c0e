// The test that runs in a stock Firefox, which has a WebGPU implementation of its own. Puppeteer drives it, because
// Playwright needs a patched build.

import { expect, test } from "@playwright/test";
import { PNG } from "pngjs";
import { launch } from "puppeteer-core";

import { rotation, share, type Scene } from "./harness.js";

const PREFERENCES = { "dom.webgpu.enabled": true, "gfx.webgpu.ignore-blocklist": true, "network.dns.disabled": true };

const circles: Scene = {
  version: 1,
  sources: [
    { id: "field", name: "rotation.nrrd", base64: rotation().file.bytes.toString("base64") },
    { id: "seeds", name: "rake.csv", text: "x,y,z\n0.5,0,0.5\n0,-0.25,0.2\n" },
  ],
  layers: [
    {
      id: "circles",
      analysis: "streamlines",
      inputs: { field: "field", seeds: "seeds" },
      params: { direction: "forward", step_unit: "time", step: Math.PI / 50, max_steps: 50 },
      display: { width: 12, colour_by: "", colour: "#ff00ff" },
    },
  ],
};

test("Firefox reads a field, traces exact circles in it, and draws them", async ({ baseURL }, testInfo) => {
  const executablePath = process.env.OCTANT_FIREFOX;
  expect(executablePath, "OCTANT_FIREFOX, which scripts/test sets").toBeDefined();
  const browser = await launch({ browser: "firefox", executablePath, extraPrefsFirefox: PREFERENCES, timeout: 120_000 });
  try {
    const page = await browser.newPage();
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(String(error)));
    await page.setViewport({ width: 1280, height: 800 });
    await page.goto(String(baseURL));
    const positions = await page.evaluate(async (scene) => {
      await window.octant.load(scene);
      await window.octant.idle();
      return [...(await window.octant.array("circles", "position"))];
    }, circles);
    // Half a turn takes each seed to the opposite side of the axis.
    const ends = positions.filter((_, at) => Math.floor(at / 3) % 51 === 50);
    expect(ends).toEqual([-0.5, 0, 0.5, 0, 0.25, 0.2].map((wanted): unknown => expect.closeTo(wanted, 5)));
    const shot = PNG.sync.read(Buffer.from(await page.screenshot({ path: testInfo.outputPath("circles.png") })));
    expect(share(shot, (r, g, b) => Math.min(r, b) > g + 80)).toBeGreaterThan(0.001);
    // The EPSG registry is fetched by synchronous requests, which browsers treat differently.
    const { sources } = await page.evaluate(async () => {
      await window.octant.load({ version: 1, sources: [{ id: "far", name: "far.csv", text: "x,y,z\n7e5,6e5,1\n", read: { crs: "EPSG:2236" } }] });
      return window.octant.summary();
    });
    expect(sources.far).toMatchObject({ unit: "US survey foot" });
    expect(await page.$$eval("[role=alert]", (alerts) => alerts.map((alert) => alert.textContent))).toEqual([]);
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
