// `proj4wkt` exports a function named `main`, and a module can have only one.
#![no_main]

#[wasm_bindgen::prelude::wasm_bindgen(start)]
fn start_worker() {
    octant::worker_main();
}
