//! Estimates normals tile by tile. They can face up or towards a viewpoint, since each point decides that by itself.

use serde_json::json;

use super::refusal::needs_whole_scan;
use crate::analysis::cloud::input::limit_k_to;
use crate::analysis::cloud::normals::{Orient, Params, automatic_orient, require_enough_points, summarise};
use crate::engine::tiles::nearest::NearestByTiles;
use crate::engine::tiles::spooled_values::ValueSpool;
use crate::engine::tiles::step_context::{StepContext, StepOutcome};
use crate::engine::tiles::store::Cloud;
use octant_data::error::{Error, Result};
use octant_data::settings::{Declared, object};

pub fn not_local() -> Error {
    needs_whole_scan("orienting normals outward", "set orient to up or viewpoint")
}

pub async fn run(context: &StepContext<'_>) -> Result<StepOutcome> {
    let gpu = context.whole.gpu;
    let params = Params::read(context.whole.settings)?;
    let points = context.points;
    require_enough_points(points.present)?;
    let orient = match params.orient {
        Some(orient) => orient,
        None => {
            let attributes = points.scan.input_piece(0)?.attributes;
            let is_classified = attributes.iter().any(|array| array.name.eq_ignore_ascii_case("classification"));
            automatic_orient(is_classified, &*points.main_patch(gpu, context.job).await?.stand_in(gpu)?)
        }
    };
    if orient == Orient::Surface {
        return Err(not_local());
    }
    let automatic = object(json!({ "orient": orient }));
    let settings = context.settings_with(&automatic);
    let mut warnings = Vec::new();
    let k = limit_k_to(params.k, points.present, &mut warnings);
    let store = context.new_store(points)?;
    let estimate =
        async |cloud: &Cloud, _: &Cloud| Ok(context.run_on(&[&cloud.geometry], &settings).await?.1.attributes);
    let results = NearestByTiles { context, queries: &store, among: &store, k }.run(estimate).await?;
    drop(store);

    let mut curvatures = ValueSpool::new(context.workspace)?;
    for index in points.piece_indices(context.job, "Summing up") {
        for array in results.read(index?)?.attributes.iter().filter(|array| array.name == "curvature") {
            curvatures.add(array, &[])?;
        }
    }
    let facts = summarise(points.present, &curvatures.distribution(1.0)?, &mut warnings).await?;
    Ok(StepOutcome { results, facts, warnings, automatic })
}
