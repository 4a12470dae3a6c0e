//! The memory budget, the sizes that follow from it, and the temporary files that take what does not fit.

use std::rc::Rc;

use octant_data::error::Result;
use octant_formats::{Pieces, Scratch, Spool};
use octant_gpu::Gpu;

/// What an analysis of neighbours takes on the GPU for each point. An integrated GPU takes it from the main memory.
const GPU_BYTES: u64 = 128;
/// Larger tiles gain no speed, and this many fit the memory of a modest GPU.
const MAX_TILE_POINTS: u64 = 8 << 20;
const MIN_TILE_POINTS: u64 = 256;

pub type NewSpool = dyn Fn() -> Result<Box<dyn Spool>>;

#[derive(Clone)]
pub struct Workspace {
    /// The budget in bytes.
    pub memory: u64,
    /// The most points in a tile, and about the number of points in a piece of a scan.
    pub tile_points: usize,
    new_spool: Rc<NewSpool>,
}

/// The memory that one decoded point takes, with its position in f64 and a byte for each of its flags.
pub fn bytes_per_point(scan: &Pieces) -> u64 {
    scan.record_length() as u64 + 20
}

/// An estimate of the memory that a single pass needs: for the input, for the result, and on the GPU.
pub fn bytes_for_single_pass(scan: &Pieces) -> u64 {
    (scan.count() as u64).saturating_mul(2 * bytes_per_point(scan) + GPU_BYTES)
}

impl Workspace {
    /// `point_bytes` is the [`bytes_per_point`] of the scans.
    pub fn new(memory: u64, point_bytes: u64, new_spool: Rc<NewSpool>) -> Self {
        // A tile comes with a margin, and a point is held in several forms on its way to the GPU and back.
        let tile_points = (memory / (4 * (point_bytes + GPU_BYTES))).clamp(MIN_TILE_POINTS, MAX_TILE_POINTS);
        Self { memory, tile_points: tile_points as usize, new_spool }
    }

    /// The same workspace, with tiles that fit one binding together with their margins.
    pub(super) fn fitted_to(&self, gpu: &Gpu) -> Self {
        Self { tile_points: self.tile_points.min(gpu.capacity::<u32>() / 4), ..self.clone() }
    }

    /// The most points that are read for a tile and its margin at once.
    pub(super) fn batch_points(&self) -> usize {
        self.tile_points + self.tile_points / 2
    }

    pub(super) fn spool(&self) -> Result<Box<dyn Spool>> {
        (self.new_spool)()
    }

    /// For writing a file. The writer holds its records twice while it sorts them, beside a piece of the scan.
    pub fn scratch(&self) -> Scratch<'_> {
        Scratch { new_spool: &*self.new_spool, memory: self.memory / 4 }
    }
}
