//! Measures the distances from points to a mesh, in one f32 frame.

use std::slice;

use crate::analysis::Context;
use crate::analysis::mesh::closure::{Closure, Topology, leak_fraction};
use crate::analysis::mesh::{mesh, mirrored, orientation};
use crate::resident::Geometry;
use crate::spatial::bvh::SideQuery;
use crate::spatial::{Cube, Curve, Part, Positions, take_rows};
use octant_data::error::{At, Result};
use octant_gpu::shaders::analysis::mesh::deviation::LIST_DISTANCES;
use octant_gpu::{Bind, Buffer, Gpu, shader_struct};

/// The deepest level whose keys sort as 32 bits.
const SORT_DEPTH: u32 = 10;

shader_struct! {
    pub struct SignParams { first: u32, is_solid: u32, is_open: u32 }
}

/// Each point's distance, its nearest triangle, and the distances' unit.
pub async fn measure(
    context: &Context<'_>,
    points: &Geometry,
    closure: Option<Closure>,
) -> Result<(Buffer<f32>, Buffer<u32>, f64)> {
    let gpu = context.gpu;
    let cloud = points.positions();
    let is_open = closure == Some(Closure::Open);
    let to = mesh(context, "to")?;
    let oriented = match closure {
        Some(Closure::Open) => orientation::consistent(gpu, to).await?,
        Some(Closure::Closed | Closure::InsideOut) => mirrored::unmirrored(gpu, context.job, to).await?,
        _ => to.clone(),
    };
    let bvh = oriented.bvh(gpu).await.at("to")?;
    let transfer = bvh.frame.transfer(cloud.placement, cloud.bounds).at("points")?;
    let distances = cloud.array(gpu)?;
    let triangles = cloud.array(gpu)?;
    for (first, part) in Part::numbered(cloud.parts) {
        let order = order_by_locality(gpu, cloud, part)?;
        let vertices = take_rows(gpu, slice::from_ref(&part.vertices), 1, &order, 0..order.len())?;
        let (feet, sites) = bvh.feet(gpu, context.job, &vertices, transfer).await?;
        let is_solid = closure.is_some() && !is_open;
        let leak = if is_solid { leak_fraction(context, "to").await? } else { None };
        let normals = if is_open { bvh.normals_at(gpu, context.job, &sites).await?.sums } else { gpu.buffer(0)? };
        let votes = match is_solid {
            true => {
                let faces_inwards = Topology::of(gpu, to).await?.faces_inwards();
                let query = SideQuery { points: &vertices, transfer, feet: &feet, sites: &sites, faces_inwards };
                bvh.vote_on_inside(gpu, context.job, &query, leak).await?
            }
            false => gpu.buffer(0)?,
        };
        let siding = SignParams { first: first as u32, is_solid: is_solid.into(), is_open: is_open.into() };
        (gpu.kernel(&LIST_DISTANCES).uniform("siding", &siding).bind("found", &feet).bind("facing", &normals))
            .bind("votes", &votes)
            .bind("order", &order)
            .bind("distances", &distances)
            .bind("triangles", &triangles)
            .run(feet.len())?;
    }
    Ok((distances, triangles, bvh.frame.unit))
}

/// The indices of a part's points along a Hilbert curve. Points that are near each other then traverse the same nodes
/// of the BVH side by side, which gains far more than the sort costs.
fn order_by_locality(gpu: &Gpu, cloud: Positions<'_>, part: &Part) -> Result<Buffer<u32>> {
    // Points with no position stay in the order, so that they too get a result.
    let own = Positions { parts: slice::from_ref(part), absent: 0, ..cloud };
    let cube = Cube::around(cloud.bulk.unwrap_or(cloud.bounds));
    Ok(own.sorted(gpu, cube, SORT_DEPTH, Curve::Hilbert)?.order)
}
