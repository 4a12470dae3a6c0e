//! Divides space into cells of about equally many points, by a balanced k-d tree (Bentley, 1975) over a sample.
//!
//! Equal coordinates are told apart by their rows, so that even a heap of coincident points is divided. Nodes are numbered
//! as in a binary heap: the root is 1, and the children of node n are 2n and 2n + 1. The leaves are the cells.

use std::ops::Range;

use glam::DVec3;

use super::placed::SampledPoint;
use octant_data::Bounds;

const ROOT: usize = 1;
const MIN_SAMPLES_IN_A_CELL: usize = 8;

#[derive(Clone, Copy)]
struct Split {
    axis: usize,
    /// The coordinate and the row of the first point of the second child.
    at: (f64, u64),
}

pub struct Partition {
    splits: Vec<Split>,
    /// The longest side of each cell's bulk.
    sides: Vec<f64>,
    /// For each node, the box around its points and their number.
    bounds: Vec<Option<Bounds>>,
    counts: Vec<usize>,
}

pub fn distance_to(bounds: &Bounds, position: DVec3) -> f64 {
    position.distance(position.clamp(bounds.min, bounds.max))
}

/// The extent along each axis, estimated from the middle of the points, so that strays do not count.
fn spread(points: &[SampledPoint]) -> DVec3 {
    let along = |axis: usize| {
        let mut values: Vec<f64> = points.iter().step_by(points.len() / 64 + 1).map(|(at, _)| at[axis]).collect();
        values.sort_by(f64::total_cmp);
        let trimmed = values.len() / 8;
        values.get(trimmed).map_or(0.0, |low| (values[values.len() - 1 - trimmed] - low) * 4.0 / 3.0)
    };
    DVec3::from([0, 1, 2].map(along))
}

impl Partition {
    /// The cells are empty until [`Self::add`] has been called for every point, and then [`Self::finish`].
    pub fn new(mut sample: Vec<SampledPoint>, wanted_cells: usize) -> Self {
        let affordable = 1 << (sample.len() / MIN_SAMPLES_IN_A_CELL).max(1).ilog2();
        let cells = wanted_cells.next_power_of_two().min(affordable);
        let mut partition = Self {
            splits: vec![Split { axis: 0, at: (0.0, 0) }; cells],
            sides: vec![0.0; cells],
            bounds: vec![None; 2 * cells],
            counts: vec![0; 2 * cells],
        };
        partition.divide(ROOT, &mut sample);
        partition
    }

    fn divide(&mut self, node: usize, points: &mut [SampledPoint]) {
        let spread = spread(points);
        if let Some(cell) = self.cell_at(node) {
            self.sides[cell] = spread.max_element();
            return;
        }
        let axis = spread.max_position();
        let middle = points.len() / 2;
        points.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));
        self.splits[node] = Split { axis, at: (points[middle].0[axis], points[middle].1) };
        let (first, second) = points.split_at_mut(middle);
        self.divide(2 * node, first);
        self.divide(2 * node + 1, second);
    }

    pub fn cell_count(&self) -> usize {
        self.sides.len()
    }

    fn cell_at(&self, node: usize) -> Option<usize> {
        node.checked_sub(self.cell_count())
    }

    pub fn cell_of(&self, position: DVec3, row: u64) -> usize {
        let mut node = ROOT;
        while node < self.cell_count() {
            let Split { axis, at } = self.splits[node];
            node = 2 * node + usize::from((position[axis], row) >= at);
        }
        node - self.cell_count()
    }

    pub fn add(&mut self, cell: usize, position: DVec3) {
        let node = self.cell_count() + cell;
        let point = Bounds { min: position, max: position };
        self.bounds[node] = Some(self.bounds[node].map_or(point, |bounds| bounds.union(point)));
        self.counts[node] += 1;
    }

    pub fn finish(&mut self) {
        for node in (ROOT..self.cell_count()).rev() {
            self.bounds[node] = self.bounds[2 * node..][..2].iter().flatten().copied().reduce(Bounds::union);
            self.counts[node] = self.counts[2 * node] + self.counts[2 * node + 1];
        }
    }

    pub fn count_in(&self, cell: usize) -> usize {
        self.counts[self.cell_count() + cell]
    }

    /// The usual distance between neighbouring points of a cell, if they lie on a surface.
    pub fn spacing_in(&self, cell: usize) -> f64 {
        self.sides[cell] / (self.count_in(cell).max(1) as f64).sqrt()
    }

    /// The cells and the box of each largest node for whose count and box `fits` holds, or else of a single cell.
    pub fn tiles(&self, fits: &dyn Fn(usize, Bounds) -> bool) -> Vec<(Range<usize>, Bounds)> {
        let mut tiles = Vec::new();
        let mut stack = vec![ROOT];
        while let Some(node) = stack.pop() {
            let Some(bounds) = self.bounds[node] else { continue };
            if self.cell_at(node).is_some() || fits(self.counts[node], bounds) {
                let width = self.cell_count() >> node.ilog2();
                let first = node * width - self.cell_count();
                tiles.push((first..first + width, bounds));
            } else {
                stack.extend([2 * node + 1, 2 * node]);
            }
        }
        tiles
    }

    /// Visits, in rising order, the cells for which `touches` holds. It must hold for every box around such a cell too.
    pub fn visit_cells(&self, touches: &impl Fn(&Bounds) -> bool, visit: &mut impl FnMut(usize)) {
        self.visit_under(ROOT, touches, visit);
    }

    fn visit_under(&self, node: usize, touches: &impl Fn(&Bounds) -> bool, visit: &mut impl FnMut(usize)) {
        if !self.bounds[node].as_ref().is_some_and(touches) {
            return;
        }
        match self.cell_at(node) {
            Some(cell) => visit(cell),
            None => (0..2).for_each(|child| self.visit_under(2 * node + child, touches, visit)),
        }
    }

    pub fn cells_in(&self, region: Bounds) -> Vec<usize> {
        let mut cells = Vec::new();
        self.visit_cells(&|bounds| bounds.intersection(region).is_some(), &mut |cell| cells.push(cell));
        cells
    }

    /// A distance from `position` within which there surely are `count` points, if there are that many at all.
    pub fn reach_for(&self, position: DVec3, count: usize) -> f64 {
        let gap = |node: &usize| self.bounds[*node].map_or(f64::INFINITY, |bounds| distance_to(&bounds, position));
        let mut node = ROOT;
        while self.cell_at(node).is_none() {
            let full_enough = [2 * node, 2 * node + 1].into_iter().filter(|&child| self.counts[child] >= count);
            let Some(nearer) = full_enough.min_by(|a, b| gap(a).total_cmp(&gap(b))) else { break };
            node = nearer;
        }
        self.bounds[node].map_or(0.0, |bounds| (position - bounds.min).max(bounds.max - position).length())
    }
}
