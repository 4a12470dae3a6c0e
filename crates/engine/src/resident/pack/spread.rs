//! Surveys where a source's points lie, in order to centre and scale their f32 coordinates.
//!
//! The bounding box is a poor guide, since one stray row can make it any size: scanners write 0, 0, 0 for a beam that
//! did not return, and rasters write -3.4e38 for a missing height. So the frame is fitted to the bulk of the points,
//! which is found from robust statistics of a sample. Strays keep a position, with the relative precision of f32.

use std::collections::HashSet;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::feed::ITEMS_PER_PORTION;
use crate::spatial::coordinate_unit;
use octant_data::{Bounds, FarPatch, far_patches};

const SAMPLES: usize = 1024;
/// A point is a stray if its distance from the median exceeds this multiple of the 90th percentile of such distances.
const STRAY_FACTOR: f64 = 512.0;
/// Points whose distance from the median exceeds this multiple of the 90th percentile are searched for patches.
const OUTSKIRTS_FACTOR: f64 = 16.0;
/// A sample has small gaps by chance, so a patch in the sample must lie this many times its size from other points.
const APART: f64 = 8.0;
/// Frames for patches cost passes over the cloud on the host, so they are made only if some patch is this many times its
/// size from the centre. A nearer patch is rounded by less than 2e-5 of its size.
const FAR: f64 = 256.0;
/// Among ordinary coordinates, a coordinate larger than this marks a missing value.
pub const NO_DATA: f64 = 1e15;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct PointSpread {
    pub bounds: Option<Bounds>,
    /// The box around the points that are not strays. None if there are no strays.
    pub bulk: Option<Bounds>,
    /// How many points have no position.
    pub absent: usize,
    pub centre: DVec3,
    /// The scale of the f32 coordinates along each axis. Each scale is a power of two.
    pub scale: DVec3,
    /// Whether every coordinate is an f32 number, and so was probably rounded when it was saved.
    pub is_single_precision: bool,
    /// If some points form a patch far from the centre, how far rounding to f32 may move them.
    pub patch_rounding: Option<f64>,
}

/// A sample of the points outside a fence. A patch among these points is too small a fraction of the whole to appear in
/// the survey's sample.
#[derive(Default, Serialize, Deserialize)]
pub struct Outskirts {
    sample: Vec<DVec3>,
    /// One point in 2^`thinning` is taken.
    thinning: u32,
    seen: u64,
    last: DVec3,
}

impl Outskirts {
    pub fn add(&mut self, point: DVec3) {
        // Rows with a no-data mark lose no precision along the other axes, and repeated rows do not form a patch.
        if !point.is_finite() || point.abs().max_element() > NO_DATA || point == self.last {
            return;
        }
        self.last = point;
        if self.seen.trailing_zeros() >= self.thinning {
            self.sample.push(point);
        }
        self.seen += 1;
        if self.sample.len() > 4 * SAMPLES {
            self.halve();
        }
    }

    /// Adds the sample of later rows, so that both are thinned alike.
    pub fn merge(&mut self, mut later: Self) {
        while later.thinning < self.thinning {
            later.halve();
        }
        while self.thinning < later.thinning {
            self.halve();
        }
        self.sample.append(&mut later.sample);
        if self.sample.len() > 4 * SAMPLES {
            self.halve();
        }
    }

    fn halve(&mut self) {
        self.sample = self.sample.iter().copied().step_by(2).collect();
        self.thinning += 1;
    }
}

/// Statistics of the positions in some rows. Surveys of consecutive rows merge into the survey of them all.
#[derive(Serialize, Deserialize)]
pub struct PointSurvey {
    spread: PointSpread,
    /// The sampled points. They are distinct, so that any number of null returns count only once.
    sample: Vec<DVec3>,
}

impl PointSurvey {
    /// Surveys `positions`, which are some of a source's `total` points.
    pub fn of(positions: &[DVec3], total: usize) -> Self {
        // A cloud gets the same frame whether it is held in memory or read in pieces.
        let mut pieces = positions.chunks(ITEMS_PER_PORTION);
        let mut survey = Self::of_piece(pieces.next().unwrap_or_default(), total);
        pieces.for_each(|piece| survey.merge(&Self::of_piece(piece, total)));
        survey
    }

    fn of_piece(positions: &[DVec3], total: usize) -> Self {
        let mut sampled = HashSet::new();
        let mut sample = Vec::new();
        // Each run of rows contributes at most one point to the sample.
        for run in positions.chunks(total.div_ceil(SAMPLES).max(1)) {
            let mut candidates = run.chunk_by(PartialEq::eq).map(|equal| equal[0]).filter(|point| point.is_finite());
            sample.extend(candidates.find(|point| sampled.insert(bits(point))));
        }
        let (bounds, absent) = bounds_and_absent(positions);
        let is_single_precision =
            positions.iter().all(|position| position.as_vec3().as_dvec3() == *position || !position.is_finite());
        Self { spread: PointSpread { bounds, absent, is_single_precision, ..PointSpread::default() }, sample }
    }

    pub fn merge(&mut self, later: &Self) {
        let spread = &mut self.spread;
        spread.bounds = later.spread.bounds.into_iter().chain(spread.bounds).reduce(Bounds::union);
        spread.absent += later.spread.absent;
        spread.is_single_precision &= later.spread.is_single_precision;
        let sampled: HashSet<[u64; 3]> = self.sample.iter().map(bits).collect();
        self.sample.extend(later.sample.iter().filter(|point| !sampled.contains(&bits(point))));
    }

    pub fn bounds(&self) -> Option<Bounds> {
        self.spread.bounds
    }

