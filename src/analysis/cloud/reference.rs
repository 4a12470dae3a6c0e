//! What Verify compares with: the file's own coordinates in f64, searched by brute force.

use glam::{DMat3, DVec3};

use crate::analysis::{Evidence, Fact, Verdict};
use crate::data::{Array, Bounds, Points, grouped, room_for, short};
use crate::error::{Error, Result};
use crate::io::Stock;

/// What f32 may move a distance by, as a share of the extent.
pub const ROUNDING: f64 = 5e-7;
/// Distances that a check may take, unless that leaves it fewer than `FEWEST_ROWS`.
const BUDGET: usize = 200_000_000;
const FEWEST_ROWS: usize = 32;
const PIECE: usize = 1 << 20;

/// Rows of a result, and the points that they are about.
pub struct Sample<'a> {
    computed: &'a Points,
    pub among: Vec<DVec3>,
    /// None if they are the same points.
    askers: Option<Vec<DVec3>>,
    /// In the user's units.
    pub rounding: f64,
}

pub fn positions(stock: &Stock) -> Result<Vec<DVec3>> {
    let count = stock.point_count();
    let mut positions = room_for(count)?;
    match stock {
        Stock::Points(pieces) => {
            for first in (0..count).step_by(PIECE) {
                positions.extend(pieces.piece(first..count.min(first + PIECE))?.position);
            }
        }
        _ => positions.extend(stock.whole()?.points().iter().flat_map(|points| &points.position)),
    }
    Ok(positions)
}

pub fn named<'a>(arrays: &'a [Array], name: &str) -> Result<&'a Array> {
    // A whole-numbered array comes after its rounded copy.
    arrays.iter().rfind(|array| array.name == name).ok_or_else(|| Error::other(format!("there is no {name} to verify")))
}

impl<'a> Sample<'a> {
    pub fn new(evidence: &'a Evidence, among: &Stock, askers: Option<&Stock>) -> Result<Self> {
        let computed = evidence.sample.points().ok_or_else(|| Error::other("there are no points to verify"))?;
        let (among, askers) = (positions(among)?, askers.map(positions).transpose()?);
        let bounds = Bounds::around(among.iter().chain(askers.iter().flatten()).copied());
        let rounding = bounds.map_or(0.0, |bounds| ROUNDING * bounds.size().max_element());
        Ok(Self { computed, among, askers, rounding })
    }

    /// Any second input asks the first.
    pub fn among_first(evidence: &'a Evidence) -> Result<Self> {
        Self::new(evidence, &evidence.input, evidence.second.as_ref())
    }

    /// At the sampled rows.
    pub fn array(&self, name: &str) -> Result<&'a Array> {
        named(&self.computed.attributes, name)
    }

    /// Whole.
    pub fn extra(&self, name: &str) -> Result<Vec<u32>> {
        let values = &named(&self.computed.extras, name)?.values;
        Ok((0..values.len()).map(|index| values.number(index) as i32 as u32).collect())
    }

    fn affordable_rows(&self) -> usize {
        (BUDGET / self.among.len().max(1)).max(FEWEST_ROWS)
    }

    /// Each one's place in the sample's arrays, its row and its position.
    pub fn queries(&self) -> impl Iterator<Item = (usize, usize, DVec3)> {
        let (rows, askers) = (self.computed.attributes.first(), self.askers.as_ref().unwrap_or(&self.among));
        let rows = rows.into_iter().flat_map(|rows| (0..rows.len()).map(|item| (item, rows.get(item, 0) as usize)));
        let placed = rows.filter_map(|(item, row)| Some((item, row, *askers.get(row).filter(|at| at.is_finite())?)));
        placed.take(self.affordable_rows())
    }

    /// For a selection: whether each point was kept.
    pub fn kept(&self) -> Result<Vec<bool>> {
        let mut is_kept = vec![false; self.among.len()];
        for row in self.extra("kept")? {
            *is_kept.get_mut(row as usize).ok_or_else(|| Error::other("a point was kept that does not exist"))? = true;
        }
        Ok(is_kept)
    }

    /// Rows from all over a selection's input: as many of the kept as of the others, however rare those are.
    pub fn of_both_fates(&self, is_kept: &[bool]) -> Vec<usize> {
        let spread = |fate: bool| {
            let rows = (0..is_kept.len()).filter(move |&row| is_kept[row] == fate && self.among[row].is_finite());
            rows.clone().step_by(rows.count().div_ceil(self.affordable_rows().min(1024) / 2).max(1))
        };
        spread(true).chain(spread(false)).collect()
    }

    /// The distance and row of each, nearest first.
    pub fn nearest(&self, query: DVec3, k: usize) -> Vec<(f64, usize)> {
        let (mut best, mut bound) = (Vec::<(f64, usize)>::new(), f64::INFINITY);
        for (row, position) in self.among.iter().enumerate() {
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
        [(radius - self.rounding).max(0.0), radius + self.rounding].map(|radius| {
            self.among.iter().filter(|position| position.distance_squared(query) <= radius * radius).count()
        })
    }

    /// The offsets to the `k` nearest, unless rounding could decide which is the last of them.
    pub fn neighbourhood(&self, query: DVec3, k: usize) -> Option<Vec<DVec3>> {
        let nearest = self.nearest(query, k + 1);
        let at = |rank: usize| self.among[nearest[rank].1];
        let is_tied = nearest.len() > k && nearest[k].0 - nearest[k - 1].0 <= 2.0 * self.rounding && at(k) != at(k - 1);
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

#[derive(Default)]
pub struct Audit {
    checked: u64,
    wrong: u64,
    worst: Option<f64>,
}

impl Audit {
    pub fn judged(&mut self, is_right: bool) {
        self.checked += 1;
        self.wrong += u64::from(!is_right);
    }

    pub fn measured(&mut self, error: f64, is_right: bool) {
        self.judged(is_right);
        self.worst = Some(self.worst.unwrap_or(0.0).max(error));
    }

    /// `unit` is that of the errors.
    pub fn verdict(self, unit: &str) -> Verdict {
        let Self { checked, wrong, worst } = self;
        let mut facts = vec![Fact::count("checked", "Points checked", checked), Fact::count("wrong", "Wrong", wrong)];
        facts.extend(worst.map(|worst| Fact::measure("worst_error", "Worst error", worst, unit)));
        let headline = match worst {
            Some(worst) if wrong == 0 => format!("within {} {unit}", short(worst, 2)),
            _ => format!("{} of {} checked are wrong", grouped(wrong), grouped(checked)),
        };
        Verdict { passed: wrong == 0, headline, facts }
    }
}
