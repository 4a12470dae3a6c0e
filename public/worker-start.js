// Starts a worker. The page's first message brings the compiled program, and says what the worker is for.

// scripts/pack fills this in.
const BUILD = "@build@";
const BENCHMARK_RUNS = 3;
const TABLES_TIMEOUT_MS = 120_000;

// The program calls this when it first needs the EPSG registry, and cannot await. The page will need a copy too.
self.fetchTables = () => {
  const request = new XMLHttpRequest();
  request.open("GET", `tables-${BUILD}.bin.gzipped`, false);
  request.responseType = "arraybuffer";
  request.timeout = TABLES_TIMEOUT_MS;
  request.send();
  const tables = new Uint8Array(request.response);
  const isGzip = tables[0] === 0x1f && tables[1] === 0x8b;
  if (request.status !== 200 || !isGzip) throw new Error("the EPSG registry could not be downloaded");
  self.postMessage({ tables });
  return tables;
};

async function start() {
  const { data } = await new Promise((resolve) => self.addEventListener("message", resolve, { once: true }));
  if (data.isBenchmark) importScripts(`known-limits-${BUILD}.js`);
  const bindings = await import(data.bindings);
  await bindings.default({ module_or_path: data.program });
  if (data.isBenchmark) await bindings.benchmark("short", BENCHMARK_RUNS, (line) => self.postMessage(line));
  else bindings.serve_page();
}

start().catch((error) => {
  // Thrown outside the promise, a failure reaches the page as the worker's error event.
  setTimeout(() => {
    throw error;
  });
});
