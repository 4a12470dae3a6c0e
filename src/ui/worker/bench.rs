//! The entry point for running the benchmarks in a browser or on Dawn.

use serde_json::{Value, json};
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::ui::device::open_device;
use octant_data::error::Result;
use octant_engine::bench;
use octant_gpu::Job;

/// Calls `report` with the JSON of each measurement, and finally with JSON that describes the device.
/// `name` selects benchmarks as it does for `octant bench`.
#[wasm_bindgen]
pub async fn benchmark(name: &str, runs: usize, report: &js_sys::Function) -> std::result::Result<(), JsValue> {
    let send = |line: Value| drop(report.call1(&JsValue::NULL, &line.to_string().into()));
    let run = async || -> Result<()> {
        let gpu = open_device().await?;
        for benchmark in bench::named(Some(name))? {
            send(json!(benchmark.measure(&gpu, &Job::default(), &[], runs).await?));
        }
        send(json!({ "device": gpu.name(), "software": gpu.is_software() }));
        Ok(())
    };
    run().await.map_err(|error| js_sys::Error::new(&error.message).into())
}
