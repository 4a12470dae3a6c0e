//! Draw calls, and their division into pieces of bounded cost.

use std::ops::Range;

use glam::UVec2;

use super::entry::Entry;
use super::{Bindings, DrawMode};

/// The limit on draw calls in one pass, so that the pass's uniforms fit in one submission.
const PIECES_PER_PASS: usize = 96;

/// One draw call. Vertices are pulled from storage buffers, so there are no vertex buffers.
pub struct Drawing {
    pub stages: [&'static Entry; 2],
    pub bindings: Bindings,
    pub vertices: u32,
    pub mode: DrawMode,
    pub cost: DrawCost,
}

/// Where a draw call spends its time. The unit is the cost of one vertex of an ordinary mesh.
#[derive(Clone, Copy)]
pub enum DrawCost {
    /// The call is divided into ranges of triangles.
    PerVertex(u32),
    /// The call may cover the canvas with a long fragment shader, and is divided into bands of rows.
    PerPixel(u32),
}

/// A part of a draw call.
pub struct Piece<'a> {
    pub drawing: &'a Drawing,
    pub vertices: Range<u32>,
    pub rows: Range<u32>,
}

/// The draw calls that have not been recorded yet.
pub struct Backlog<'a> {
    drawings: &'a [Drawing],
    /// The triangles or rows of the first call that have been taken already.
    taken: u32,
    canvas_size: UVec2,
}

impl<'a> Backlog<'a> {
    pub fn new(drawings: &'a [Drawing], canvas_size: UVec2) -> Self {
        Self { drawings, taken: 0, canvas_size }
    }

    pub fn is_empty(&self) -> bool {
        self.drawings.is_empty()
    }

    /// Takes the pieces of the next pass, and returns them with their cost. The cost exceeds `budget` by less than one
    /// triangle or row.
    pub fn take(&mut self, budget: u64) -> (Vec<Piece<'a>>, u64) {
        let mut pieces = Vec::new();
        let mut spent = 0;
        while let [drawing, later @ ..] = self.drawings
            && spent < budget
            && pieces.len() < PIECES_PER_PASS
        {
            let (count, cost_of_each) = match drawing.cost {
                DrawCost::PerVertex(cost) => (drawing.vertices.div_ceil(3), 3 * u64::from(cost)),
                DrawCost::PerPixel(cost) => (self.canvas_size.y, u64::from(self.canvas_size.x) * u64::from(cost)),
            };
            let first = self.taken;
            let fitting = (budget - spent).div_ceil(cost_of_each.max(1));
            let end = u64::from(count).min(u64::from(first) + fitting) as u32;
            spent += u64::from(end - first) * cost_of_each;
            let whole = Piece { drawing, vertices: 0..drawing.vertices, rows: 0..self.canvas_size.y };
            let piece = match drawing.cost {
                DrawCost::PerVertex(_) => Piece { vertices: 3 * first..drawing.vertices.min(3 * end), ..whole },
                DrawCost::PerPixel(_) => Piece { rows: first..end, ..whole },
            };
            if !piece.vertices.is_empty() {
                pieces.push(piece);
            }
            if end == count {
                self.drawings = later;
                self.taken = 0;
            } else {
                self.taken = end;
            }
        }
        (pieces, spent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shaders::render::boundary::{PLACE, SHADE};

    #[test]
    fn calls_are_divided_at_whole_triangles_and_rows_within_the_budget() {
        let drawing = |vertices, cost| Drawing {
            stages: [&PLACE, &SHADE],
            bindings: Bindings::default(),
            vertices,
            mode: DrawMode::Triangles,
            cost,
        };
        let drawings = [
            drawing(100, DrawCost::PerVertex(2)),
            drawing(0, DrawCost::PerVertex(1)),
            drawing(36, DrawCost::PerPixel(5)),
        ];
        let mut backlog = Backlog::new(&drawings, UVec2::new(4, 10));
        let mut take = |budget| {
            let (pieces, cost) = backlog.take(budget);
            (pieces.into_iter().map(|piece| (piece.vertices, piece.rows)).collect::<Vec<_>>(), cost)
        };
        assert_eq!(take(130), (vec![(0..66, 0..10)], 132));
        assert_eq!(take(130), (vec![(66..100, 0..10), (0..36, 0..3)], 132));
        assert_eq!(take(1000), (vec![(0..36, 3..10)], 140));
        assert!(backlog.is_empty());
    }
}
