// A link holds only what the scene uses and its sender can see.

import { inflateSync } from "node:zlib";

import { expect, type Page } from "@playwright/test";
import { strFromU8, unzipSync, zipSync } from "fflate";
import { PNG } from "pngjs";

import { workbook } from "./generated.js";
import { button, dropOn, idle, link, load, open, scene, test, textFile, type Dropped, type Scene } from "./harness.js";

const SECRET = "NOT FOR THE CLIENT";

/** The scene in the page's link, which must also be in the address bar. */
async function sent(page: Page) {
  const address = await link(page);
  await expect(page).toHaveURL(address);
  return JSON.parse(inflateSync(Buffer.from(address.split("#v1.")[1] ?? "", "base64url")).toString()) as Scene;
}

function image(name: string): Dropped {
  const pixels = new PNG({ width: 2, height: 2 });
  pixels.data.fill(255);
  return { name, bytes: PNG.sync.write(pixels) };
}

test("a drawing and a workbook that are inline in an opened scene lose what they hide", async ({ page }) => {
  const drawing = `<svg><text x="-900">${SECRET}</text><text display="none">${SECRET}</text><path d="M0 0H20V10" fill="none" stroke="red"/></svg>`;
  const book = workbook("book.xlsx", [{ name: "Sites", rows: [["x", "y"], [1, 2], [3, 5]] }, { name: "Prices", rows: [[SECRET]], isHidden: true }]);
  await open(page);
  await load(page, { version: 1, sources: [{ id: "plan", name: "plan.svg", text: drawing }, { id: "book", name: book.name, base64: book.bytes.toString("base64") }] });
  const [plan, sheet] = (await sent(page)).sources ?? [];
  expect(plan?.text).toContain("M0 0H20V10");
  expect(plan?.text).not.toContain(SECRET);
  const parts = Object.values(unzipSync(Buffer.from(sheet?.base64 as string, "base64"))).map((part) => strFromU8(part)).join();
  expect(parts).toContain("Sites");
  expect(parts).not.toContain(SECRET);
  await button(page, "Share").click();
  await expect(page.getByRole("dialog").getByRole("listitem")).toContainText(["without its text", 'only the values of sheet "Sites"']);
});

const MODEL = textFile("sign.obj", "mtllib sign.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl paint\nf 1/1 2/1 3/1\n");
const MATERIALS = textFile("sign.mtl", `newmtl paint\nmap_Kd wall.png\nnewmtl ${SECRET}\nmap_Kd passport.png\n`);
const [WALL, PASSPORT] = [image("wall.png"), image("passport.png")];
const zipped = (...files: Dropped[]) => ({ name: "sign.zip", bytes: Buffer.from(zipSync(Object.fromEntries(files.map(({ name, bytes }) => [name, bytes])))) });

for (const [when, drops] of Object.entries({
  "with their model": [[MODEL, MATERIALS, WALL, PASSPORT]],
  "after their model": [[MODEL], [MATERIALS, WALL, PASSPORT]],
  "in their model's zip": [[zipped(MODEL, MATERIALS, WALL, PASSPORT, image("preview.png"))]],
})) {
  test(`unused materials and textures that are dropped ${when} stay out of the link`, async ({ page }) => {
    await open(page);
    for (const files of drops) {
      await idle(page);
      await dropOn(page, "#canvas", files);
    }
    await expect(page.getByText("Not used by the model, and left out: passport.png")).toBeVisible();
    await idle(page);
    expect((await sent(page)).sources).toMatchObject([{ id: "sign", companions: [{ name: "sign.mtl", text: "newmtl paint\nmap_Kd wall.png\n" }, { name: "wall.png" }] }]);
  });
}

test("Share shows each URL as it travels, and warns of a credential in it", async ({ page, context }) => {
  await context.route(/sites\.csv\?/, (route) => route.fulfill({ body: "x,y\n0,0\n1,2\n" }));
  await open(page);
  for (const [query, warnings] of [["version=2", 0], ["token=abc123", 1]] as const) {
    const url = new URL(`sites.csv?${query}`, page.url()).href;
    await load(page, { version: 1, sources: [{ id: "sites", url }] });
    await button(page, "Share").click();
    await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText([`sites.csv is fetched from ${url}.`]);
    await expect(page.getByRole("dialog").getByText("what looks like a credential (token)")).toHaveCount(warnings);
    await expect(button(page, "Save a bundle")).toHaveCount(warnings);
    await page.keyboard.press("Escape");
    await expect(page.getByRole("dialog")).toHaveCount(0);
  }
  expect((await scene(page)).sources).toEqual((await sent(page)).sources);
});
