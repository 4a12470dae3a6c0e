/* global fetchProgram, takeStoredTables */
// Starts the page. Offers window.octant at once; each call waits until the WebAssembly has started.
{
  // Trunk.toml writes the two links.
  const address = (id) => document.getElementById(id).href;

  // Late, so that it takes nothing from the first picture. Without it the page still works, but only online.
  const OFFLINE_AFTER_MS = 4000;
  async function prepareOffline() {
    navigator.serviceWorker.addEventListener("controllerchange", takeStoredTables);
    await navigator.serviceWorker.register("service-worker.js");
  }

  async function start() {
    const [bindings, program] = await Promise.all([import(address("bindings")), fetchProgram(address("program")), takeStoredTables()]);
    await bindings.default({ module_or_path: program });
    bindings.start_page();
    setTimeout(() => prepareOffline().catch(() => {}), OFFLINE_AFTER_MS);
  }

  const started = new Promise((resolve) => {
    window.addEventListener("octant-started", (event) => resolve(event.detail), { once: true });
    const fail = (error) => {
      const message = `Octant could not be loaded: ${error.message}. Check the connection and reload the page.`;
      const notice = document.getElementById("loading");
      notice?.setAttribute("role", "alert");
      notice?.replaceChildren(message);
      const reject = () => Promise.reject(new Error(message));
      resolve({ call: reject, mount: reject });
    };
    document.addEventListener("DOMContentLoaded", () => start().catch(fail));
  });
  const names = ["load", "scene", "summary", "array", "link", "idle"];
  /** The script API of one page. `call` takes the name of a method and its arguments. */
  const methods = (call) => Object.fromEntries(names.map((name) => [name, (first, second) => call(name, first, second)]));
  window.octant = Object.freeze({
    ...methods(async (...inputs) => (await started).call(...inputs)),
    mount: async (element) => Object.freeze(methods(await (await started).mount(element))),
  });
}
