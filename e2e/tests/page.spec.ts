// Tests of the page's basics: the camera, drawing, undo, saved images, pipelines and the first picture.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { expect, type Page } from "@playwright/test";
import { PNG } from "pngjs";

import { array, builtName, button, drag, drop, idle, isColourful, load, middle, open, picture, ROOT, rotation, save, saveData, scene, share, summary, test, type, vortex } from "./harness.js";

async function camera(page: Page) {
  return (await scene(page)).camera as { azimuth: number; elevation: number; distance: number; target: number[] };
}

test("the mouse and the keys orbit, pan and zoom", async ({ page }) => {
  await open(page);
  await load(page, vortex({ seeding: "volume" }));
  await drag(page, page.locator("#clear"), 100, 40);
  const orbited = await camera(page);
  expect(orbited).toMatchObject({ azimuth: expect.closeTo(32 - 35), elevation: expect.closeTo(24 + 14), target: [0, 0, 0.8] });
  await page.mouse.wheel(0, -300);
  await expect.poll(async () => (await camera(page)).distance).toBeLessThan(0.7 * orbited.distance);

  await page.keyboard.press("1");
  await page.keyboard.press("Shift+ArrowRight");
  expect((await camera(page)).target[0]).toBeLessThan(-0.01);
  await page.keyboard.press("ArrowLeft");
  expect((await camera(page)).azimuth).toBeGreaterThan(5);
  await expect(button(page, "Undo")).toBeEnabled();
});

test.describe("on a dense touch screen", () => {
  test.use({ hasTouch: true, deviceScaleFactor: 2, viewport: { width: 820, height: 700 } });

  test("every device pixel is drawn, one finger orbits and two zoom", async ({ page, context }) => {
    await open(page);
    await load(page, vortex({ seeding: "volume" }));
    expect(await page.locator("#canvas").evaluate((canvas: HTMLCanvasElement) => [canvas.width, canvas.height])).toEqual([1640, 1400]);
    const [{ x, y }, screen] = [await middle(page.locator("#clear")), await context.newCDPSession(page)];
    const swipe = async (...frames: number[][]) => {
      for (const [at, offsets] of [...frames, []].entries()) {
        const touchPoints = offsets.map((offset, id) => ({ x: x + offset, y, id }));
        await screen.send("Input.dispatchTouchEvent", { type: at ? (offsets.length ? "touchMove" : "touchEnd") : "touchStart", touchPoints });
      }
      await idle(page);
    };
    await swipe([0], [40], [80]);
    const orbited = await camera(page);
    expect(orbited.azimuth).toBeCloseTo(32 - 28);
    await swipe([-50, 50], [-75, 75], [-100, 100]);
    expect(await camera(page)).toMatchObject({ azimuth: orbited.azimuth, distance: expect.closeTo(orbited.distance / 2) });
  });
});

test("a drag undoes in one step, and redoes", async ({ page }) => {
  await open(page);
  await load(page, vortex());
  const before = await array(page, "streamlines", "position");
  await drag(page, page.getByRole("slider", { name: "Lines slider" }), -40, 0);
  const { lines } = await summary(page, "streamlines");
  expect(lines).not.toBe(20);
  await page.keyboard.press("Control+z");
  expect(await array(page, "streamlines", "position")).toEqual(before);
  await button(page, "Redo").click();
  expect(await summary(page, "streamlines")).toMatchObject({ lines });

  await button(page, "Remove vortex").click();
  await expect(page.getByText("Drop your files anywhere")).toBeVisible();
  await button(page, "Undo").click();
  expect(await summary(page, "streamlines")).toMatchObject({ lines });
});

