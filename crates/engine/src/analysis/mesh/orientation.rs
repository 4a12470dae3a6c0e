//! Orients a mesh consistently, by flipping the triangles that face the other way than their neighbours.
//!
//! The GPU tests whether any edge is traversed twice in one direction. Only then does the host propagate the
//! orientation by a breadth-first search. An open piece takes the side that most of its area has. A closed piece faces
//! outwards, unless nearly all of it faces inwards, as a room or a cavity does.

use std::rc::Rc;

use super::closure::Topology;
use super::half_edges;
use crate::resident::Geometry;
use crate::spatial::{Part, Vertex};
use octant_data::error::Result;
use octant_data::{Across, HalfEdges};
use octant_gpu::shaders::analysis::mesh::deviation::FIND_REPEATED_EDGES;
use octant_gpu::{Bind, Buffer, Gpu};

/// A closed piece is meant to face inwards if this fraction of its area does.
const MEANT_INWARDS: f64 = 0.75;
/// If the two sides have nearly equal areas, the side of the first triangle wins.
const MAJORITY: f64 = 0.501;
/// Two neighbours are a doubled face if they traverse their edge in one direction and the cosine between their normals
/// exceeds this.
const DOUBLED: f64 = 0.9999;

/// The mesh with consistently oriented triangles, which may be the mesh itself. The result is cached on the mesh.
pub async fn consistent(gpu: &Gpu, mesh: &Rc<Geometry>) -> Result<Rc<Geometry>> {
    struct Consistent(Option<Rc<Geometry>>);

    let known = match mesh.cache.intermediates.get::<Consistent>() {
        Some(known) => known,
        None => mesh.cache.intermediates.keep(Consistent(turned(gpu, mesh).await?.map(Rc::new))),
    };
    Ok(known.0.as_ref().unwrap_or(mesh).clone())
}

async fn turned(gpu: &Gpu, mesh: &Geometry) -> Result<Option<Geometry>> {
    let corners: Vec<_> = mesh.bvh(gpu).await?.trees.iter().map(|tree| tree.corners.clone()).collect();
    if Topology::of(gpu, mesh).await?.is_closed() || !may_repeat_edges(gpu, &corners).await? {
        return Ok(None);
    }
    with_flips(gpu, mesh, flips(&half_edges(gpu, mesh).await?)).await
}

/// A copy of the mesh in which the flagged triangles face the other way, or `None` if no triangle is flagged.
pub async fn with_flips(gpu: &Gpu, mesh: &Geometry, flips: Vec<bool>) -> Result<Option<Geometry>> {
    if !flips.contains(&true) {
        return Ok(None);
    }
    let mut flips = flips.into_iter();
    let mut parts = Vec::new();
    for part in &mesh.parts {
        let Some(triangles) = &part.triangles else { continue };
        let mut indices = gpu.read(triangles).await?;
        indices.chunks_mut(3).filter(|_| flips.next() == Some(true)).for_each(|corners| corners.swap(1, 2));
        parts.push(Part { triangles: Some(gpu.upload(&indices)?), ..part.clone() });
    }
    Ok(Some(Geometry { parts, cache: Rc::default(), lineage: None, ..mesh.clone() }))
}

/// Whether two triangles may traverse an edge in one direction. Each buffer of `corners` is a triangle soup.
pub async fn may_repeat_edges(gpu: &Gpu, corners: &[Buffer<Vertex>]) -> Result<bool> {
    // The table of hashes is at most half full.
    let slots = 2 * corners.iter().map(Buffer::len).sum::<usize>();
    if slots > gpu.capacity::<u32>() {
        return Ok(true);
    }
    let table = gpu.zeros::<u32>(slots)?;
    let repeats = gpu.zeros::<u32>(1)?;
    for corners in corners {
        let call = gpu.kernel(&FIND_REPEATED_EDGES).bind("corners", corners).bind("edge_table", &table);
        call.bind("repeats", &repeats).run(corners.len() / 3)?;
    }
    Ok(gpu.last(&repeats).await? > 0)
}

