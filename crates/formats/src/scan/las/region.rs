//! A convex region of space, as the intersection of slabs. A slab lies between two parallel planes.

use std::hash::{Hash, Hasher};

use glam::DVec3;
use serde::{Deserialize, Serialize};

use octant_data::Bounds;
use octant_data::error::{Result, refuse};

/// Each slab is a normal, and the minimum and maximum dot product with that normal. With no slabs, the region is all of
/// space.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Region(pub Vec<(DVec3, [f64; 2])>);

impl Region {
    /// A box from its two corners, each of two or of three numbers.
    pub(super) fn of_corners(numbers: &[f64]) -> Result<Self> {
        if ![0, 4, 6].contains(&numbers.len()) {
            refuse!("expected 4 numbers (xmin, ymin, xmax, ymax) or 6 with z, found {}", numbers.len());
        }
        let (low, high) = numbers.split_at(numbers.len() / 2);
        if let Some(axis) = (0..low.len()).find(|&axis| low[axis] > high[axis]) {
            refuse!("its minimum {} is {}, above the maximum, {}", ["x", "y", "z"][axis], low[axis], high[axis]);
        }
        Ok(Self((0..low.len()).map(|axis| (DVec3::AXES[axis], [low[axis], high[axis]])).collect()))
    }

    pub fn is_everywhere(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn intersection(&self, other: &Self) -> Self {
        Self([&self.0[..], &other.0].concat())
    }

    /// A point on a face is inside. A decimal that is typed for a face, and the same decimal in a file, may differ in
    /// their last bits.
    pub(super) fn contains(&self, point: DVec3) -> bool {
        self.0.iter().all(|(normal, [low, high])| {
            let rounding = 8.0 * f64::EPSILON * normal.abs().dot(point.abs());
            (low - rounding..=high + rounding).contains(&normal.dot(point))
        })
    }

    pub fn encloses(&self, bounds: Bounds) -> bool {
        bounds.corners().into_iter().all(|corner| self.contains(corner))
    }

    /// False only if the box surely lies outside.
    pub(super) fn may_touch(&self, bounds: Bounds) -> bool {
        self.0.iter().all(|(normal, [low, high])| {
            let middle = normal.dot(bounds.centre());
            let reach = normal.abs().dot(bounds.size()) / 2.0;
            middle + reach >= *low && middle - reach <= *high
        })
    }

    /// An estimate of the fraction of a box that lies inside.
    pub(super) fn share_of(&self, bounds: Bounds) -> f64 {
        let share = |(normal, [low, high]): &(DVec3, [f64; 2])| {
            let middle = normal.dot(bounds.centre());
            let reach = normal.abs().dot(bounds.size()) / 2.0;
            let overlap = high.min(middle + reach) - low.max(middle - reach);
            if reach > 0.0 { overlap.max(0.0) / (2.0 * reach) } else { 1.0 }
        };
        self.0.iter().map(share).product()
    }

    fn bits(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flat_map(|(normal, limits)| normal.to_array().into_iter().chain(*limits)).map(f64::to_bits)
    }
}

impl PartialEq for Region {
    fn eq(&self, other: &Self) -> bool {
        self.bits().eq(other.bits())
    }
}

impl Eq for Region {}

impl Hash for Region {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().for_each(|bits| state.write_u64(bits));
    }
}