test("nothing is drawn while nothing changes, and the theme changes the picture", async ({ page }) => {
  await page.addInitScript(`
    const submit = GPUQueue.prototype.submit;
    window.submissions = 0;
    GPUQueue.prototype.submit = function (commands) {
      window.submissions += [...commands].length;
      return submit.call(this, commands);
    };
  `);
  await open(page);
  await load(page, vortex());
  expect(share(await picture(page), (r, g, b) => r + g + b === 765)).toBeGreaterThan(0.8);
  const submissions = await page.evaluate("window.submissions");
  await page.waitForTimeout(1000);
  expect(await page.evaluate("window.submissions")).toBe(submissions);

  await button(page, "Switch between light and dark").click();
  await page.reload();
  expect(share(await picture(page), (r, g, b) => r === 0x14 && g === 0x17 && b === 0x1c)).toBeGreaterThan(0.8);
});

test("an image of any size, the arrays, the scene and a bundle are saved, and open again", async ({ page, context }) => {
  const { file } = rotation();
  await open(page);
  await page.locator("#picker").setInputFiles({ name: file.name, mimeType: "application/octet-stream", buffer: file.bytes });
  await button(page, "Add Streamlines").click();
  await type(page, "Lines", "30");
  const positions = await array(page, "streamlines", "position");

  await button(page, "Save").click();
  await page.getByLabel("Width", { exact: true }).last().fill("2501");
  await page.getByLabel("Height").fill("700");
  const image = PNG.sync.read((await save(page, "PNG")).bytes);
  expect([image.width, image.height]).toEqual([2501, 700]);
  expect(share(image, isColourful)).toBeGreaterThan(0.005);

  const saved = async (format: string) => button(page, "Save").click().then(() => save(page, format));
  const [arrays, json, bundle] = [await saveData(page, "npz"), await saved("JSON"), await saved(".octant")];
  for (const [files, layer] of [[[bundle], "streamlines"], [[json, file], "streamlines"], [[{ ...arrays, name: "old.npz" }], "old"]] as const) {
    const other = await context.newPage();
    await open(other);
    await drop(other, ...files);
    expect((await array(other, layer, "position")).every((value, at) => value === positions[at])).toBe(true);
    await other.close();
  }
});

