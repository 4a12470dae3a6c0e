//! Cuts long work on the host into slices, between which a page can draw and the job can be cancelled.

use std::time::Duration;

use web_time::Instant;

use octant_data::error::Result;
use octant_gpu::{Gpu, Job};

const SLICE: Duration = Duration::from_millis(20);
/// Reading the clock costs as much as several items.
const ITEMS_PER_CHECK: usize = 4096;

pub struct HostPacer<'a> {
    gpu: &'a Gpu,
    job: &'a Job,
    began: Instant,
    unchecked_items: usize,
}

impl<'a> HostPacer<'a> {
    pub fn new(gpu: &'a Gpu, job: &'a Job) -> Self {
        Self { gpu, job, began: Instant::now(), unchecked_items: 0 }
    }

    /// Call this after handling so many triangles or points. It pauses if the slice is over.
    pub async fn handled(&mut self, items: usize) -> Result<()> {
        self.unchecked_items += items;
        if self.unchecked_items < ITEMS_PER_CHECK {
            return Ok(());
        }
        self.unchecked_items = 0;
        if self.began.elapsed() >= SLICE {
            // A browser answers a wait for the GPU in a new task.
            self.gpu.finish().await?;
            self.job.progress("Sampling the surface", 0.0)?;
            self.began = Instant::now();
        }
        Ok(())
    }
}
