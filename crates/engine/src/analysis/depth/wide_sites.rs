//! Encodes the wide positions of `far_rows` for the sweep, as `wide.wgsl` reads them.

use std::collections::HashMap;

use glam::{DVec3, IVec3, IVec4};

use super::lattice::MAX_COORDINATE;

const BASE: f64 = 4096.0;
/// The digits of a far position, which hold 160 bits and a sign.
const DIGITS: usize = 14;

/// The digits of the positions that do not fit the lattice.
#[derive(Default)]
pub struct FarDigits {
    digits: Vec<IVec4>,
    known: HashMap<[u64; 3], IVec3>,
}

impl FarDigits {
    /// The position itself if it fits the lattice, and otherwise a reference to its digits. Equal positions give equal
    /// results. The coordinates are whole numbers.
    pub fn encode(&mut self, position: DVec3) -> IVec3 {
        if position.min_element() >= 0.0 && position.max_element() <= MAX_COORDINATE.into() {
            return position.as_ivec3();
        }
        // Adding zero turns -0 into 0.
        *self.known.entry((position + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
            let mut reference = IVec3::new(-1 - self.digits.len() as i32, 0, 0);
            let mut rest = position;
            for place in 0..DIGITS {
                let higher = (rest / BASE).round();
                let digit = (rest - BASE * higher).as_ivec3();
                reference.y |= i32::from(digit != IVec3::ZERO) << place;
                self.digits.push(digit.extend(0));
                rest = higher;
            }
            reference
        })
    }

    /// The entries that end the buffer of sites.
    pub fn entries(&self) -> Vec<IVec4> {
        self.digits.iter().rev().copied().collect()
    }
}
