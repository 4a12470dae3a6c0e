//! Settles the side of most points in a dense cloud without a vote of their own.
//!
//! In each group of consecutive points, only a leader casts rays. The winding numbers of two points differ by the
//! signed crossings of the segment between them, and a short segment is much cheaper than a ray. A segment can pass
//! through a crack, so a point follows its leader only if all of these hold:
//!
//! - The leader's rays all found the same winding number.
//! - The segment has as many crossings as the tangent planes at both points' feet predict.
//! - The resulting winding number agrees with the side of the point's nearest triangle.
//! - The leader of the next group gives the same number, unless the two distances prove that the segment is clear.
//!
//! Points beside holes, sharp edges and buried, flipped or doubled faces fail a test, and are left to the vote.

use std::slice;

use glam::IVec2;

use super::winding::Aim;
use super::{Bvh, Foot, FrameTransfer};
use crate::spatial::{Vertex, take_rows};
use octant_data::error::Result;
use octant_gpu::shaders::spatial::bvh::leaders::{CHOOSE_LEADERS, CROSS_SEGMENTS, FOLLOW_LEADERS};
use octant_gpu::{Bind, Bindings, Buffer, Gpu, Job, shader_struct};

/// Must equal the constant in `leaders.wgsl`.
const GROUP_SIZE: usize = 32;
/// The longest segment, as a fraction of the mesh's size. A long segment is as likely to meet a hole as a ray is.
const MAX_SEGMENT: f64 = 1.0 / 32.0;

shader_struct! {
    struct FollowingParams { max_length: f32, inner_winding: i32 }
}

/// Points in an order that keeps neighbours together, with the results of `Bvh::feet`.
pub struct SideQuery<'a> {
    pub points: &'a Buffer<Vertex>,
    pub transfer: FrameTransfer,
    pub feet: &'a Buffer<Foot>,
    pub sites: &'a Buffer<Vertex>,
    /// Whether the mesh's signed volume is negative.
    pub faces_inwards: bool,
}

impl Bvh {
    /// Writes a vote for each point that can follow its leader, and returns the indices of the other points. Each
    /// leader casts `rays` rays.
    pub(super) async fn follow_leaders(
        &self,
        gpu: &Gpu,
        job: &Job,
        query: &SideQuery<'_>,
        rays: u32,
        votes: &Buffer<u32>,
    ) -> Result<Buffer<u32>> {
        let count = query.points.len();
        let following = FollowingParams {
            max_length: (MAX_SEGMENT * self.frame.bounds.size().max_element() / self.frame.unit) as f32,
            inner_winding: if query.faces_inwards { -1 } else { 1 },
        };
        let leaders = gpu.buffer::<u32>(count.div_ceil(GROUP_SIZE))?;
        let segments = gpu.scratch::<IVec2>(2 * count)?;
        let shared = Bindings::default()
            .uniform("transfer", &query.transfer)
            .uniform("following", &following)
            .bind("vertices", query.points)
            .bind("feet", query.feet)
            .bind("leaders", &leaders)
            .bind("segments", &segments);
        gpu.kernel(&CHOOSE_LEADERS).with(&shared).run(leaders.len())?;
        let origins = take_rows(gpu, slice::from_ref(query.points), 1, &leaders, 0..leaders.len())?;
        let passages = self.passages(gpu, &job.silent(), &origins, query.transfer, Aim::Spiral(0..rays)).await?;
        self.walk(gpu, job, "Comparing sides", segments.len(), || gpu.kernel(&CROSS_SEGMENTS).with(&shared)).await?;
        let is_pending = gpu.buffer::<u32>(count)?;
        let call = gpu.kernel(&FOLLOW_LEADERS).with(&shared).bind("sites", query.sites).bind("passages", &passages);
        call.bind("votes", votes).bind("is_pending", &is_pending).run(count)?;
        gpu.compact(is_pending).await
    }
}
