//! The distance from points to a mesh's surface: the part of `distance` where `to` is a mesh.

use glam::DVec3;

use super::bvh;
use super::closure::Closure;
use super::reference::{Surface, distance_to};
use crate::analysis::audit::{Audit, Rows};
use crate::analysis::{Context, Evidence, Verdict};
use crate::data::Bounds;
use crate::error::{At, Error, Result};
use crate::gpu::shaders::analysis::mesh::deviation::LIST_DISTANCES;
use crate::gpu::{Bind, Buffer, shader_struct};
use crate::io::Stock;
use crate::resident::{Geometry, Part};
use crate::spatial::Cloud;

shader_struct! {
    struct Siding { first: u32, inside_bits: i32, is_open: u32 }
}

/// Each point's distance, its nearest triangle, and the distances' unit.
pub async fn measure(
    context: &Context<'_>,
    points: &Geometry,
    closure: Option<Closure>,
) -> Result<(Buffer<f32>, Buffer<u32>, f64)> {
    let (gpu, bvh, cloud) = (context.gpu, bvh(context, "to").await?, Cloud::of(points));
    let transfer = bvh.frame.transfer(cloud.placement, cloud.bounds).at("points")?;
    let (distances, triangles) = (cloud.array(gpu)?, cloud.array(gpu)?);
    for (first, part) in Part::numbered(cloud.parts) {
        let (feet, sites) = bvh.feet((gpu, context.job), &part.vertices, transfer).await?;
        let (inside_bits, is_open) = (closure.map_or(0, Closure::inside_bits), closure == Some(Closure::Open));
        let normals = if is_open { bvh.normals_at((gpu, context.job), &sites).await? } else { gpu.buffer(0)? };
        let windings = match inside_bits {
            0 => gpu.buffer(0)?,
            _ => bvh.windings((gpu, context.job), &part.vertices, transfer).await?,
        };
        let siding = Siding { first: first as u32, inside_bits, is_open: is_open.into() };
        (gpu.kernel(&LIST_DISTANCES).uniform("siding", &siding).bind("found", &feet).bind("facing", &normals))
            .bind("wound", &windings)
            .bind("distances", &distances)
            .bind("triangles", &triangles)
            .run(feet.len())?;
    }
    Ok((distances, triangles, bvh.frame.unit))
}

/// In a closed mesh, a sign is checked by the winding number or its parity; else by the nearest triangle, if the point is over it.
pub fn verify(evidence: &Evidence, to: &Stock, is_signed: bool) -> Result<Verdict> {
    let (rows, mut audit) = (Rows::of(evidence, &evidence.input)?, Audit::default());
    let surface = Surface::new(to, Bounds::around(rows.positions.iter().chain(&evidence.centres).copied()))?;
    let (distances, triangles) = (rows.array("distance")?, rows.array("triangle")?);
    let closure = is_signed.then(|| evidence.fact::<Closure>("$closure")).transpose()?;
    for (item, _, point) in rows.placed().take(surface.affordable_queries()) {
        let (found, wanted) = (distances.get(item, 0), surface.distance(point));
        let named = surface
            .triangles
            .get(triangles.get(item, 0) as usize)
            .ok_or_else(|| Error::other("there is no such triangle"))?;
        let height = (point - named[0]).dot(DVec3::cross(named[1] - named[0], named[2] - named[0]).normalize());
        let is_inside = match closure {
            None => Some(false),
            _ if wanted <= surface.rounding => None,
            Some(Closure::Closed | Closure::InsideOut) => Some(surface.winding(point).abs() > 0.5),
            Some(Closure::Inconsistent) => surface.is_enclosed(point),
            Some(Closure::Open) => (height.abs() >= wanted * (1.0 - 1e-12)).then_some(height < 0.0),
        };
        let errors = [found.abs(), distance_to(named, point)].map(|distance| (distance - wanted).abs());
        let is_near = errors.iter().all(|error| *error <= 2.0 * surface.rounding);
        audit.measured(errors[0], is_near && is_inside.is_none_or(|is_inside| is_inside == (found < 0.0)));
    }
    Ok(audit.verdict("in distance"))
}
