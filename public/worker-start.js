/* global fetchPacked, wasm_bindgen */
const build = self.location.search === "?light" ? "light_worker" : "worker";
importScripts("unpack.js", `${build}.js`);
fetchPacked(`${build}_bg.wasm.lzma`)
  .then((program) => wasm_bindgen({ module_or_path: program }))
  .catch((error) => {
    // Thrown outside the promise, a failure reaches the page as the worker's error event.
    setTimeout(() => {
      throw error;
    });
  });
