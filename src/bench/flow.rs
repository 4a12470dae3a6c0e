//! The flow benchmarks. `scripts/peers/streamlines.py` builds the same field and seeds for CUDA.

use std::f64::consts::PI;
use std::rc::Rc;

use glam::DVec3;
use serde_json::json;

use super::{Benchmark, Measurement, Stopwatch};
use crate::analysis::flow::{glyphs, streamlines};
use crate::analysis::trial::Trial;
use crate::data::{Bounds, Dataset, Points, sampled};
use crate::error::Result;

const SIZE: DVec3 = DVec3::new(399.0, 199.0, 74.5);
const LINES: u64 = 65_536;
const STEPS: u64 = 4096;

pub const STREAMLINES: Benchmark = Benchmark {
    name: "streamlines",
    work: "65,536 lines x 4,096 RK4 steps in a 400 x 200 x 150 field, keep_every 16",
    run: |watch| Box::pin(streamlines(watch)),
};

pub const GLYPHS: Benchmark = Benchmark {
    name: "glyphs",
    work: "13 million line glyphs in a 400 x 200 x 150 field",
    run: |watch| Box::pin(glyphs(watch)),
};

/// Cells of vortices about two axes, which mix the lines through the whole box. The flow runs along the walls,
/// so no line leaves.
fn field() -> Result<Rc<Dataset>> {
    let flow = |p: DVec3| {
        let angle = PI * DVec3::new(4.0, 2.0, 1.0) * p / SIZE;
        let (sin, cos) = (angle.map(f64::sin), angle.map(f64::cos));
        DVec3::new(sin.x * cos.y, 0.6 * sin.y * cos.z - cos.x * sin.y, -0.45 * cos.y * sin.z)
    };
    Ok(Rc::new(Dataset::Field(sampled(Bounds { min: DVec3::ZERO, max: SIZE }, [400, 200, 150], flow)?)))
}

async fn streamlines(watch: &Stopwatch<'_>) -> Result<Measurement> {
    // Neighbouring seeds are far apart, which is the hard case for a GPU's caches.
    let stride = DVec3::new(0.819_172_513_396, 0.671_043_606_703, 0.549_700_477_901);
    let seeds = (0..LINES).map(|line| SIZE * (0.5 + line as f64 * stride).fract()).collect();
    let inputs = vec![field()?, Rc::new(Dataset::Points(Points::new(seeds)))];
    let settings =
        json!({ "direction": "forward", "step_unit": "time", "step": 0.25, "max_steps": STEPS, "keep_every": 16 });
    watch
        .measure_trial(Trial::new(watch.gpu, &streamlines::ANALYSIS, inputs, settings).await?, ("steps", LINES * STEPS))
        .await
}

async fn glyphs(watch: &Stopwatch<'_>) -> Result<Measurement> {
    let trial =
        Trial::new(watch.gpu, &glyphs::ANALYSIS, vec![field()?], json!({ "style": "lines", "across": 5110 })).await?;
    watch.measure_trial(trial, ("glyphs", 13_000_000)).await
}
