//! Decides whether a mesh is closed, so that it has an inside, and which way its triangles face.
//!
//! The test for closure sums a hash of each edge, and the sign of the enclosed volume gives the facing. A mesh that is
//! not closed is probed with lines, to tell a solid with small holes from an open surface.

use serde::{Deserialize, Serialize};

use super::{bvh, mesh};
use crate::analysis::Context;
use crate::resident::Geometry;
use crate::spatial::bvh::Bvh;
use octant_data::error::{At, Result};
use octant_gpu::shaders::analysis::mesh::deviation::SURVEY_EDGES;
use octant_gpu::{Bind, Gpu, shader_struct};

/// Must equal the constant in `deviation.wgsl`.
const TRIANGLES_PER_SURVEY: usize = 64;
/// A mesh with gaps or holes is still a solid if at most this fraction of the lines through it pass through a hole.
const MAX_LEAK: f64 = 0.25;
/// The limit on leaks for a mesh that faces inwards. With larger openings the mesh is a room, whose walls have a front
/// and a back.
const MAX_LEAK_INSIDE_OUT: f64 = 0.05;

shader_struct! {
    struct Survey { volume: f32, gross_volume: f32, directed: u32, undirected: u32 }
}

/// Whether a mesh encloses a solid. Corners with equal positions count as one vertex.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closure {
    Closed,
    InsideOut,
    /// The mesh is closed, but some triangles are oriented opposite to their neighbours.
    Inconsistent,
    /// A solid with T-junctions, gaps, small holes or some doubled faces.
    NearlyClosed,
    Open,
}

/// The properties of a mesh that follow from its edges and its signed volume.
#[derive(Clone, Copy)]
pub struct Topology {
    /// Every edge is traversed equally often in both directions.
    is_closed: bool,
    /// Every edge belongs to an even number of triangles.
    has_paired_edges: bool,
    faces_inwards: bool,
}

impl Topology {
    pub async fn of(gpu: &Gpu, mesh: &Geometry) -> Result<Self> {
        match mesh.cache.intermediates.get() {
            Some(known) => Ok(*known),
            None => Ok(*mesh.cache.intermediates.keep(Self::survey(gpu, &*mesh.bvh(gpu).await?).await?)),
        }
    }

    async fn survey(gpu: &Gpu, bvh: &Bvh) -> Result<Self> {
        let mut surveys = Vec::new();
        for tree in &bvh.trees {
            let own = gpu.buffer::<Survey>(tree.triangle_count().div_ceil(TRIANGLES_PER_SURVEY))?;
            gpu.kernel(&SURVEY_EDGES).bind("corners", &tree.corners).bind("surveys", &own).run(own.len())?;
            surveys.extend(gpu.read(&own).await?);
        }
        let volume: f64 = surveys.iter().map(|survey| f64::from(survey.volume)).sum();
        let gross_volume: f64 = surveys.iter().map(|survey| f64::from(survey.gross_volume)).sum();
        Ok(Self {
            is_closed: surveys.iter().fold(0, |sum: u32, survey| sum.wrapping_add(survey.directed)) == 0,
            has_paired_edges: surveys.iter().fold(0, |bits, survey| bits ^ survey.undirected) == 0,
            faces_inwards: volume < -1e-6 * gross_volume,
        })
    }

    /// The side of the triangles that is outside: 1 for the front, and -1 for the back.
    pub fn outward(self) -> f32 {
        if self.is_closed && self.faces_inwards { -1.0 } else { 1.0 }
    }

    pub fn faces_inwards(self) -> bool {
        self.faces_inwards
    }

    pub fn is_closed(self) -> bool {
        self.is_closed
    }
}

/// The fraction of the lines through a mesh that pass through a hole, or `None` if the mesh is closed.
pub async fn leak_fraction(context: &Context<'_>, name: &str) -> Result<Option<f64>> {
    struct Leak(f64);

    if Topology::of(context.gpu, mesh(context, name)?).await.at(name)?.is_closed {
        return Ok(None);
    }
    let intermediates = &mesh(context, name)?.cache.intermediates;
    let leak = match intermediates.get::<Leak>() {
        Some(known) => known,
        None => intermediates.keep(Leak(bvh(context, name).await?.leak_fraction(context.gpu, context.job).await?)),
    };
    Ok(Some(leak.0))
}

impl Closure {
    pub async fn of(context: &Context<'_>, name: &str) -> Result<Self> {
        let topology = Topology::of(context.gpu, mesh(context, name)?).await.at(name)?;
        let Some(leak) = leak_fraction(context, name).await? else {
            return Ok(if topology.faces_inwards { Closure::InsideOut } else { Closure::Closed });
        };
        let max_leak = if topology.faces_inwards { MAX_LEAK_INSIDE_OUT } else { MAX_LEAK };
        Ok(match (leak <= max_leak, topology.has_paired_edges) {
            (true, true) => Closure::Inconsistent,
            (true, false) => Closure::NearlyClosed,
            (false, _) => Closure::Open,
        })
    }

    /// What a negative distance means.
    pub fn meaning(self) -> &'static str {
        match self {
            Closure::Open => "behind the surface",
            Closure::NearlyClosed => "inside the nearly closed mesh",
            _ => "inside the closed mesh",
        }
    }
}
