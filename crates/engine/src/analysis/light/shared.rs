//! What Light and Visibility share: their inputs, their automatic settings and the cached visibility map.

use std::rc::Rc;

use serde_json::json;
use web_time::Instant;

use super::inputs::default_samples;
use super::lights::Lights;
use super::map::VisibilityMap;
use super::model::Model;
use super::params::Params;
use super::tree::DiscTree;
use crate::analysis::{Backdrop, Context, Input, Presenter};
use crate::resident::{Intermediates, Resident, Shape};
use octant_data::Kind;
use octant_data::error::Result;
use octant_data::settings::{Settings, object};

pub const SURFACE: Input = Input {
    name: "surface",
    label: "Surface",
    help: "Points, with any of normal, area, albedo and emission; or a mesh.",
    kinds: &[Kind::Points, Kind::Mesh, Kind::Table],
    optional: false,
};
pub const SECOND: Input = Input {
    name: "second",
    label: "Second model",
    help: "Another, which can be moved and scaled.",
    optional: true,
    ..SURFACE
};
pub const THIRD: Input = Input { name: "third", label: "Third model", help: "One more.", ..SECOND };
pub const INPUTS: &[Input] = &[SURFACE, SECOND, THIRD];
/// Shared by `light` and `visibility`.
pub const SURFACE_PRESENTER: Presenter = Presenter {
    suits: |input| {
        input.kind() != Kind::Table
            && matches!(input, Resident::Geometry(geometry) if matches!(geometry.shape, Shape::Cloud { .. } | Shape::Mesh { .. }))
    },
    redraws_input: true,
    ..Presenter::DEFAULT
};

/// A visibility map, the seconds that it took to build, and its model. The entry holds the model so that no other model
/// can reuse the address in the cache key.
pub struct CachedMap {
    pub map: VisibilityMap,
    pub seconds: f64,
    pub _model: Rc<Model>,
}

pub async fn visibility_map(
    context: &Context<'_>,
    model: &Rc<Model>,
    intermediates: &Intermediates,
    lights: &Lights,
    params: &Params,
    quality: f64,
) -> Result<Rc<CachedMap>> {
    let key = |quality: f64| (Rc::as_ptr(model), lights.clone(), params.leaf_size, quality);
    // A draft reuses the full-quality map if that map is still valid.
    if let Some(full) = intermediates.known(&key(params.quality)) {
        return Ok(full);
    }
    let make = async {
        let began = Instant::now();
        let tree = DiscTree::build(context.gpu, model, &lights.discs(model), params.leaf_size).await?;
        let map = VisibilityMap::build(context.gpu, context.job, tree, quality).await?;
        Ok(CachedMap { map, seconds: began.elapsed().as_secs_f64(), _model: model.clone() })
    };
    intermediates.keyed(key(quality), make).await
}

pub fn backdrops() -> Vec<(&'static str, Backdrop)> {
    INPUTS.iter().map(|input| (input.name, Backdrop::Hidden)).collect()
}

pub fn automatic(context: &Context, model: &Model) -> Settings {
    let has_mesh = model.datasets.iter().any(|dataset| dataset.kind() == Kind::Mesh);
    let mut automatic = object(json!({ "samples": default_samples(context), "$has_mesh": has_mesh }));
    automatic.extend(
        model.second.into_iter().flat_map(|(at, size)| object(json!({ "second_at": at, "second_size": size }))),
    );
    automatic
}
