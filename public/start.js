// Offers window.octant at once; each call waits until the WebAssembly has started.
{
  const started = new Promise((resolve) => {
    window.addEventListener("octant-started", (event) => resolve(event.detail), { once: true });
  });
  const names = ["load", "scene", "summary", "array", "link", "idle"];
  const method = (name) => [name, (first, second) => started.then((call) => call(name, first, second))];
  window.octant = Object.freeze(Object.fromEntries(names.map(method)));
}
