//! The distinct positions (sites) of a set of rows, each weighted by its number of rows.

use glam::{IVec3, IVec4};

use super::lattice::MAX_COORDINATE;
use octant_data::error::{Result, refuse};
use octant_data::grouped;
use octant_data::random::scrambled;
use octant_gpu::{Buffer, Gpu};

/// `1 << EIGHTH_BITS` in `sweep.wgsl`.
const WEIGHT_PER_ROW: u32 = 8;
const MAX_ROWS: usize = 1 << 26;
/// With more sites, a sweep's loops would exceed the limit of Mesa's software GPU.
const MAX_SOFTWARE_SITES: usize = 500_000;

pub struct Sites {
    pub is_3d: bool,
    /// The sites in random order. The last few are dummy sites that stand for no row, and give flat data the borders
    /// that cut across it.
    pub places: Vec<IVec3>,
    pub rows_at: Vec<u32>,
    pub of_row: Vec<u32>,
    /// The corners of the rows' box.
    pub bounds: [IVec3; 2],
    pub total_weight: u32,
    pub buffer: Buffer<IVec4>,
}

impl Sites {
    pub fn new(gpu: &Gpu, rows: &[IVec3], is_3d: bool) -> Result<Self> {
        Self::with_far_digits(gpu, rows, &[], is_3d)
    }

    /// Sites whose rows may refer to `far_digits`, as `wide_sites` encodes them. Only the sweep for depths takes these.
    pub fn with_far_digits(gpu: &Gpu, rows: &[IVec3], far_digits: &[IVec4], is_3d: bool) -> Result<Self> {
        let hash = |place: IVec3| place.to_array().iter().fold(0, |hash, part| scrambled(hash ^ *part as u64));
        // Far sites come last, so that few lanes wait for their slower arithmetic.
        let rank = |place: IVec3| if place.x < 0 { u64::MAX } else { hash(place) };
        let mut order: Vec<_> =
            rows.iter().zip(0u32..).map(|(place, row)| (rank(*place), place.to_array(), row)).collect();
        order.sort_unstable();
        let mut places = Vec::new();
        let mut rows_at = Vec::new();
        let mut of_row = vec![0; rows.len()];
        for same in order.chunk_by(|one, other| one.1 == other.1) {
            same.iter().for_each(|(.., row)| of_row[*row as usize] = places.len() as u32);
            places.push(IVec3::from(same[0].1));
            rows_at.push(same.len() as u32);
        }
        let limit = if gpu.is_software() { MAX_SOFTWARE_SITES } else { MAX_ROWS };
        if places.len() > limit || rows.len() > MAX_ROWS {
            refuse!("exact depth takes at most {} rows on this GPU", grouped(limit as u64));
        }
        let bounds = [IVec3::min, IVec3::max].map(|pick| places.iter().copied().reduce(pick).unwrap_or_default());
        for corner in [IVec3::ZERO, IVec3::X, IVec3::Y, IVec3::Z].into_iter().take(3 + usize::from(is_3d)) {
            if !places.contains(&(corner * MAX_COORDINATE)) {
                places.push(corner * MAX_COORDINATE);
                rows_at.push(0);
            }
        }
        let weights = rows_at.iter().map(|rows| (WEIGHT_PER_ROW * rows).max(1));
        let mut weighted: Vec<IVec4> =
            places.iter().zip(weights.clone()).map(|(place, weight)| place.extend(weight as i32)).collect();
        weighted.extend(far_digits);
        Ok(Self { is_3d, of_row, bounds, total_weight: weights.sum(), buffer: gpu.upload(&weighted)?, places, rows_at })
    }

    pub fn has_far_digits(&self) -> bool {
        self.buffer.len() > self.places.len()
    }

    pub fn rows(&self) -> u32 {
        self.of_row.len() as u32
    }

    /// An upper bound on the depth of any point.
    pub fn depth_limit(&self) -> u32 {
        (self.rows() + self.rows_at.iter().copied().fold(0, u32::max)) / 2
    }

    /// The number of pencils about each pivot. When the pivots are the sites, each pair of sites shares one pencil.
    pub fn partners(&self, are_own: bool) -> usize {
        if self.is_3d { self.places.len() / (1 + usize::from(are_own)) } else { 1 }
    }

    /// The work of one window, counted in sites visited.
    pub fn window_work(&self) -> usize {
        self.places.len() + 1024
    }

    /// The work of one sweep about this many queries, or otherwise about the sites.
    pub fn work(&self, queries: Option<usize>) -> f64 {
        queries.unwrap_or(self.places.len()) as f64
            * self.partners(queries.is_none()) as f64
            * self.window_work() as f64
    }
}
