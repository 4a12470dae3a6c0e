/* global wasm_bindgen */
importScripts("worker.js");
// Thrown outside the promise, a failure reaches the page as the worker's error event.
wasm_bindgen({ module_or_path: "worker_bg.wasm" }).catch((error) => {
  setTimeout(() => {
    throw error;
  });
});
