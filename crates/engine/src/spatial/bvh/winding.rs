//! Counts a mesh's winding number along rays, and estimates how much of the mesh is holes.

use std::ops::Range;

use glam::Vec4;

use super::{Bvh, FrameTransfer};
use crate::spatial::Vertex;
use octant_data::error::Result;
use octant_data::random::Random;
use octant_gpu::shaders::spatial::bvh::winding::COUNT_WINDINGS;
use octant_gpu::{Bind, Buffer, Gpu, Job, shader_struct};

/// The number of directions on the spiral in `winding.wgsl`.
pub const SPIRAL_RAYS: u32 = 32;
const PROBING_LINES: usize = 2048;

shader_struct! {
    struct RayFan { aim: u32, first_ray: u32 }
}

shader_struct! {
    /// What a ray crossed. `sheets` counts coincident faces once.
    pub struct Passage { winding: i32, crossings: u32, sheets: u32 }
}

/// The rays that each point casts.
pub enum Aim {
    /// These of the `SPIRAL_RAYS` fixed directions.
    Spiral(Range<u32>),
    /// One ray away from the frame's centre, so that it leaves the mesh soon.
    Outwards,
    /// One ray that is negative along the axes whose bits are set in the vertex's `line`.
    ByOctant,
    /// One whole line in a random direction.
    RandomLine,
}

impl Bvh {
    /// The first ray of every point, then the second ray of every point, and so on.
    pub async fn passages(
        &self,
        gpu: &Gpu,
        job: &Job,
        points: &Buffer<Vertex>,
        transfer: FrameTransfer,
        aim: Aim,
    ) -> Result<Buffer<Passage>> {
        let (aim, rays) = match aim {
            Aim::Spiral(rays) => (0, rays),
            Aim::Outwards => (1, 0..1),
            Aim::ByOctant => (2, 0..1),
            Aim::RandomLine => (3, 0..1),
        };
        let fan = RayFan { aim, first_ray: rays.start };
        let passages = gpu.buffer(points.len() * rays.len())?;
        let recent = gpu.scratch::<Vec4>(passages.len())?;
        let call = || {
            let call = gpu.kernel(&COUNT_WINDINGS).uniform("transfer", &transfer).uniform("fan", &fan);
            call.bind("vertices", points).bind("passages", &passages).bind("recent_crossings", &recent)
        };
        self.walk(gpu, job, "Finding the inside", passages.len(), call).await?;
        Ok(passages)
    }

    /// Of the random lines that meet the mesh, the fraction that enter it and never leave, or the reverse.
    /// It is 0 for a solid, 1/3 for a box without a lid, and 1 for a flat sheet.
    pub async fn leak_fraction(&self, gpu: &Gpu, job: &Job) -> Result<f64> {
        let bounds = self.frame.bounds;
        let mut random = Random::seeded(1);
        let through: Vec<Vertex> = (0..PROBING_LINES.min(gpu.capacity::<Vertex>()))
            .map(|_| Vertex::at(self.frame.local(bounds.min + bounds.size() * random.point()).as_vec3()))
            .collect();
        let passages = self.passages(gpu, job, &gpu.upload(&through)?, FrameTransfer::NONE, Aim::RandomLine).await?;
        let mut lines = gpu.read(&passages).await?;
        lines.retain(|line| line.crossings > 0);
        let leaks = lines.iter().filter(|line| line.winding != 0 && line.sheets % 2 == 1).count();
        Ok(if lines.is_empty() { 1.0 } else { leaks as f64 / lines.len() as f64 })
    }
}
