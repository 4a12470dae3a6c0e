//! The precision of a source's numbers, and a type that holds any such number without rounding.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use octant_data::Values;

/// If a quantity spans up to this many steps, f32 can tell each step from the half steps beside it.
const MAX_STEPS: f64 = (1 << 22) as f64;
/// Scans are saved to a tenth of a millimetre at the finest, or else as plain floats.
const MAX_STEPS_PER_UNIT: f64 = 1e4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Precision {
    /// Every value is a multiple of the reciprocal of this power of ten, and the GPU tells all such multiples apart.
    Steps(f64),
    /// The values were rounded to f32 when they were saved.
    Single,
    /// The values are decimals that arithmetic in f64 may have left slightly off, as LAS heights are.
    Decimal,
    /// Different values may be the same on the GPU.
    Double,
}

/// An exact representation of any f64 or any 64-bit integer. The derived order is the numeric order.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Pod, Zeroable)]
#[repr(C)]
pub struct ExactValue {
    pub nearest: f64,
    /// The part of an integer above 2^53 that `nearest` cannot hold.
    remainder: f64,
}

impl From<f64> for ExactValue {
    fn from(nearest: f64) -> Self {
        Self { nearest, remainder: 0.0 }
    }
}

impl ExactValue {
    pub fn of_integer(integer: i128) -> Self {
        let nearest = integer as f64;
        Self { nearest, remainder: (integer - nearest as i128) as f64 }
    }

    pub(super) fn at(values: &Values, index: usize) -> Self {
        values.long_integer(index).map_or_else(|| values.number(index).into(), Self::of_integer)
    }
}

/// Finds the precision of heights, which have no type of their own: LAS gives decimals, and PLY often f32.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct HeightDigits {
    steps_per_unit: f64,
    is_single: bool,
}

impl HeightDigits {
    pub const NEW: Self = Self { steps_per_unit: 1.0, is_single: true };

    pub fn add(&mut self, height: f64) {
        self.is_single &= f64::from(height as f32) == height;
        while self.steps_per_unit <= MAX_STEPS_PER_UNIT {
            let steps = height * self.steps_per_unit;
            let nearest = (steps + 0.5_f64.copysign(steps)) as i64;
            if (steps - nearest as f64).abs() <= 1e-8 {
                break;
            }
            self.steps_per_unit *= 10.0;
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.steps_per_unit = self.steps_per_unit.max(other.steps_per_unit);
        self.is_single &= other.is_single;
    }

    /// The precision of the heights seen so far. `size` is the largest magnitude that the GPU holds, in the user's
    /// units.
    pub fn precision(self, size: f64) -> Precision {
        // Heights that are all far smaller than one step only seem to be multiples of the step.
        let is_stepped = self.steps_per_unit <= MAX_STEPS_PER_UNIT && size * self.steps_per_unit >= 0.5;
        match Precision::of(is_stepped.then_some(self.steps_per_unit), self.is_single, size) {
            Precision::Double => Precision::Decimal,
            precision => precision,
        }
    }
}

impl Precision {
    pub(super) fn of(steps_per_unit: Option<f64>, is_single: bool, size: f64) -> Self {
        match steps_per_unit {
            Some(steps_per_unit) if size * steps_per_unit <= MAX_STEPS => Precision::Steps(steps_per_unit),
            _ if is_single => Precision::Single,
            _ => Precision::Double,
        }
    }
}
