//! `octant bench`.

use clap::ArgMatches;
use serde_json::json;

use super::output::print;
use super::{device, progress};
use crate::bench::{self, Measurement};
use crate::error::Result;

pub async fn run(matches: &ArgMatches) -> Result<()> {
    let chosen = bench::named(matches.get_one::<String>("NAME").map(String::as_str))?;
    let (gpu, as_json) = (device::open().await?, matches.get_flag("json"));
    let runs = matches.get_one::<u16>("runs").copied().unwrap_or(1);
    if !as_json {
        print(format!(
            "{}{}",
            gpu.name(),
            if gpu.is_software() { " (software: these are not a GPU's times)" } else { "" }
        ))?;
    }
    let mut measurements = Vec::new();
    for benchmark in chosen {
        let measurement = benchmark.measure(&gpu, &progress::job(), runs.into()).await?;
        if !as_json {
            print(in_words(&measurement))?;
        }
        measurements.push(measurement);
    }
    let report = json!({ "device": gpu.name(), "software": gpu.is_software(), "benchmarks": measurements });
    if as_json { print(report.to_string()) } else { Ok(()) }
}

fn in_words(measurement: &Measurement) -> String {
    let Measurement { name, work, median_ms, runs_ms, kernels_ms, .. } = measurement;
    let kernels = kernels_ms.iter().map(|(kernel, ms)| format!("\n  {:>9.3} ms  {kernel}", ms.as_f64().unwrap_or(0.0)));
    let kernels: String = kernels.collect();
    format!("\n{name}: {work}\n  {median_ms:>9.3} ms  median of {}, its result checked{kernels}", runs_ms.len())
}
