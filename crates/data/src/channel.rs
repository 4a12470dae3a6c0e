//! Channels: a field's arrays in the form in which they are traced and coloured, with one scalar or one vector at every
//! point.

use glam::{DVec3, UVec3};
use serde::{Deserialize, Serialize};

use super::cells::change_to_border;
use super::ghosts::Hidden;
use super::random::sample_indices;
use super::{Array, Field, Grid, Site, Values, power_of_two_near};

/// A channel's description and statistics, without its values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    pub name: String,
    pub is_vector: bool,
    pub from_cells: bool,
    /// The range of the scalar, or of the vector's length, over the points that have a value.
    pub range: [f64; 2],
    /// The largest magnitude among the values that `range` was narrowed to exclude.
    pub outlying: f64,
    /// How many points have no finite value.
    pub blank: u64,
    /// Whether some cells of the channel's grid are hidden, whatever values their corners have.
    pub hides_cells: bool,
    pub character: FlowStatistics,
    /// Set for non-negative integers that are shown in discrete steps. Holds the name of each step, if steps have
    /// names.
    pub steps: Option<Vec<String>>,
}

/// Statistics of where a vector field's flow is fast, estimated from a sample of its points. They only set defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FlowStatistics {
    pub median_speed: f64,
    /// The 99.5th percentile, which a singular point does not move.
    pub high_speed: f64,
    /// The mean position of the fast flow, and its deviation along each axis.
    pub centre: DVec3,
    pub spread: DVec3,
    /// The mean size of each component in the fast flow.
    pub drift: DVec3,
}

impl Channel {
    /// Narrows the range that colours and levels use, for a channel in which a few values dwarf the rest.
    pub fn narrow(&mut self, range: [f64; 2]) {
        self.outlying = self.max_magnitude();
        self.range = range;
    }

    fn max_magnitude(&self) -> f64 {
        self.range[0].abs().max(self.range[1].abs()).max(self.outlying)
    }

    /// The divisor of the channel's values on the GPU. Kernels rely on no value being much larger than the divisor.
    pub fn scale(&self) -> f64 {
        if self.steps.is_some() { 1.0 } else { power_of_two_near(self.max_magnitude()) }
    }

    /// Describes scalars that an analysis computed.
    pub fn computed(name: &str, range: [f64; 2]) -> Self {
        Self {
            name: name.into(),
            is_vector: false,
            from_cells: false,
            range,
            outlying: 0.0,
            blank: 0,
            hides_cells: false,
            character: FlowStatistics::default(),
            steps: None,
        }
    }
}

impl FlowStatistics {
    /// Each sample is an offset from the grid's origin and the vector at that offset.
    pub fn of(grid: &Grid, mut samples: Vec<(DVec3, DVec3)>) -> FlowStatistics {
        samples.retain(|(_, vector)| vector.length().is_finite());
        let speeds: Vec<f64> = samples.iter().map(|(_, vector)| vector.length()).collect();
        let Some(max_speed) = speeds.iter().copied().reduce(f64::max) else {
            return FlowStatistics { centre: grid.bounds().centre(), ..FlowStatistics::default() };
        };
        let mut ranked = speeds.clone();
        let mut percentile =
            |fraction: f64| *ranked.select_nth_unstable_by((fraction * speeds.len() as f64) as usize, f64::total_cmp).1;
        let median_speed = percentile(0.5);
        let high_speed = Some(percentile(0.995)).filter(|&speed| speed > 0.0).unwrap_or(max_speed);
        let weights: Vec<f64> = speeds.iter().map(|speed| FlowStatistics::weight(*speed, high_speed)).collect();
        let total: f64 = weights.iter().sum();
        let mean = |of: &dyn Fn(DVec3, DVec3) -> DVec3| {
            let weighted =
                samples.iter().zip(&weights).map(|((offset, vector), weight)| of(*offset, *vector) * *weight);
            weighted.sum::<DVec3>() / total
        };
        let bounds = grid.bounds();
        let centre = mean(&|offset, _| offset);
        let grain = power_of_two_near(grid.shortest_edge()) / 1024.0;
        FlowStatistics {
            median_speed,
            high_speed,
            // Rounded, so that the middle of a symmetric field is not 1e-14.
            centre: (((grid.origin + centre) / grain).round() * grain + 0.0).clamp(bounds.min, bounds.max),
            spread: mean(&|offset, _| (offset - centre) * (offset - centre)).map(f64::sqrt),
            drift: mean(&|_, vector| vector.abs()),
        }
    }

