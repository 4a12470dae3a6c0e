//! What Verify compares with: the file's own coordinates in f64, searched by brute force.

use glam::{DMat3, DVec3};

use crate::analysis::Evidence;
use crate::analysis::audit::{ROUNDING, Rows, positions};
use crate::error::{Error, Result};
use crate::io::Stock;

/// Distances that a check may take, unless that leaves it fewer than `FEWEST_ROWS`.
const BUDGET: usize = 200_000_000;
const FEWEST_ROWS: usize = 32;

/// Rows of a result, and the points that were searched for them.
pub struct Sample<'a> {
    pub rows: Rows<'a>,
    /// None if they are the rows' own points.
    others: Option<Vec<DVec3>>,
    centres: &'a [DVec3],
}

impl<'a> Sample<'a> {
    pub fn new(evidence: &'a Evidence, among: &Stock, askers: Option<&Stock>) -> Result<Self> {
        let (rows, others) =
            (Rows::of(evidence, askers.unwrap_or(among))?, askers.map(|_| positions(among)).transpose()?);
        Ok(Self { rows, others, centres: &evidence.centres })
    }

    /// What f32 may move a distance by, among the points within `reach` of this one.
    pub fn rounding(&self, point: DVec3, reach: f64) -> f64 {
        self.centres.iter().map(|centre| ROUNDING * ((point - centre).abs().max_element() + reach)).sum()
    }

    pub fn among(&self) -> &[DVec3] {
        self.others.as_ref().unwrap_or(&self.rows.positions)
    }

    /// Any second input asks the first.
    pub fn among_first(evidence: &'a Evidence) -> Result<Self> {
        Self::new(evidence, &evidence.input, evidence.second.as_ref())
    }

    fn affordable_rows(&self) -> usize {
        (BUDGET / self.among().len().max(1)).max(FEWEST_ROWS)
    }

    /// Each one's place in the sample's arrays, its row and its position.
    pub fn queries(&self) -> impl Iterator<Item = (usize, usize, DVec3)> {
        self.rows.placed().take(self.affordable_rows())
    }

    /// For a selection: whether each point was kept.
    pub fn kept(&self) -> Result<Vec<bool>> {
        let mut is_kept = vec![false; self.among().len()];
        for row in self.rows.extra("kept")? {
            *is_kept.get_mut(row as usize).ok_or_else(|| Error::other("a point was kept that does not exist"))? = true;
        }
        Ok(is_kept)
    }

    /// Rows from all over a selection's input: as many of the kept as of the others, however rare those are.
    pub fn of_both_fates(&self, is_kept: &[bool]) -> Vec<usize> {
        let spread = |fate: bool| {
            let rows = (0..is_kept.len()).filter(move |&row| is_kept[row] == fate && self.among()[row].is_finite());
            rows.clone().step_by(rows.count().div_ceil(self.affordable_rows().min(1024) / 2).max(1))
        };
        spread(true).chain(spread(false)).collect()
    }

    /// The distance and row of each, nearest first.
    pub fn nearest(&self, query: DVec3, k: usize) -> Vec<(f64, usize)> {
        let (mut best, mut bound) = (Vec::<(f64, usize)>::new(), f64::INFINITY);
        for (row, position) in self.among().iter().enumerate() {
            let square = position.distance_squared(query);
            if square < bound {
                best.insert(best.partition_point(|(other, _)| *other <= square), (square, row));
                best.truncate(k);
                bound = best.get(k - 1).map_or(bound, |(square, _)| *square);
            }
        }
        best.into_iter().map(|(square, row)| (square.sqrt(), row)).collect()
    }

    /// Those that surely lie within the radius, and those that may, given rounding.
    pub fn counts_within(&self, query: DVec3, radius: f64) -> [usize; 2] {
        let rounding = self.rounding(query, radius);
        [(radius - rounding).max(0.0), radius + rounding].map(|radius| {
            self.among().iter().filter(|position| position.distance_squared(query) <= radius * radius).count()
        })
    }

    /// The offsets to the `k` nearest, unless rounding could decide which is the last of them.
    pub fn neighbourhood(&self, query: DVec3, k: usize) -> Option<Vec<DVec3>> {
        let nearest = self.nearest(query, k + 1);
        let at = |rank: usize| self.among()[nearest[rank].1];
        let is_tied = nearest.len() > k
            && nearest[k].0 - nearest[k - 1].0 <= 2.0 * self.rounding(query, nearest[k].0)
            && at(k) != at(k - 1);
        (!is_tied).then(|| (0..k.min(nearest.len())).map(|rank| at(rank) - query).collect())
    }
}

/// The plane that fits some offsets best.
pub struct Plane {
    pub normal: DVec3,
    pub curvature: f64,
    /// How many radians the normal may turn, for each reach that the points move.
    pub sensitivity: f64,
}

impl Plane {
    pub fn through(offsets: &[DVec3]) -> Self {
        let mean = offsets.iter().sum::<DVec3>() / offsets.len() as f64;
        let outer = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
        let trace = |matrix: DMat3| matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z;
        let spread: DMat3 = offsets.iter().map(|offset| outer(offset - mean)).sum();
        let spread = spread / trace(spread);
        // Squaring again and again leaves only the direction that a matrix stretches most.
        let dominant = |matrix: DMat3| {
            let power = (0..48).fold(matrix, |power, _| power * power / trace(power * power));
            let columns = [power.x_axis, power.y_axis, power.z_axis];
            columns.into_iter().fold(DVec3::ZERO, |a, b| if a.length() > b.length() { a } else { b }).normalize()
        };
        let (normal, main) = (dominant(DMat3::IDENTITY - spread), dominant(spread));
        let [least, greatest] = [normal, main].map(|axis| axis.dot(spread * axis));
        Self { normal, curvature: least, sensitivity: 4.0 / (1.0 - greatest - 2.0 * least).abs() }
    }
}
