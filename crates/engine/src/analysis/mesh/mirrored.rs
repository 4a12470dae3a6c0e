//! Finds the mirrored parts of a closed mesh, and turns them round.
//!
//! Mirroring a part reverses its triangles. Where such a part overlaps another, their winding numbers cancel, and the
//! overlap would count as outside. A cavity faces inwards too, but lies wholly within a solid. So only a mirrored part has
//! a winding number of the wrong sign beside some of its triangles.
//!
//! The GPU casts one ray off every triangle. A ray off an inward part always meets that part again, so only triangles
//! whose ray met something are probed at their corners too. The host walks the mesh only if a sign is wrong.

use std::rc::Rc;
use std::slice;

use super::closure::Topology;
use super::half_edges;
use super::orientation::{pieces, with_flips};
use crate::resident::Geometry;
use crate::spatial::bvh::{Aim, Bvh, FrameTransfer};
use crate::spatial::{Vertex, take_rows};
use octant_data::error::Result;
use octant_gpu::shaders::analysis::mesh::mirrored::{JUDGE_PROBES, PLACE_PROBES};
use octant_gpu::{Bind, Buffer, Gpu, Job, shader_struct};

/// A triangle's centroid and its three corners.
const PROBES_PER_TRIANGLE: usize = 4;

shader_struct! {
    struct ProbeParams { outward: f32, per_triangle: u32 }
}

/// The closed mesh with all its parts facing one way, which may be the mesh itself. The result is cached on the mesh.
pub async fn unmirrored(gpu: &Gpu, job: &Job, mesh: &Rc<Geometry>) -> Result<Rc<Geometry>> {
    struct Unmirrored(Option<Rc<Geometry>>);

    let make = async { Ok(Unmirrored(turned(gpu, job, mesh).await?.map(Rc::new))) };
    let known = mesh.cache.intermediates.keyed((), make).await?;
    Ok(known.0.as_ref().unwrap_or(mesh).clone())
}

async fn turned(gpu: &Gpu, job: &Job, mesh: &Geometry) -> Result<Option<Geometry>> {
    let outward = Topology::of(gpu, mesh).await?.outward();
    let wrong = with_wrong_sign(gpu, job, &*mesh.bvh(gpu).await?, outward).await?;
    if wrong.is_empty() {
        return Ok(None);
    }
    let edges = half_edges(gpu, mesh).await?;
    let mut is_wrong = vec![false; edges.triangles.len()];
    wrong.into_iter().for_each(|triangle| is_wrong[triangle as usize] = true);
    let mut flips = vec![false; edges.triangles.len()];
    for piece in pieces(&edges) {
        let sticks_out = piece.triangles.iter().any(|triangle| is_wrong[*triangle]);
        if piece.is_closed && sticks_out && f64::from(outward) * piece.signed_volume(&edges) < 0.0 {
            piece.triangles.iter().for_each(|triangle| flips[*triangle] = true);
        }
    }
    with_flips(gpu, mesh, flips).await
}

/// The numbers of the triangles beside which the winding number has the sign opposite to `outward`.
async fn with_wrong_sign(gpu: &Gpu, job: &Job, bvh: &Bvh, outward: f32) -> Result<Vec<u32>> {
    let at_centroids = ProbeParams { outward, per_triangle: 1 };
    let at_corners = ProbeParams { outward, per_triangle: PROBES_PER_TRIANGLE as u32 };
    let max_triangles = gpu.capacity::<Vertex>() / PROBES_PER_TRIANGLE;
    let mut numbers = Vec::new();
    for tree in &bvh.trees {
        let enclosed = suspects(gpu, job, bvh, &tree.corners, at_centroids).await?;
        for first in (0..enclosed.len()).step_by(max_triangles) {
            let places = first..enclosed.len().min(first + max_triangles);
            let corners = take_rows(gpu, slice::from_ref(&tree.corners), 3, &enclosed, places)?;
            let wrong = suspects(gpu, job, bvh, &corners, at_corners).await?;
            let corners = gpu.read(&take_rows(gpu, &[corners], 3, &wrong, 0..wrong.len())?).await?;
            numbers.extend(corners.iter().step_by(3).map(|corner| corner.line));
        }
    }
    Ok(numbers)
}

/// Probes the triangles of a soup, and returns the indices of those that `judge_probes` suspects.
async fn suspects(
    gpu: &Gpu,
    job: &Job,
    bvh: &Bvh,
    corners: &Buffer<Vertex>,
    probing: ProbeParams,
) -> Result<Buffer<u32>> {
    let is_suspect = gpu.buffer::<u32>(corners.len() / 3)?;
    let probes = gpu.buffer::<Vertex>(is_suspect.len() * probing.per_triangle as usize)?;
    let call = gpu.kernel(&PLACE_PROBES).uniform("probing", &probing).bind("corners", corners);
    call.bind("probes", &probes).run(probes.len())?;
    let passages = bvh.passages(gpu, job, &probes, FrameTransfer::NONE, Aim::ByOctant).await?;
    let call = gpu.kernel(&JUDGE_PROBES).uniform("probing", &probing).bind("passages", &passages);
    call.bind("is_suspect", &is_suspect).run(is_suspect.len())?;
    gpu.compact(is_suspect).await
}
