//! Puts the tables that `scripts/pack/split_tables.rs` cut out of the program back in its memory, when they are first
//! needed.

use std::cell::Cell;
use std::io::Read;

use flate2::read::GzDecoder;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::throw_str;

use super::browser::property;

#[wasm_bindgen]
extern "C" {
    /// Returns the gzipped tables, or throws. `public/tables.js` defines this for the page, and `public/worker-start.js`
    /// for a worker.
    #[wasm_bindgen(js_name = fetchTables)]
    fn fetch_tables() -> Vec<u8>;
}

thread_local! {
    static IS_LOADED: Cell<bool> = const { Cell::new(false) };
}

/// Runs whenever the program is instantiated, in the page and in each worker.
#[wasm_bindgen(start)]
fn defer_tables() {
    octant_data::set_table_loader(load);
}

fn load() {
    if IS_LOADED.get() {
        return;
    }
    let mut records = Vec::new();
    if GzDecoder::new(&fetch_tables()[..]).read_to_end(&mut records).is_err() {
        throw_str("the download of the EPSG registry is damaged");
    }
    let mut rest = &records[..];
    while let [a, b, c, d, e, f, g, h, later @ ..] = rest {
        let address = u32::from_le_bytes([*a, *b, *c, *d]);
        let length = u32::from_le_bytes([*e, *f, *g, *h]);
        let (table, later) = later.split_at(length as usize);
        let memory = Uint8Array::new(&property(&wasm_bindgen::memory(), "buffer"));
        memory.subarray(address, address + length).copy_from(table);
        rest = later;
    }
    IS_LOADED.set(true);
}
