//! The analyses that are local, and how each runs on a scan that does not fit in memory.

mod distance;
mod normals;
mod outliers;
mod pointwise;
mod refusal;
mod thin;

pub use refusal::{is_not_local, needs_whole_scan};

use super::step_context::{StepContext, StepOutcome};
use crate::scene::Layer;
use octant_data::error::Result;

const LOCAL: [&str; 7] = ["crop", "section", "filter", "thin", "outliers", "normals", "distance"];

/// Refuses a layer whose result at a point depends on points at any distance.
pub fn require_local(layer: &Layer) -> Result<()> {
    let is_set = |key: &str, value: &str| layer.params.get(key).is_some_and(|set| set == value);
    match layer.analysis.name {
        "thin" if is_set("method", "spacing") => {
            Err(needs_whole_scan("thinning to a minimum spacing", "thin by voxel"))
        }
        "normals" if is_set("orient", "surface") => Err(normals::not_local()),
        name if LOCAL.contains(&name) => Ok(()),
        name => Err(needs_whole_scan(name, "crop or thin it first")),
    }
}

pub async fn run(context: &StepContext<'_>) -> Result<StepOutcome> {
    match context.analysis.name {
        "crop" | "section" => pointwise::clip(context).await,
        "filter" => pointwise::filter(context).await,
        "thin" => thin::run(context).await,
        "outliers" => outliers::run(context).await,
        "normals" => normals::run(context).await,
        "distance" => distance::run(context).await,
        name => Err(needs_whole_scan(name, "crop or thin it first")),
    }
}
