//! Keeps the pieces of a scan that its survey decoded, so that packing them does not decode them again.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use glam::DVec3;

use octant_data::error::Result;
use octant_data::{Points, with_numbers};
use octant_formats::Pieces;

/// Smaller reads serve picking and filters, and are not kept.
const MIN_KEPT_POINTS: usize = (1 << 16) + 1;

#[derive(Default)]
pub struct KeptPieces {
    free_bytes: Cell<usize>,
    pieces: RefCell<Vec<(Range<usize>, Rc<Points>)>>,
}

impl KeptPieces {
    pub fn with_room(bytes: usize) -> Self {
        Self { free_bytes: Cell::new(bytes), pieces: RefCell::default() }
    }

    /// A run of points that includes `wanted`, and the row of its first point. It is exactly `wanted`, unless that
    /// is a part of a piece that is kept.
    pub(super) fn read(&self, scan: &Pieces, wanted: Range<usize>) -> Result<(Rc<Points>, usize)> {
        let holds = |rows: &Range<usize>| rows.start <= wanted.start && wanted.end <= rows.end;
        if let Some((rows, points)) = self.pieces.borrow().iter().find(|(rows, _)| holds(rows)) {
            return Ok((points.clone(), rows.start));
        }
        let points = Rc::new(scan.piece(wanted.clone())?);
        let bytes = bytes_of(&points);
        if wanted.len() >= MIN_KEPT_POINTS && bytes <= self.free_bytes.get() {
            self.free_bytes.update(|free| free - bytes);
            self.pieces.borrow_mut().push((wanted.clone(), points.clone()));
        }
        Ok((points, wanted.start))
    }
}

fn bytes_of(points: &Points) -> usize {
    let arrays = points.attributes.iter();
    let of_arrays = arrays.map(|array| with_numbers!(&array.values, all => size_of_val(&all[..]), _ => 0));
    points.position.len() * size_of::<DVec3>() + of_arrays.sum::<usize>()
}