test("every pipeline is created", async ({ page }) => {
  test.slow();
  await page.addInitScript(`
    window.entryPoints = new Set();
    for (const name of ["createComputePipeline", "createRenderPipeline"]) {
      const create = GPUDevice.prototype[name];
      GPUDevice.prototype[name] = function (descriptor) {
        for (const stage of [descriptor.compute, descriptor.vertex, descriptor.fragment].filter(Boolean)) {
          window.entryPoints.add(stage.module.label.split(":")[0] + ":" + stage.entryPoint);
        }
        return create.call(this, descriptor);
      };
    }
  `);
  const layer = (id: string, analysis: string, params: Record<string, unknown>) => ({ id, analysis, inputs: { field: "flow" }, params });
  const tracers = ["euler", "rk4", "rk45"].flatMap((integrator) =>
    ["time", "cell"].map((step_unit) => layer(integrator + step_unit, "streamlines", { integrator, step_unit, count: 600, max_steps: 2 })),
  );
  const step = (analysis: string, params: Record<string, unknown> = {}, to = {}) => {
    return { id: [analysis, ...Object.values(params)].join("-").replace(/\W/g, "-"), analysis, inputs: { points: "cloud", ...to }, params };
  };
  const steps = [
    ...["neighbours", "within", "density", "outliers", "thin", "crop", "filter"].map((analysis) => step(analysis)),
    ...["full", "adaptive", "uniform"].map((variant) => step("octree", { variant, at: [0, 0, 2] })),
    step("thin", { method: "spacing" }),
    step("distance", { signed: true }, { to: "cloud" }),
    { ...step("distance", { signed: true }, { to: "fin" }), id: "deviation" },
    ...["occlusion", "sample"].map((analysis) => ({ id: analysis, analysis, inputs: { mesh: "fin" } })),
    { id: "lab", analysis: "lab", inputs: { mesh: "fin" }, params: { seconds: 0, runs: 1 } },
    { id: "hits", analysis: "raycast", inputs: { mesh: "fin", rays: "rays" } },
    { id: "curves", analysis: "intersect", inputs: { mesh: "fin", with: "cut" } },
    { id: "inside", analysis: "distance", inputs: { points: "points", to: "solid" }, params: { signed: true } },
    { id: "leaky", analysis: "distance", inputs: { points: "points", to: "doubled" }, params: { signed: true } },
    { id: "shells", analysis: "isosurface", inputs: { field: "cube" } },
    { id: "tubes", analysis: "streamlines", inputs: { field: "bend" }, params: { shape: "tubes", count: 2, max_steps: 2 } },
    { id: "beads", analysis: "streamlines", inputs: { field: "flow" }, params: { count: 2, max_steps: 2 }, display: { particles: true } },
    { id: "sheet", analysis: "stream_surface", inputs: { field: "flow" }, params: { max_steps: 2 }, display: { wireframe: true } },
    { id: "spin", analysis: "vorticity", inputs: { field: "bend" } },
    { id: "inlet", analysis: "glyphs", inputs: { field: "pipe" }, params: { across: 2 }, display: { visible: false } },
    { id: "cores", analysis: "isosurface", inputs: { field: "bend" } },
    { id: "across", analysis: "slice", inputs: { field: "spin" }, params: { across: 8 }, display: { colour_by: "vorticity" } },
    { id: "polygons", analysis: "depth", inputs: { points: "rows" }, params: { columns: ["x", "y"], all_contours: true, k: 3 } },
    { id: "polyhedron", analysis: "depth", inputs: { points: "few" }, params: { k: 12, max_seconds: 600 } },
    { id: "far", analysis: "depth", inputs: { points: "strayed" }, params: { columns: ["x", "y"], contours: [1] } },
    ...[
      { obstacles: "walls", cell: 0.1 },
      { obstacles: "image" },
      { obstacles: "hill", cell: 0.005 },
      { obstacles: "hill", cell: 0.005, height: 3 },
      { obstacles: "solid", cell: 0.3, power: 1, map: "volume", depth_mode: "space" },
    ].map(({ obstacles, ...params }, index) => {
      const list = [{ x: 1.1, y: 1.1, path: [1.12, 1.1] }];
      return { id: `coverage-${String(index)}`, analysis: "coverage", inputs: { obstacles }, params: { ...params, list, spacing: 1 } };
    }),
    { id: "field", analysis: "potential", inputs: { sources: "rows", targets: "few" }, params: { method: "fmm", leaf_size: 4, order: 2 } },
    { id: "orbits", analysis: "nbody", inputs: { bodies: "few" }, params: { steps: 1 } },
    { id: "lit", analysis: "light", inputs: { surface: "solid" }, params: { samples: 100, sky: 0 } },
    { id: "seen", analysis: "visibility", inputs: { surface: "solid" }, params: { samples: 100 } },
    { id: "placed", analysis: "placement", inputs: { obstacles: "walls" }, params: { add: 1, candidates: 8, places: 16, rounds: 0, cell: 0.5 } },
  ];
  const spinningCell =
    "# vtk DataFile Version 3.0\ncell\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 5 float\n0 0 0 1 0 0 0 1 0 0 0 1 1 1 1\n" +
    "CELLS 2 10\n4 0 1 2 3\n4 1 2 3 4\nCELL_TYPES 2\n10 10\nPOINT_DATA 5\nVECTORS v float\n0 0 0 0 1 0 -1 0 0 0 0 0 -2 2 0\n";
  const hill = "ncols 2\nnrows 2\nxllcorner 1\nyllcorner 1\ncellsize 0.1\n0 0.1\n0.1 0\n";
  const solid = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n";
  const scattered = (rows: number) =>
    ["x,y,z", ...Array.from({ length: rows }, (_, i) => [1, 2, 3].map((power) => ((31 * i + 7) ** power % 997) / 1000).join())].join("\n");
  await open(page);
  await load(page, {
    version: 1,
    sources: [
      { id: "flow", example: "vortex", display: { surface: "boundary" } },
      { id: "peaks", example: "vortex", display: { surface: "peaks" } },
      { id: "bend", name: "cell.vtk", text: spinningCell },
      { id: "pipe", example: "bend", display: { visible: false } },
      { id: "dots", name: "dots.csv", text: "x,y,z\n0,0,2\n", display: { width: 1 } },
      { id: "hill", name: "hill.asc", text: hill },
      { id: "bare-hill", name: "hill.asc", text: hill },
      { id: "cloud", name: "cloud.xyz", text: Array.from({ length: 6400 }, (_, i) => [(i % 80) / 80, Math.floor(i / 80) / 80, 2].join(" ")).join("\n") },
      { id: "fin", name: "fin.obj", text: "v 0 0 0\nv 1 0 0\nv 0 1 2\nf 1 2 3\n" },
      { id: "rays", name: "rays.csv", text: `x,y,z,dx,dy,dz\n${"0.1,0.1,2,0,0,-1\n0.2,0.1,2,0,0,-1\n".repeat(1100)}` },
      { id: "solid", name: "solid.obj", text: solid },
      { id: "doubled", name: "doubled.obj", text: `${solid}f 1 3 2\n` },
      { id: "opened", name: "solid.obj", text: solid, display: { open: true } },
      { id: "cube", name: "cube.nrrd", text: "NRRD0004\ntype: float\ndimension: 3\nsizes: 2 2 2\nencoding: ascii\n\n0 0 0 0 0 0 0 1\n" },
      { id: "rows", name: "rows.csv", text: scattered(120) },
      { id: "few", name: "few.csv", text: scattered(45) },
      { id: "strayed", name: "strayed.csv", text: `${scattered(20)}\n1e20,0.5,0.5` },
      { id: "walls", name: "walls.svg", text: '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><path stroke="red" fill="none" d="M0 0H2V2"/></svg>' },
      { id: "image", name: "image.pgm", text: "P2 2 2 255 0 255 255 255\n" },
      { id: "points", name: "points.csv", text: "x,y,z\n0,0,2\n" },
    ],
    layers: [...tracers, layer("arrows", "glyphs", { across: 4 }), layer("lines", "glyphs", { style: "lines" }), layer("cut", "slice", {}), ...steps],
  });
  const { x, y } = await middle(page.locator("#clear"));
  await page.mouse.move(x - 60, y + 60);
  await expect(page.locator(".readout")).toBeVisible();
  await button(page, "Save").click();
  await save(page, "PNG");

  const shaders = readdirSync(join(ROOT, "shaders"), { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".wgsl"));
  const declared = shaders.flatMap((path) =>
    [...readFileSync(join(ROOT, "shaders", path), "utf8").matchAll(/@(?:compute|vertex|fragment)[^{]*?fn (\w+)/g)].map(
      ([, name = ""]) => `${path.replace(".wgsl", "").replaceAll("\\", "/")}:${name}`,
    ),
  );
  expect(declared.length).toBeGreaterThan(20);
  expect(await page.evaluate("[...window.entryPoints].sort()")).toEqual(declared.sort());
});

test("the first picture, of an example or a flow field, takes under 4 MB, gzipped", async ({ page, context }) => {
  const requested = new Set<string>();
  context.on("request", (request) => requested.add(new URL(request.url()).pathname.replace("/octant/", "") || "index.html"));
  await open(page);
  expect([...requested].filter((path) => path.includes("worker"))).toEqual([]);
  await page.getByRole("button", { name: "Delta wing" }).click();
  await idle(page);
  await drop(page, rotation().file);
  expect([...requested].filter((path) => path.includes("worker"))).toEqual([builtName("worker-start")]);
  const bytes = [...requested].reduce((sum, path) => sum + gzipSync(readFileSync(join(ROOT, "dist", path))).length, 0);
  console.log(`first picture: ${String(bytes)} bytes in ${String(requested.size)} files`);
  expect(bytes).toBeLessThan(4e6);
});
