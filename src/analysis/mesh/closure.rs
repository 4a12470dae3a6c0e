//! Whether a mesh has an inside, and which way its triangles face.

use serde::{Deserialize, Serialize};

use super::{bvh, mesh};
use crate::analysis::Context;
use crate::error::Result;
use crate::gpu::shaders::analysis::mesh::deviation::SURVEY_EDGES;
use crate::gpu::{Bind, Gpu, shader_struct};
use crate::spatial::bvh::Bvh;

const SURVEYED: usize = 64;

shader_struct! {
    struct Survey { volume: f32, directed: u32, undirected: u32 }
}

/// Corners that are equal count as one.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closure {
    Closed,
    InsideOut,
    /// Closed, but some triangles face the other way than their neighbours.
    Inconsistent,
    Open,
}

impl Closure {
    pub async fn of(context: &Context<'_>, name: &str) -> Result<Self> {
        let memo = &mesh(context, name)?.memo;
        match memo.get() {
            Some(known) => Ok(*known),
            None => Ok(*memo.keep(Self::survey(context.gpu, &*bvh(context, name).await?).await?)),
        }
    }

    async fn survey(gpu: &Gpu, bvh: &Bvh) -> Result<Self> {
        let (mut volume, mut directed, mut undirected) = (0.0, 0u32, 0);
        for tree in &bvh.trees {
            let surveys = gpu.buffer::<Survey>(tree.triangle_count().div_ceil(SURVEYED))?;
            gpu.kernel(&SURVEY_EDGES).bind("corners", &tree.corners).bind("surveys", &surveys).run(surveys.len())?;
            for survey in gpu.read(&surveys).await? {
                volume += f64::from(survey.volume);
                (directed, undirected) = (directed.wrapping_add(survey.directed), undirected ^ survey.undirected);
            }
        }
        Ok(match (directed, undirected) {
            (0, _) if volume < 0.0 => Closure::InsideOut,
            (0, _) => Closure::Closed,
            (_, 0) => Closure::Inconsistent,
            _ => Closure::Open,
        })
    }

    /// The side of its triangles that is outside: 1 for the front.
    pub fn outward(self) -> f32 {
        if self == Closure::InsideOut { -1.0 } else { 1.0 }
    }

    /// What "negative" then means.
    pub fn meaning(self) -> &'static str {
        match self {
            Closure::Open => "behind the surface",
            _ => "inside the closed mesh",
        }
    }

    /// A point is inside if its winding number has any of these bits. Flipped triangles leave only its parity.
    pub fn inside_bits(self) -> i32 {
        match self {
            Closure::Closed | Closure::InsideOut => !0,
            Closure::Inconsistent => 1,
            Closure::Open => 0,
        }
    }

    /// `consequence` is what that does to the result.
    pub fn warning(self, consequence: &str) -> Option<String> {
        (self == Closure::Inconsistent)
            .then(|| format!("some of the mesh's triangles face the other way than their neighbours, {consequence}"))
    }
}
