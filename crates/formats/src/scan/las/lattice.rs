//! Chooses the scale and offset with which LAS stores coordinates as 32-bit integers.

use std::borrow::Cow;

use glam::DVec3;

use octant_data::error::{Result, refuse};
use octant_data::{Bounds, Lattice, Points, short};

/// Steps of the lattice as powers of ten: 0.1 mm in metres, and about that in degrees.
const COARSEST_STEP: i32 = -4;
const COARSEST_STEP_IN_DEGREES: i32 = -9;
const FINEST_STEP: i32 = -30;
/// How many powers of ten coarser than wanted a step may always be: 1 cm, which is usual in LAS.
const TOLERATED_POWERS: i32 = 2;
/// A still coarser step is accepted for data that is itself huge: up to this fraction of its densest quarter's span.
const MAX_RELATIVE_STEP: f64 = 1e-6;
/// Codes for no data, such as 1e20 and -3.4e38, are at least this large.
const SMALLEST_NO_DATA: f64 = 1e15;
/// More different huge values than this are measurements, not codes.
const MAX_NO_DATA_CODES: usize = 8;

/// Takes the position away from points that have a no-data code as a coordinate, which no lattice could span.
pub fn without_no_data(points: &Points, bounds: Bounds) -> Cow<'_, Points> {
    let is_ordinary = |point: &DVec3| point.abs().cmplt(DVec3::splat(SMALLEST_NO_DATA)).all();
    if is_ordinary(&bounds.min) && is_ordinary(&bounds.max) || !points.position.iter().any(is_ordinary) {
        return Cow::Borrowed(points);
    }
    let mut codes = Vec::new();
    for value in points.position.iter().filter(|point| point.is_finite()).flat_map(DVec3::to_array) {
        if value.abs() >= SMALLEST_NO_DATA && !codes.contains(&value) {
            codes.push(value);
        }
        if codes.len() > MAX_NO_DATA_CODES {
            return Cow::Borrowed(points);
        }
    }
    let mut placed = points.clone();
    placed.position.iter_mut().filter(|point| !is_ordinary(point)).for_each(|point| *point = DVec3::NAN);
    Cow::Owned(placed)
}

/// The shortest interval along an axis that holds a quarter of a sample of the points. Strays do not widen it.
fn densest_quarter(points: &Points, axis: usize) -> f64 {
    const SAMPLE_POINTS: usize = 4096;
    let sample = points.position.iter().step_by(points.position.len() / SAMPLE_POINTS + 1);
    let mut values: Vec<f64> = sample.filter(|point| point.is_finite()).map(|point| point[axis]).collect();
    values.sort_by(f64::total_cmp);
    let quarter = (values.len() / 4).max(1);
    values.windows(quarter + 1).map(|window| window[quarter] - window[0]).reduce(f64::min).unwrap_or(0.0)
}

pub fn steps(lattice: &Lattice, point: DVec3) -> DVec3 {
    (point - lattice.offset) / lattice.scale
}

/// Whether every point lies on the lattice, within the reach of 32 bits.
pub fn holds(lattice: &Lattice, positions: &[DVec3]) -> bool {
    positions.iter().filter(|point| point.is_finite()).map(|&point| steps(lattice, point)).all(|steps| {
        let whole = steps.round();
        whole.as_ivec3().as_dvec3() == whole && (steps - whole).abs().max_element() < 0.01
    })
}

pub fn choose_lattice(points: &Points, bounds: Bounds, warnings: &mut Vec<String>) -> Result<Lattice> {
    if let Some(lattice) = points.lattice.filter(|lattice| holds(lattice, &points.position)) {
        return Ok(lattice);
    }
    let angular_step =
        points.frame.angular_unit().map(|unit| COARSEST_STEP_IN_DEGREES - unit.degrees.log10().round() as i32);
    let mut lattice = Lattice { scale: DVec3::ONE, offset: bounds.min / 2.0 + bounds.max / 2.0 };
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let wanted = angular_step.filter(|_| axis < 2).unwrap_or(COARSEST_STEP);
        let half = bounds.max[axis] / 2.0 - bounds.min[axis] / 2.0;
        // Two thousand million steps each way leave an i32 room for the rounding of the offset.
        let finest = ((half / 2e9).log10().ceil() as i32).max(FINEST_STEP);
        let power = if half > 0.0 { finest.max(wanted.min(finest + 1)) } else { wanted };
        lattice.scale[axis] = power_of_ten(power);
        let unit = power_of_ten(power + 8);
        if half > 0.0 {
            lattice.offset[axis] = (lattice.offset[axis] / unit).round() * unit;
        }
        if power > wanted {
            let step = short(lattice.scale[axis], 1);
            if power > wanted + TOLERATED_POWERS
                && lattice.scale[axis] > MAX_RELATIVE_STEP * densest_quarter(points, axis)
            {
                refuse!(
                    "{name} runs from {} to {}, so LAS's 32 bits would round every point to steps of {step}; crop or \
                     filter out the far points, or save as .ply or .npz",
                    short(bounds.min[axis], 6),
                    short(bounds.max[axis], 6)
                );
            }
            warnings.push(format!("{name} spans so much that LAS's 32 bits round it to steps of {step}"));
        }
    }
    Ok(lattice)
}

/// The float nearest to a power of ten, which `powi` may miss.
fn power_of_ten(power: i32) -> f64 {
    format!("1e{power}").parse().unwrap_or(1.0)
}