/// Whether each triangle must be flipped. A non-orientable piece, such as a Möbius strip, is left as it is.
pub fn flips(mesh: &HalfEdges) -> Vec<bool> {
    let mut flips = vec![false; mesh.triangles.len()];
    for piece in pieces(mesh).filter(|piece| piece.has_two_sides && piece.are_opposed.contains(&true)) {
        let turns_over = piece.takes_other_side(mesh);
        for (triangle, is_opposed) in piece.triangles.into_iter().zip(piece.are_opposed) {
            flips[triangle] = is_opposed != turns_over;
        }
    }
    flips
}

/// Triangles that are connected across edges which exactly two triangles share.
pub struct Piece {
    pub triangles: Vec<usize>,
    /// Whether each of `triangles` faces opposite to the first.
    are_opposed: Vec<bool>,
    pub is_closed: bool,
    has_two_sides: bool,
}

/// Finds the mesh's pieces by breadth-first search.
pub fn pieces(mesh: &HalfEdges) -> impl Iterator<Item = Piece> {
    // For each triangle that has been reached, whether it faces opposite to the first triangle of its piece.
    let mut reached: Vec<Option<bool>> = vec![None; mesh.triangles.len()];
    (0..mesh.triangles.len()).filter_map(move |first| {
        if reached[first].is_some() {
            return None;
        }
        reached[first] = Some(false);
        let mut piece =
            Piece { triangles: vec![first], are_opposed: vec![false], is_closed: true, has_two_sides: true };
        let mut done = 0;
        while let Some(&triangle) = piece.triangles.get(done) {
            for edge in 3 * triangle..3 * triangle + 3 {
                let Some((neighbour, disagrees)) = neighbour_across(mesh, edge) else {
                    piece.is_closed = false;
                    continue;
                };
                let is_opposed = piece.are_opposed[done] != disagrees;
                if reached[neighbour].is_none() {
                    reached[neighbour] = Some(is_opposed);
                    piece.triangles.push(neighbour);
                    piece.are_opposed.push(is_opposed);
                }
                piece.has_two_sides &= reached[neighbour] == Some(is_opposed);
            }
            done += 1;
        }
        Some(piece)
    })
}

/// The triangle across a half-edge, and whether it faces the other way.
fn neighbour_across(mesh: &HalfEdges, edge: usize) -> Option<(usize, bool)> {
    let Across::Twin(twin) = mesh.across[edge] else { return None };
    let neighbour = twin as usize / 3;
    let disagrees = mesh.ends(twin) == mesh.ends(edge as u32);
    let is_doubled = || mesh.normal(edge / 3).normalize().dot(mesh.normal(neighbour).normalize()) > DOUBLED;
    (!disagrees || !is_doubled()).then_some((neighbour, disagrees))
}

impl Piece {
    /// Six times the volume of a closed piece, if all of it faced as its first triangle does. It is negative if the first
    /// triangle faces inwards.
    pub fn signed_volume(&self, mesh: &HalfEdges) -> f64 {
        let apex = mesh.corners(self.triangles[0])[0];
        let cone = |(&triangle, &is_opposed): (&usize, &bool)| {
            let volume = mesh.normal(triangle).dot(mesh.corners(triangle)[0] - apex);
            if is_opposed { -volume } else { volume }
        };
        self.triangles.iter().zip(&self.are_opposed).map(cone).sum()
    }

    /// Whether the piece should face opposite to its first triangle.
    fn takes_other_side(&self, mesh: &HalfEdges) -> bool {
        let mut area = 0.0;
        let mut opposed_area = 0.0;
        for (&triangle, &is_opposed) in self.triangles.iter().zip(&self.are_opposed) {
            let own_area = mesh.normal(triangle).length();
            area += own_area;
            opposed_area += own_area * f64::from(is_opposed);
        }
        let opposed = opposed_area / area;
        match self.is_closed {
            false => opposed > MAJORITY,
            true if self.signed_volume(mesh) > 0.0 => opposed > MEANT_INWARDS,
            true => 1.0 - opposed <= MEANT_INWARDS,
        }
    }
}
