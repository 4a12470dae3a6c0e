// `proj4wkt` exports a function named `main`, and a module can have only one.
#![no_main]

/// `name` is as for `octant bench`.
#[wasm_bindgen::prelude::wasm_bindgen]
pub async fn benchmark(name: String, runs: usize, report: js_sys::Function) -> Result<(), wasm_bindgen::JsValue> {
    octant::bench_worker_main(&name, runs, &report).await
}
