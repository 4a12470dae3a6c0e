//! Counts and bounds point records as they are written, for the header of their file.

use glam::{DVec3, IVec3};

use super::layout::FIRST_MODERN_FORMAT;
use crate::scan::records::number_at;
use octant_data::{Bounds, Lattice};

/// Where the GPS time lies in point formats 6 to 10.
const MODERN_TIME_AT: usize = 22;

pub struct RecordTally {
    /// The number of all points, then the number of points with each return number from 1 to 15.
    pub counts: [u64; 16],
    min: IVec3,
    max: IVec3,
    earliest: f64,
    latest: f64,
}

impl RecordTally {
    pub const EMPTY: Self =
        Self { counts: [0; 16], min: IVec3::MAX, max: IVec3::MIN, earliest: f64::NAN, latest: f64::NAN };

    pub fn add(&mut self, records: &[u8], format: u8, record_length: usize) {
        let is_modern = format >= FIRST_MODERN_FORMAT;
        let return_mask = if is_modern { 0x0f } else { 0x07 };
        let count = self.counts[0] + (records.len() / record_length) as u64;
        for record in records.chunks_exact(record_length) {
            let steps = number_at::<IVec3>(record, 0);
            self.min = self.min.min(steps);
            self.max = self.max.max(steps);
            self.counts[usize::from(record[14] & return_mask)] += 1;
            if is_modern {
                let time = number_at::<f64>(record, MODERN_TIME_AT);
                self.earliest = self.earliest.min(time);
                self.latest = self.latest.max(time);
            }
        }
        self.counts[0] = count;
    }

    pub fn bounds(&self, lattice: &Lattice) -> Bounds {
        let corners = [self.min, self.max].map(|steps| steps.as_dvec3() * lattice.scale + lattice.offset);
        let bounds = Bounds::around(corners).filter(|_| self.counts[0] > 0);
        bounds.unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO })
    }

    /// The earliest and the latest GPS time, in point formats 6 to 10.
    pub fn times(&self) -> [f64; 2] {
        [self.earliest, self.latest].map(|time| if time.is_nan() { 0.0 } else { time })
    }
}
