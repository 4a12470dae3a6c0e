//! Uploads surfels as discs, and shapes each disc by its nearest neighbours.

use glam::{DAffine3, DVec3};

use super::surfel::Surfel;
use crate::analysis::Context;
use crate::resident::{Disc, Discs, Geometry, Shape};
use crate::spatial::{Part, QueryBatch, Vertex};
use octant_data::Bounds;
use octant_data::error::Result;
use octant_gpu::Bind;
use octant_gpu::shaders::analysis::light::shape::SHAPE_DISCS;

const NEIGHBOURS: usize = 22;

/// Uploads the surfels, and gives each disc the radius and the cuts that close the surface.
pub async fn shape_discs(context: &Context<'_>, surfels: &[Surfel], centre: DVec3, unit: f64) -> Result<(Part, Discs)> {
    let gpu = context.gpu;
    let disc = |surfel: &Surfel| {
        let [cut, second_cut] = surfel.cuts.unwrap_or_default().map(|cut| cut * unit as f32);
        let position = ((surfel.position - centre) / unit).as_vec3();
        let radius = if surfel.cuts.is_some() { -1.0 } else { 0.0 };
        Disc {
            position,
            radius,
            normal: surfel.normal,
            area: (surfel.area / unit / unit) as f32,
            cut,
            second_cut,
            ..Disc::default()
        }
    };
    let given: Vec<Disc> = surfels.iter().map(disc).collect();
    let part = Part::of(gpu.upload(&given.iter().map(|disc| Vertex::at(disc.position)).collect::<Vec<_>>())?);
    let bounds = Bounds::around(given.iter().map(|disc| disc.position.as_dvec3()));
    let search =
        Geometry { bounds, ..Geometry::new(Shape::cloud(), DAffine3::IDENTITY, vec![part.clone()]) }.search(gpu)?;
    let discs = Discs { discs: gpu.buffer(given.len())?, neighbours: gpu.buffer(Discs::NEIGHBOURS * given.len())? };
    let given = gpu.upload(&given)?;
    let shape = |batch: &QueryBatch| {
        let call = gpu.kernel(&SHAPE_DISCS).with(&batch.bindings).bind("given", &given);
        call.bind("shaped", &discs.discs).bind("neighbours", &discs.neighbours).run(batch.count)
    };
    search.nearest(gpu, context.job, &search.points, NEIGHBOURS.min(given.len()) as u32, shape).await?;
    Ok((part, discs))
}
