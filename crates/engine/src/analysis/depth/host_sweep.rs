//! Half-space depth among far rows on the host, for a software GPU that cannot finish the wide sweep's loops.
//!
//! It is the same angular sweep (Rousseeuw and Ruts, 1996), on the host. Each orientation is found in f64, and again
//! in 512-bit integers if rounding leaves its sign in doubt (Shewchuk, 1997).

use std::cmp::Ordering;

use bnum::cast::As;
use glam::{DVec3, Vec3Swizzles};

use super::budget::TimeBudget;
use octant_data::error::Result;

type Wide = bnum::BInt<8>;

/// The computation yields to the page's event loop after sorting this many spokes (offsets from a query to a row).
const SPOKES_PER_SLICE: f64 = 3e5;
/// A bound on the rounding error of a determinant, relative to the sum of its terms' magnitudes.
const ERROR_BOUND: f64 = 2e-15;

/// The depth of each query. All coordinates are whole numbers.
pub async fn depths(budget: &TimeBudget<'_>, rows: &[DVec3], queries: &[DVec3], is_3d: bool) -> Result<Vec<u32>> {
    let budget = budget.restarted(queries.len() as f64);
    let spokes_per_query = (rows.len().max(1) as f64).powi(if is_3d { 2 } else { 1 });
    let mut depths = Vec::with_capacity(queries.len());
    for slice in queries.chunks((SPOKES_PER_SLICE / spokes_per_query).ceil() as usize) {
        budget.report()?;
        depths.extend(slice.iter().map(|query| depth(rows, *query, is_3d) as u32));
        budget.gpu.finish().await?;
        budget.advance(slice.len() as f64)?;
    }
    Ok(depths)
}

/// The difference of two positions. Both positions are kept, because f64 may round their difference.
#[derive(Clone, Copy)]
struct Offset {
    from: DVec3,
    to: DVec3,
}

impl Offset {
    fn along(axis: DVec3) -> Self {
        Self { from: DVec3::ZERO, to: axis }
    }

    fn rounded(&self) -> DVec3 {
        self.to - self.from
    }

    fn exact(&self) -> [Wide; 3] {
        [0, 1, 2].map(|axis| self.to[axis].as_::<Wide>() - self.from[axis].as_::<Wide>())
    }
}

/// The sign of the determinant of three offsets.
fn orientation(offsets: [&Offset; 3]) -> Ordering {
    let [a, b, c] = offsets.map(Offset::rounded);
    let determinant = a.cross(b).dot(c);
    let magnitude = ((a.yzx() * b.zxy()).abs() + (a.zxy() * b.yzx()).abs()).dot(c.abs());
    if magnitude == 0.0 {
        return Ordering::Equal;
    } else if determinant.abs() > ERROR_BOUND * magnitude {
        return determinant.total_cmp(&0.0);
    }
    let [a, b, c] = offsets.map(Offset::exact);
    let term = |x: usize, y: usize, z: usize| c[x] * (a[y] * b[z] - a[z] * b[y]);
    (term(0, 1, 2) + term(1, 2, 0) + term(2, 0, 1)).cmp(&Wide::ZERO)
}

fn depth(rows: &[DVec3], query: DVec3, is_3d: bool) -> usize {
    let offsets: Vec<Offset> = rows.iter().filter(|row| **row != query).map(|&to| Offset { from: query, to }).collect();
    let upwards = [Offset::along(DVec3::Z)];
    let axes = if is_3d { &offsets[..] } else { &upwards };
    rows.len() - offsets.len() + axes.iter().map(|axis| min_about(axis, &offsets)).min().unwrap_or(0)
}

/// The fewest rows on one side of a plane that turns about the axis, tilted so that it holds no row.
fn min_about(axis: &Offset, offsets: &[Offset]) -> usize {
    let basis = DVec3::AXES.map(Offset::along);
    let longest = axis.rounded().abs().max_position();
    // A spoke is an offset off the axis, with whether it must be flipped to lie in the first half turn.
    let mut spokes = Vec::with_capacity(offsets.len());
    let mut on_axis = [0; 2];
    for offset in offsets {
        match basis.iter().map(|unit| orientation([axis, offset, unit])).find(|sign| sign.is_ne()) {
            Some(sign) => spokes.push((offset, sign.is_lt())),
            None => on_axis[usize::from(offset.rounded()[longest] > 0.0)] += 1,
        }
    }
    let order = |one: &(&Offset, bool), other: &(&Offset, bool)| {
        let turn = orientation([axis, one.0, other.0]);
        if one.1 == other.1 { turn.reverse() } else { turn }
    };
    spokes.sort_unstable_by(order);
    let mut ahead = spokes.iter().filter(|(_, is_flipped)| !is_flipped).count();
    let mut min = spokes.len();
    for line in spokes.chunk_by(|one, other| order(one, other).is_eq()) {
        let flipped = line.iter().filter(|(_, is_flipped)| *is_flipped).count();
        ahead = ahead + flipped - (line.len() - flipped);
        min = min.min(ahead).min(spokes.len() - ahead);
    }
    min + on_axis[0].min(on_axis[1])
}
