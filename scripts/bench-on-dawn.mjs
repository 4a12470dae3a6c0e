// Runs benchmarks of the built page on Dawn, which is Chromium's WebGPU, with no browser. Prints a line of JSON for each.
// Usage: node bench-on-dawn.mjs DAWN.node NAME...   where the first is from the npm package `webgpu`. Needs xz.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { runInThisContext } from "node:vm";

const RUNS = 5;
const [dawn, ...names] = process.argv.slice(2);
const built = (name) => fileURLToPath(new URL(`../dist/${name}`, import.meta.url));

const { create, globals } = createRequire(import.meta.url)(resolve(dawn));
// wgpu looks for the GPU where a worker has it.
Object.assign(globalThis, globals, { WorkerGlobalScope: Object, self: globalThis });
Object.defineProperty(globalThis, "navigator", { value: { gpu: create([]) } });
// The package leaves this part of a set out.
const features = globals.GPUSupportedFeatures.prototype;
features.values ??= features[Symbol.iterator];

const program = runInThisContext(`${readFileSync(built("bench_worker.js"), "utf8")}; wasm_bindgen`);
const wasm = execFileSync("xz", ["--format=lzma", "-dc", built("bench_worker_bg.wasm.lzma")], { maxBuffer: 1 << 27 });
await program({ module_or_path: wasm });
for (const name of names) await program.benchmark(name, RUNS, console.log);
process.exit();
