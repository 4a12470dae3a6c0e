// What the page says when it cannot vouch for a result or a file.
import { expect } from "@playwright/test";

import { csv } from "./generated.js";
import { add, button, drop, idle, load, open, rotation, test } from "./harness.js";

test("Verify is not green when it could not check", async ({ page }) => {
  await open(page);
  await load(page, {
    version: 1,
    sources: [{ id: "solid", name: "solid.obj", text: "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n" }],
    layers: [{ id: "occlusion", analysis: "occlusion", inputs: { mesh: "solid" }, params: { rays: 16 } }],
  });
  await button(page, "Verify").click();
  await idle(page);
  await expect(page.locator(".callout.good")).toHaveCount(0);
  await expect(page.getByText(/Could not check/)).toBeVisible();
});

test("a bagplot counts its outliers before it names their rows", async ({ page }) => {
  const rows = Array.from({ length: 13 }, (_, row) => [(row * 7) % 12, (row * 5) % 13]);
  await open(page);
  await drop(page, csv("stars.csv", "heat,light", [...rows, [300, 400]]));
  await add(page, "Bagplot");
  await expect(page.getByText("2 (rows 1, 14)")).toBeVisible();
});

test("Isosurfaces offers only the arrays that the field has", async ({ page }) => {
  await open(page);
  await drop(page, rotation().file);
  await add(page, "Isosurfaces");
  const offered = await page.getByRole("combobox").first().locator("option").allTextContents();
  expect(offered).not.toEqual([]);
  expect(offered).not.toContain("z");
});

test("Share lists the files that the link carries", async ({ page }) => {
  await open(page);
  await drop(page, csv("towers.csv", "x,y", [[0, 0], [1, 2]]));
  await button(page, "Share").click();
  await expect(page.getByRole("list", { name: "What the link carries" })).toHaveText("towers.csv (11 bytes) is inside the link.");
});

const TABLE = "x,y\n0,0\n1,2\n";
const replies = [
  { what: "a login page", reply: { contentType: "text/html", body: "<!DOCTYPE html><html><body>Sign in</body></html>" }, message: /web page/ },
  { what: "a partial reply", reply: { status: 206, headers: { "Content-Range": "bytes 0-11/900" }, body: TABLE }, message: /part/ },
];
for (const { what, reply, message } of replies) {
  test(`${what} is not taken for the file at a URL`, async ({ page, context, baseURL }) => {
    await context.route("**/towers.csv", (route) => route.fulfill(reply));
    await open(page);
    await load(page, { version: 1, sources: [{ id: "towers", url: `${baseURL ?? ""}towers.csv` }] }).catch(() => undefined);
    await expect(page.locator(".callout.error")).toContainText(message);
  });
}