    /// Whether most of the field is far slower than its fast flow, as around a vessel.
    pub fn is_mostly_still(&self) -> bool {
        self.median_speed < 0.05 * self.high_speed
    }

    /// The weight, from 0 to 1, with which a point of this speed counts as fast flow.
    pub fn weight(speed: f64, high_speed: f64) -> f64 {
        if high_speed > 0.0 { (speed / high_speed).min(1.0).powi(3) } else { 1.0 }
    }
}

/// Reads one channel out of a field.
pub struct ChannelSource<'a> {
    pub name: String,
    pub grid: &'a Grid,
    site: Site,
    store: ChannelValues<'a>,
    hidden: Hidden<'a>,
    components: std::ops::Range<usize>,
}

enum ChannelValues<'a> {
    InMemory(&'a Array),
    /// A function that returns the value at a point. A scalar is in x.
    Fetched(Box<dyn Fn(usize) -> DVec3 + 'a>),
}

impl Field {
    /// The default vectors come first. An array of more than three components gives a scalar for each.
    pub fn channels(&self) -> Vec<ChannelSource<'_>> {
        let default = self.default_vectors();
        let others = self.arrays().filter(|(_, array)| !default.is_some_and(|(_, first)| std::ptr::eq(first, *array)));
        let hidden = Hidden::of(&self.point_arrays, &self.cell_arrays);
        let mut channels: Vec<ChannelSource> = Vec::new();
        for (site, array) in default.into_iter().chain(others).filter(|(_, array)| !array.values.is_text()) {
            let width = if array.components > 3 { 1 } else { array.components };
            for first in (0..array.components).step_by(width) {
                let mut name =
                    if array.components > 3 { format!("{} {first}", array.name) } else { array.name.clone() };
                while channels.iter().any(|channel| channel.name == name) {
                    name += if site == Site::Cell { " (cells)" } else { " (points)" };
                }
                let store = ChannelValues::InMemory(array);
                let components = first..first + width;
                channels.push(ChannelSource { name, grid: &self.grid, site, store, hidden, components });
            }
        }
        channels
    }
}

impl<'a> ChannelSource<'a> {
    /// A channel of up to three components whose values are not held, but fetched point by point.
    pub fn fetched(name: String, grid: &'a Grid, components: usize, fetch: impl Fn(usize) -> DVec3 + 'a) -> Self {
        let store = ChannelValues::Fetched(Box::new(fetch));
        Self { name, grid, site: Site::Point, store, hidden: Hidden::default(), components: 0..components }
    }

    pub fn is_vector(&self) -> bool {
        self.components.len() > 1
    }

    /// Whether the cell whose lowest corner is `corner` is hidden.
    pub fn is_cell_hidden(&self, corner: UVec3) -> bool {
        self.hidden.has_grid_cell(self.grid, corner)
    }

    /// Returns the value at a point. A scalar is in x. Cell data is averaged over the visible cells that share the
    /// point, and is extrapolated to the border where it is smooth.
    pub fn at(&self, point: usize) -> DVec3 {
        if !self.hidden.is_empty() && self.hidden.blanks(self.grid, point) {
            return DVec3::NAN;
        }
        if self.site == Site::Point {
            return self.stored(point);
        }
        let at = self.grid.coordinates(point);
        let cells = self.grid.cell_dims();
        let low = at.saturating_sub(UVec3::ONE);
        let high = at.min(cells - 1);
        let mean = self.mean_of_cells(low, high);
        let is_label = matches!(self.store, ChannelValues::InMemory(array) if !matches!(array.values, Values::F32(_) | Values::F64(_)));
        let mut value = mean;
        for axis in (0..3).filter(|&axis| low[axis] == high[axis] && cells[axis] >= 3 && !is_label) {
            let layer = |depth: u32| {
                let [mut low, mut high] = [low, high];
                low[axis] = if low[axis] == 0 { depth } else { low[axis] - depth };
                high[axis] = low[axis];
                self.mean_of_cells(low, high)
            };
            let [second, third] = [1, 2].map(layer);
            value += DVec3::from([0, 1, 2].map(|part| change_to_border([mean[part], second[part], third[part]])));
        }
        value
    }

