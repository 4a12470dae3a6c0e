// Keeps one whole build, so that the page works offline. A newer one takes over once no page uses this.

// scripts/pack fills in the build's name, and each file's digest.
const BUILD = "@build@";
const DIGESTS = JSON.parse("@digests@");

const FAMILY = `octant ${self.registration.scope} `;
const CACHE = FAMILY + BUILD;

// A file of another build fails its digest, and then nothing is kept.
async function keepAll() {
  const requests = Object.entries(DIGESTS).map(([path, integrity]) => new Request(path, { integrity, cache: "no-cache" }));
  await (await caches.open(CACHE)).addAll(requests);
}

async function takeOver() {
  for (const name of await caches.keys()) if (name.startsWith(FAMILY) && name !== CACHE) await caches.delete(name);
  await self.clients.claim();
}

async function answer(path, request) {
  const kept = await caches.match(path, { cacheName: CACHE });
  // Made anew, it has the address that was asked for, and no trace of a host's redirect.
  return kept ? new Response(kept.body, kept) : fetch(request);
}

self.addEventListener("install", (event) => event.waitUntil(keepAll()));
self.addEventListener("activate", (event) => event.waitUntil(takeOver()));
self.addEventListener("fetch", (event) => {
  const [address] = event.request.url.split(/[?#]/);
  const path = address.slice(self.registration.scope.length) || "index.html";
  if (address.startsWith(self.registration.scope) && Object.hasOwn(DIGESTS, path)) event.respondWith(answer(path, event.request));
});
