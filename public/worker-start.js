/* global wasm_bindgen */
const build = self.location.search === "?light" ? "light_worker" : "worker";
importScripts(`${build}.js`);
// Thrown outside the promise, a failure reaches the page as the worker's error event.
wasm_bindgen({ module_or_path: `${build}_bg.wasm` }).catch((error) => {
  setTimeout(() => {
    throw error;
  });
});