    /// The box outside which points are strays, or `None` if no point lies outside.
    pub fn fence(&self) -> Option<Bounds> {
        self.fence_at(STRAY_FACTOR)
    }

    /// The box outside which points are the `Outskirts`, or `None` if no point lies outside. This box lies within the
    /// `fence`.
    pub fn inner_fence(&self) -> Option<Bounds> {
        self.fence_at(OUTSKIRTS_FACTOR)
    }

    fn fence_at(&self, factor: f64) -> Option<Bounds> {
        let bounds = self.spread.bounds?;
        let median = self.quantile(0.5);
        let radius = factor * self.bulk_radius(median);
        let fence = Bounds { min: median - radius, max: median + radius };
        (radius > 0.0 && fence.union(bounds) != fence).then_some(fence)
    }

    /// Completes the survey. `bulk` is the box around the points within the fence, if the strays are to be set apart.
    pub fn finish(self, bulk: Option<Bounds>, outskirts: Outskirts) -> PointSpread {
        let Some(bounds) = self.spread.bounds else { return PointSpread { scale: DVec3::ONE, ..self.spread } };
        let centre = self.centre(bounds, bulk.is_some());
        let size = bulk.unwrap_or(bounds).size();
        let extent = bounds.size();
        let unit = |axis: usize| {
            let side = if size[axis] > 0.0 { size[axis] } else { size.max_element() };
            coordinate_unit(side, extent[axis])
        };
        let scale = DVec3::from([0, 1, 2].map(unit));
        let is_ordinary = |point: &&DVec3| (**point - centre).abs().max_element() <= NO_DATA.max(size.max_element());
        let sample: Vec<DVec3> = self.sample.iter().filter(is_ordinary).copied().chain(outskirts.sample).collect();
        let rounding =
            |patch: &FarPatch| f64::from(f32::EPSILON) / 2.0 * (patch.bounds.centre() - centre).abs().max_element();
        let is_apart = |patch: &&FarPatch| {
            let size = patch.bounds.size().max_element();
            patch.gap > APART * size && (patch.bounds.centre() - centre).abs().max_element() > FAR * size
        };
        let patch_rounding = far_patches(&sample, &[centre]).iter().filter(is_apart).map(rounding).reduce(f64::max);
        PointSpread { bulk, centre, scale, patch_rounding, ..self.spread }
    }

    /// The middle of the box, or the median along an axis where most points fill little of the box.
    fn centre(&self, bounds: Bounds, has_strays: bool) -> DVec3 {
        let [low, median, high] = [0.1, 0.5, 0.9].map(|fraction| self.quantile(fraction));
        let along = |axis: usize| {
            if !has_strays && high[axis] - low[axis] >= bounds.size()[axis] / 16.0 {
                return bounds.centre()[axis];
            }
            // If the centre is an f32 number, points at 0 are also represented exactly.
            let rounded = f64::from(median[axis] as f32);
            let is_near = (rounded - median[axis]).abs() <= self.bulk_radius(median);
            if has_strays && is_near { rounded } else { median[axis] }
        };
        [0, 1, 2].map(along).into()
    }

    /// A quantile of each coordinate of the sampled points.
    fn quantile(&self, fraction: f64) -> DVec3 {
        let along = |axis: usize| {
            let ranked = self.ranked(|point| point[axis]);
            ranked.iter().find(|(_, rank)| *rank >= fraction).map_or(0.0, |(value, _)| *value)
        };
        [0, 1, 2].map(along).into()
    }

    /// The greatest distance from `centre`, along any axis, that at least a tenth of the sample exceeds.
    fn bulk_radius(&self, centre: DVec3) -> f64 {
        let along = |axis: usize| {
            let ranked = self.ranked(|point| (point[axis] - centre[axis]).abs());
            ranked.iter().rfind(|(_, rank)| *rank <= 0.9).map_or(0.0, |(value, _)| *value)
        };
        DVec3::from([0, 1, 2].map(along)).max_element()
    }

    /// The distinct values of `figure` over the sample, in ascending order, each with its cumulative fraction of the
    /// weight. Equal values weigh only the square root of their count, so that a no-data mark is outvoted even if most
    /// rows hold it.
    fn ranked(&self, figure: impl Fn(DVec3) -> f64) -> Vec<(f64, f64)> {
        let mut values: Vec<f64> = self.sample.iter().map(|point| figure(*point)).collect();
        values.sort_by(f64::total_cmp);
        let mut total = 0.0;
        let mut ranked = Vec::new();
        for equal in values.chunk_by(PartialEq::eq) {
            total += (equal.len() as f64).sqrt();
            ranked.push((equal[0], total));
        }
        ranked.into_iter().map(|(value, weight)| (value, weight / total)).collect()
    }
}

fn bits(point: &DVec3) -> [u64; 3] {
    point.to_array().map(f64::to_bits)
}

/// The box around the finite positions, and the number of the others. This uses scalars, because a build that is
/// optimised for size calls a function for each vector operation.
fn bounds_and_absent(positions: &[DVec3]) -> (Option<Bounds>, usize) {
    let mut min = DVec3::INFINITY;
    let mut max = DVec3::NEG_INFINITY;
    let mut absent = 0;
    let widen = |min: &mut f64, max: &mut f64, value: f64| {
        if value < *min {
            *min = value;
        }
        if value > *max {
            *max = value;
        }
    };
    for &DVec3 { x, y, z } in positions {
        if x.is_finite() && y.is_finite() && z.is_finite() {
            widen(&mut min.x, &mut max.x, x);
            widen(&mut min.y, &mut max.y, y);
            widen(&mut min.z, &mut max.z, z);
        } else {
            absent += 1;
        }
    }
    ((absent < positions.len()).then_some(Bounds { min, max }), absent)
}
