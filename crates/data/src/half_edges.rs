//! Half-edge adjacency of a triangle mesh. Corners at the same position are merged, so an STL file needs no welding.
//!
//! Half-edge `3 t + i` runs from corner `i` of triangle `t` to its next corner.

use std::collections::HashMap;

use foldhash::fast::FixedState;
use glam::DVec3;

/// What lies across a half-edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Across {
    /// The edge is on the border.
    Nothing,
    /// The only other half-edge on this edge. It may run in either direction.
    Twin(u32),
    /// More than two triangles share the edge, or the half-edge's own triangle is degenerate.
    Unclear,
}

pub struct HalfEdges {
    pub positions: Vec<DVec3>,
    /// Where several vertices share a position, the triangles refer only to the first.
    pub triangles: Vec<[u32; 3]>,
    pub across: Vec<Across>,
}

impl HalfEdges {
    pub fn new(positions: Vec<DVec3>, triangles: &[[u32; 3]]) -> Self {
        let mut firsts = HashMap::with_capacity_and_hasher(positions.len(), FixedState::default());
        // Adding zero turns -0 into 0.
        let weld = |(at, own): (&DVec3, u32)| *firsts.entry((at + 0.0).to_array().map(f64::to_bits)).or_insert(own);
        let welded: Vec<u32> = positions.iter().zip(0..).map(weld).collect();
        let triangles = triangles.iter().map(|corners| corners.map(|corner| welded[corner as usize])).collect();
        Self::of_welded(positions, triangles)
    }

    /// Like `new`, for triangles that already share a vertex wherever they share a position.
    pub fn of_welded(positions: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Self {
        let is_finite: Vec<bool> = positions.iter().map(|position| position.is_finite()).collect();
        let for_each_edge = |visit: &mut dyn FnMut(usize, u32, u32)| {
            for (corners @ &[a, b, c], first) in triangles.iter().zip((0..).step_by(3)) {
                if a != b && b != c && c != a && corners.iter().all(|corner| is_finite[*corner as usize]) {
                    for (start, end, edge) in [(a, b, first), (b, c, first + 1), (c, a, first + 2)] {
                        visit(start.min(end) as usize, start.max(end), edge);
                    }
                }
            }
        };
        // A counting sort groups the half-edges by their lower vertex. Each entry holds the higher vertex.
        // `ends` holds each group's size, then its start, and once the group is filled, its end.
        let mut ends = vec![0usize; positions.len()];
        for_each_edge(&mut |lower, _, _| ends[lower] += 1);
        let mut total = 0;
        for end in &mut ends {
            let count = *end;
            *end = total;
            total += count;
        }
        let mut entries = vec![(0, 0); total];
        for_each_edge(&mut |lower, higher, edge| {
            entries[ends[lower]] = (higher, edge);
            ends[lower] += 1;
        });

        let mut across = vec![Across::Unclear; 3 * triangles.len()];
        let mut start = 0;
        for end in ends {
            let fan = &mut entries[start..end];
            start = end;
            fan.sort_unstable();
            for same in fan.chunk_by(|one, other| one.0 == other.0) {
                match *same {
                    [(_, edge)] => across[edge as usize] = Across::Nothing,
                    [(_, one), (_, other)] => {
                        across[one as usize] = Across::Twin(other);
                        across[other as usize] = Across::Twin(one);
                    }
                    _ => {}
                }
            }
        }
        Self { positions, triangles, across }
    }

    pub fn ends(&self, edge: u32) -> [u32; 2] {
        [edge, edge + 1].map(|corner| self.triangles[edge as usize / 3][corner as usize % 3])
    }

    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|corner| self.positions[corner as usize])
    }

    /// The triangle's normal, whose length is twice the triangle's area.
    pub fn normal(&self, triangle: usize) -> DVec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a)
    }
}
