// Runs benchmarks of the built page on Dawn, which is Chromium's WebGPU, with no browser. Prints a line of JSON for each.
// Usage: node bench-on-dawn.mjs DAWN.node NAME...   where the first is from the npm package `webgpu`.
// Build the page with OCTANT_ALL_BENCHMARKS=1 scripts/build.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { gunzipSync } from "node:zlib";

const RUNS = 5;
const [dawn, ...names] = process.argv.slice(2);
const dist = new URL("../dist/", import.meta.url);
const built = (pattern) => readFileSync(new URL(readdirSync(dist).find((name) => pattern.test(name)), dist));

const { create, globals } = createRequire(import.meta.url)(resolve(dawn));
// wgpu looks for the GPU where a worker has it.
Object.assign(globalThis, globals, { WorkerGlobalScope: Object, self: globalThis });
globalThis.fetchTables = () => built(/^tables-.*\.gzipped$/);
Object.defineProperty(globalThis, "navigator", { value: { gpu: create([]) } });
// The package leaves this part of a set out.
const features = globals.GPUSupportedFeatures.prototype;
features.values ??= features[Symbol.iterator];

// Imported from its text, since Node takes a file named .js for CommonJS.
const program = await import(`data:text/javascript;base64,${built(/^page-.*\.js$/).toString("base64")}`);
await program.default({ module_or_path: gunzipSync(built(/\.wasm\.gzipped$/)) });
for (const name of names) await program.benchmark(name, RUNS, console.log);
process.exit();