    /// The mean of the visible cells from `low` to `high`, inclusive.
    fn mean_of_cells(&self, low: UVec3, high: UVec3) -> DVec3 {
        let cells = self.grid.cell_dims();
        let mut sum = DVec3::ZERO;
        let mut count = 0.0;
        for k in low.z..=high.z {
            for j in low.y..=high.y {
                for i in low.x..=high.x {
                    let cell = ((k * cells.y + j) * cells.x + i) as usize;
                    if !self.hidden.has_cell(cell) {
                        sum += self.stored(cell);
                        count += 1.0;
                    }
                }
            }
        }
        sum / count
    }

    fn stored(&self, item: usize) -> DVec3 {
        let array = match &self.store {
            ChannelValues::InMemory(array) => array,
            ChannelValues::Fetched(fetch) => return fetch(item),
        };
        let mut value = DVec3::ZERO;
        for (axis, component) in self.components.clone().enumerate() {
            value[axis] = array.get(item, component);
        }
        value
    }

    /// Computes the channel's statistics in one pass. The points are visited in order, because they may come from a
    /// file.
    pub fn describe(&self) -> Channel {
        let mut range = [f64::INFINITY, f64::NEG_INFINITY];
        let mut blank = 0;
        let picks = if self.is_vector() { self.picks() } else { Vec::new() };
        let mut samples = Vec::new();
        for point in 0..self.grid.point_count() {
            let value = self.at(point);
            while picks.get(samples.len()) == Some(&point) {
                samples.push((self.grid.axes * self.grid.coordinates(point).as_dvec3(), value));
            }
            match if self.is_vector() { value.length() } else { value.x } {
                size if size.is_finite() => range = [range[0].min(size), range[1].max(size)],
                _ => blank += 1,
            }
        }
        Channel {
            outlying: 0.0,
            name: self.name.clone(),
            is_vector: self.is_vector(),
            from_cells: self.site == Site::Cell,
            range: if range[0] <= range[1] { range } else { [0.0; 2] },
            blank,
            hides_cells: self.hidden.has_cells(),
            steps: None,
            character: if self.is_vector() {
                FlowStatistics::of(self.grid, samples)
            } else {
                FlowStatistics::default()
            },
        }
    }

    /// The indices of the points from which the flow statistics are estimated, in ascending order.
    fn picks(&self) -> Vec<usize> {
        const SAMPLES: usize = 1 << 18;
        let mut picks: Vec<usize> = sample_indices(self.grid.point_count(), SAMPLES).collect();
        picks.sort_unstable();
        picks
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Bounds, sampled};

    #[test]
    fn cell_data_keeps_a_linear_field_up_to_the_border_and_a_jump_within_its_values() {
        let mut field = sampled(Bounds { min: DVec3::ZERO, max: DVec3::splat(4.0) }, [5; 3], |_| DVec3::X).unwrap();
        let linear = |p: DVec3| 2.0 * p.x - 3.0 * p.y + 0.5 * p.z + 7.0;
        let centres = (0..64).map(|cell| crate::field::coordinates(UVec3::splat(4), cell).as_dvec3() + 0.5);
        let jump = centres.clone().map(|centre| f64::from(centre.x > 1.0));
        field.cell_arrays = vec![
            Array::new("linear", 1, Values::F64(centres.map(linear).collect())),
            Array::new("jump", 1, Values::F64(jump.collect())),
        ];
        let channels = field.channels();
        for point in 0..125 {
            assert!((channels[1].at(point).x - linear(field.grid.coordinates(point).as_dvec3())).abs() < 1e-12);
            assert!((0.0..=1.0).contains(&channels[2].at(point).x));
        }
    }
}
