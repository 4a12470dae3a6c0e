//! Tests whether points are inside a mesh by ray casting. Rays from each point count the winding number, and vote until
//! they agree.

use std::slice;

use super::Bvh;
use super::leaders::SideQuery;
use super::winding::{Aim, SPIRAL_RAYS};
use crate::spatial::{Vertex, take_rows};
use octant_data::error::Result;
use octant_gpu::shaders::spatial::bvh::votes::COUNT_VOTES;
use octant_gpu::{Bind, Buffer, Gpu, Job, shader_struct};

/// A round has at most this many rays, or else one for each point. This bounds its memory.
const MAX_RAYS_PER_ROUND: usize = 1 << 22;
/// One vote against takes three more rays to outweigh.
const MIN_FURTHER_RAYS: u32 = 3;

shader_struct! {
    struct VotingRound { votes_needed: u32, is_closed: u32, is_compacted: u32 }
}

/// How many rays must agree, so that no more than about one point in a million is misled by all of its rays.
fn votes_needed(leak: Option<f64>) -> u32 {
    match leak {
        None => 1,
        Some(..0.001) => 2,
        Some(..0.02) => 3,
        Some(_) => 4,
    }
}

impl Bvh {
    /// Each point's votes for inside and outside, as `hit.wgsl` packs them. `leak` is the `leak_fraction`, or `None` for
    /// a closed mesh. A point that is still undecided after all the rays takes the majority's side.
    pub async fn vote_on_inside(
        &self,
        gpu: &Gpu,
        job: &Job,
        query: &SideQuery<'_>,
        leak: Option<f64>,
    ) -> Result<Buffer<u32>> {
        let votes = gpu.zeros(query.points.len())?;
        let is_closed = leak.is_none();
        let votes_needed = votes_needed(leak);
        let max_rays = MAX_RAYS_PER_ROUND.min(gpu.capacity::<Vertex>());
        // The indices of the undecided points, or `None` for all points.
        let mut pending = match is_closed {
            true => None,
            false => Some(self.follow_leaders(gpu, job, query, votes_needed, &votes).await?),
        };
        let mut rays_cast = 0;
        while rays_cast < SPIRAL_RAYS && !pending.as_ref().is_some_and(Buffer::is_empty) {
            let voters = match &pending {
                Some(pending) => take_rows(gpu, slice::from_ref(query.points), 1, pending, 0..pending.len())?,
                None => query.points.clone(),
            };
            // Each round waits for the GPU, so the few points beside holes double their rays from round to round.
            let wanted =
                if rays_cast < votes_needed { votes_needed - rays_cast } else { rays_cast.max(MIN_FURTHER_RAYS) };
            let fitting = (max_rays / voters.len().max(1)).max(1) as u32;
            let rays = rays_cast..(rays_cast + wanted.min(fitting)).min(SPIRAL_RAYS);
            rays_cast = rays.end;
            let aim = if is_closed && rays.start == 0 { Aim::Outwards } else { Aim::Spiral(rays) };
            let passages = self.passages(gpu, job, &voters, query.transfer, aim).await?;

            let round =
                VotingRound { votes_needed, is_closed: is_closed.into(), is_compacted: pending.is_some().into() };
            let is_pending = gpu.buffer::<u32>(voters.len())?;
            let indices = pending.clone().map_or_else(|| gpu.buffer(0), Ok)?;
            let call = gpu.kernel(&COUNT_VOTES).uniform("this_round", &round).bind("passages", &passages);
            call.bind("pending", &indices).bind("votes", &votes).bind("is_pending", &is_pending).run(voters.len())?;
            if (votes_needed..SPIRAL_RAYS).contains(&rays_cast) {
                let places = gpu.compact(is_pending).await?;
                pending = Some(match pending {
                    Some(pending) => take_rows(gpu, &[pending], 1, &places, 0..places.len())?,
                    None => places,
                });
            }
        }
        Ok(votes)
    }
}
