// Serves ../dist at the address given as the argument, as a static host would: under a sub-path, with no special headers.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

const base = new URL(process.argv[2] ?? "http://127.0.0.1:8137/octant/");
const dist = fileURLToPath(new URL("../dist/", import.meta.url));

const contentTypes = new Map([
  [".css", "text/css; charset=utf-8"],
  [".html", "text/html; charset=utf-8"],
  [".ico", "image/x-icon"],
  [".jpg", "image/jpeg"],
  [".js", "text/javascript; charset=utf-8"],
  [".json", "application/json"],
  [".png", "image/png"],
  [".svg", "image/svg+xml"],
  [".txt", "text/plain; charset=utf-8"],
  [".wasm", "application/wasm"],
  [".webp", "image/webp"],
  [".woff2", "font/woff2"],
]);

/** @param {string} target */
async function load(target) {
  const { pathname } = new URL(target, base);
  const file = join(dist, decodeURIComponent(pathname.slice(base.pathname.length)) || "index.html");
  if (!pathname.startsWith(base.pathname) || !file.startsWith(dist)) {
    throw new Error(`${pathname} is outside the site`);
  }
  return { body: await readFile(file), type: contentTypes.get(extname(file)) ?? "application/octet-stream" };
}

createServer((request, response) => {
  load(request.url ?? "/").then(
    ({ body, type }) => response.writeHead(200, { "Content-Type": type, "Content-Length": body.length }).end(body),
    () => response.writeHead(404, { "Content-Type": "text/plain" }).end("Not found"),
  );
}).listen(Number(base.port), base.hostname);
