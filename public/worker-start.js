/* global fetchPacked, wasm_bindgen */
// Starts one of the workers. The query names it, and the build of the page that asks.

// scripts/pack fills this in.
const BUILD = "@build@";

const query = new URLSearchParams(self.location.search);
const name = ["page", "bench_worker"].find((known) => query.has(known)) ?? "worker";
if (query.get("build") !== BUILD) throw new Error("Octant has been updated since this page was loaded");

async function startPage() {
  const { data } = await new Promise((resolve) => self.addEventListener("message", resolve, { once: true }));
  await (await import(data.bindings)).default({ module_or_path: data.program });
}

async function start() {
  if (name === "page") return startPage();
  importScripts("unpack.js", `${name}.js`);
  await wasm_bindgen({ module_or_path: await fetchPacked(`${name}_bg.wasm.lzma`) });
  if (name === "bench_worker") await wasm_bindgen.benchmark("short", 3, (line) => self.postMessage(line));
}

start().catch((error) => {
  // Thrown outside the promise, a failure reaches the page as the worker's error event.
  setTimeout(() => {
    throw error;
  });
});
