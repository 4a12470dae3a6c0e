//! Verify for streamlines.
//!
//! A flow can pull neighbours apart without bound, so the distance between two whole lines cannot tell a fault from
//! rounding. The test is therefore taken from each vertex to the next; the whole-line distances are reported beside it.

use glam::DVec3;

use super::params::{Direction, Integrator, Params};
use super::reference::{ReferenceTracer, around};
use super::trace::Stop;
use crate::analysis::flow::reference::Given;
use crate::analysis::{Counts, Evidence, Fact, Verdict};
use crate::data::{Dataset, Lines, short};
use crate::error::{Error, Result};

/// From one kept vertex to the next, in cells.
const ALLOWED: f64 = 1e-3;
/// RK45 only estimates its error, and the estimate is low at the kinks between cells.
const ALLOWED_TOLERANCES: f64 = 100.0;
/// No further line is begun after this many steps, and none is followed further.
const STEP_BUDGET: u64 = 40_000;
const PLACES_ON_A_WITNESS: u64 = 32;

/// One way of one line, from its seed outwards.
struct Track {
    seed: DVec3,
    way: f64,
    vertices: Vec<DVec3>,
    stop: Stop,
}

/// Distances in cells.
#[derive(Default)]
struct Tally {
    steps: u64,
    faults: u64,
    false_ends: u64,
    worst_step: f64,
    from_same_method: Vec<f64>,
    from_exact: Vec<f64>,
}

pub fn verify(evidence: &Evidence) -> Result<Verdict> {
    let Dataset::Lines(lines) = &evidence.sample else { return Err(Error::other("Verify was not given lines")) };
    let (params, field): (Params, _) = (evidence.params()?, Given::of(evidence)?);
    let reference = ReferenceTracer::new(field.reference(params.array.as_deref())?, &params);
    let grid = reference.field.grid;
    // Vertices are stored as f32 grid indices, and read back as f64 coordinates.
    let extent = (grid.index_bounds().max * grid.spacing()).length();
    let rounding = (f64::from(f32::EPSILON) * extent + f64::EPSILON * grid.origin.length()) / reference.edge;
    let check = Check { reference, params: &params, rounding };

    let (mut tally, mut checked) = (Tally::default(), 0);
    for line in 0..lines.offsets.len() - 1 {
        if tally.steps >= STEP_BUDGET {
            break;
        }
        tracks(lines, line, params.direction)?.iter().for_each(|track| check.follow(track, &mut tally));
        checked += 1;
    }

    let mut facts = vec![
        Fact::count("lines", "Lines checked", checked),
        Fact::count("steps", "Steps checked", tally.steps),
        Fact::measure("step_error", "Worst error, vertex to vertex", tally.worst_step, "cells"),
    ];
    if tally.faults > 0 {
        facts.push(Fact::count("faults", "Vertices with too large an error", tally.faults));
    }
    if tally.false_ends > 0 {
        facts.push(Fact::count("false_ends", "Ends short of the border", tally.false_ends));
    }
    if params.integrator != Integrator::Rk45 {
        let [median, worst] = median_and_worst(tally.from_same_method);
        facts.push(Fact::measure("rounding_median", "From the f64 line, median", median, "cells"));
        facts.push(Fact::measure("rounding_worst", "From the f64 line, worst", worst, "cells"));
    }
    let [median, worst] = median_and_worst(tally.from_exact);
    facts.push(Fact::measure("error_median", "From the exact line, median", median, "cells"));
    facts.push(Fact::measure("error_worst", "From the exact line, worst", worst, "cells"));
    let mut headline = format!("typical error {} cells", short(median, 2));
    if let Some(witnesses) = lines.points.extras.first() {
        let mut distances = Vec::new();
        for (pair, seed) in
            (0..witnesses.len()).map(|pair| (pair, DVec3::from([0, 1, 2].map(|axis| witnesses.get(pair, axis)))))
        {
            for (left, right) in
                tracks(lines, 2 * pair, params.direction)?.iter().zip(&tracks(lines, 2 * pair + 1, params.direction)?)
            {
                distances.extend(check.between(seed, left, right));
            }
        }
        let mean = distances.iter().map(|(distance, weight)| distance * weight).sum::<f64>()
            / distances.iter().map(|(_, weight)| weight).sum::<f64>().max(f64::MIN_POSITIVE);
        facts.push(Fact::measure("surface_mean", "From the dense surface, mean", mean, "cells"));
        facts.push(Fact::measure(
            "surface_worst",
            "From the dense surface, worst",
            distances.iter().fold(0.0, |worst, (distance, _)| distance.max(worst)),
            "cells",
        ));
        headline = format!("{} cells from the dense surface", short(mean, 2));
    }
    let counts = Counts { checked: tally.steps, wrong: tally.faults + tally.false_ends, excused: 0 };
    Ok(Verdict::new(counts, headline, facts))
}

fn nearest_on([start, end]: [DVec3; 2], place: DVec3) -> DVec3 {
    start.lerp(
        end,
        ((place - start).dot(end - start) / start.distance_squared(end).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0),
    )
}

fn median_and_worst(mut distances: Vec<f64>) -> [f64; 2] {
    distances.sort_by(f64::total_cmp);
    [distances.get(distances.len() / 2), distances.last()].map(|distance| distance.copied().unwrap_or(0.0))
}

fn tracks(lines: &Lines, line: usize, direction: Direction) -> Result<Vec<Track>> {
    let array = |name: &str| {
        lines
            .per_line
            .iter()
            .find(|array| array.name == name)
            .ok_or_else(|| Error::other(format!("Verify lacks {name}")))
    };
    let vertices = &lines.points.position[lines.offsets[line] as usize..lines.offsets[line + 1] as usize];
    let (seeds, middle) = (array("seed")?, array("seed_vertex")?.get(line, 0) as usize);
    let seed = DVec3::from([0, 1, 2].map(|axis| seeds.get(line, axis)));
    let track = |way, vertices, stops: &str| {
        let stop = [Stop::StepLimit, Stop::Left, Stop::Stagnant, Stop::Outside][array(stops)?.get(line, 0) as usize];
        Ok(Track { seed, way, vertices, stop })
    };
    let mut tracks =
        vec![track(if direction == Direction::Backward { -1.0 } else { 1.0 }, vertices[middle..].to_vec(), "stop")?];
    if direction == Direction::Both {
        tracks.push(track(-1.0, vertices[..=middle].iter().rev().copied().collect(), "stop_backward")?);
    }
    Ok(tracks)
}

struct Check<'a> {
    reference: ReferenceTracer<'a>,
    params: &'a Params,
    /// How far a stored vertex may be from where the tracer was, in cells.
    rounding: f64,
}

impl Check<'_> {
    fn cells(&self, a: DVec3, b: DVec3) -> f64 {
        a.distance(b) / self.reference.field.edge_at(b)
    }

    /// How far the line from a seed between two others runs from the band that joins those, here and there along it.
    /// Each distance comes with how far the surface is stretched there, so that a mean can be by area.
    fn between(&self, seed: DVec3, left: &Track, right: &Track) -> Vec<(f64, f64)> {
        let steps = (left.vertices.len().min(right.vertices.len()) as u64 - 1) * u64::from(self.params.keep_every);
        let stride = steps.min(STEP_BUDGET / 4).div_ceil(PLACES_ON_A_WITNESS).max(1);
        let onwards = |at: &DVec3| {
            (0..stride).try_fold(*at, |at, _| {
                Some(self.reference.by_method(at, left.way, 1)).filter(|at| !self.reference.is_at_border(*at, 0.0))
            })
        };
        let places = std::iter::successors(Some(self.reference.start(seed)), onwards)
            .skip(1)
            .take((steps / stride).min(PLACES_ON_A_WITNESS) as usize);
        let distance = |place: DVec3| {
            let nearest = |track: &Track| {
                track
                    .vertices
                    .windows(2)
                    .map(|ends| nearest_on([ends[0], ends[1]], place))
                    .min_by(|one, other| one.distance_squared(place).total_cmp(&other.distance_squared(place)))
            };
            let rung = [nearest(left)?, nearest(right)?];
            Some((
                self.cells(nearest_on(rung, place), place),
                rung[0].distance(rung[1]) / left.seed.distance(right.seed).max(1e-9 * self.reference.edge),
            ))
        };
        places.filter_map(distance).collect()
    }

    fn follow(&self, track: &Track, tally: &mut Tally) {
        let (keep_every, start) = (self.params.keep_every, self.reference.start(track.seed));
        tally.faults += u64::from(self.cells(start, track.vertices[0]) > ALLOWED + self.rounding);
        let pairs = (track.vertices.len() - 1).min(STEP_BUDGET.div_ceil(keep_every.into()) as usize);
        let (mut same_method, mut exact, mut worst) = (start, start, [0.0_f64; 2]);
        for pair in track.vertices.windows(2).take(pairs) {
            let error = self.error(pair[0], track.way, pair[1]);
            tally.worst_step = tally.worst_step.max(error);
            tally.faults += u64::from(!self.is_allowed(error, pair[0], track.way, pair[1]));
            tally.steps += u64::from(keep_every);
            if self.params.integrator == Integrator::Rk45 {
                exact = self.next(exact, track.way, pair[1]);
            } else {
                same_method = self.next(same_method, track.way, pair[1]);
                exact = self.reference.exactly(exact, pair[0], track.way, keep_every);
            }
            worst = [worst[0].max(self.cells(same_method, pair[1])), worst[1].max(self.cells(exact, pair[1]))];
        }
        tally.false_ends += u64::from(track.stop == Stop::Left && !self.leaves(track));
        if pairs > 0 {
            tally.from_same_method.push(worst[0]);
            tally.from_exact.push(worst[1]);
        }
    }

    /// How far from a face of a mesh either cell may have given a step its size.
    fn doubt(&self, at: DVec3) -> f64 {
        let share = if self.reference.field.finder.is_some() { 2e-3 } else { 1e-6 };
        share * self.reference.field.edge_at(at)
    }

    /// In the wider of the cells that the two vertices are in.
    fn error(&self, from: DVec3, way: f64, found: DVec3) -> f64 {
        let field = &self.reference.field;
        let edge = field.edge_at(from).max(field.edge_at(found));
        let starting = |start: DVec3| (self.next(start, way, found) - (start - from)).distance(found) / edge;
        match starting(from) {
            error if error <= ALLOWED || field.finder.is_none() || self.params.integrator == Integrator::Rk45 => error,
            error => around(from, self.doubt(from)).map(starting).fold(error, f64::min),
        }
    }

    /// Where the reference puts the vertex after `from`. RK45's steps are its own, so only its path is compared.
    fn next(&self, from: DVec3, way: f64, found: DVec3) -> DVec3 {
        match self.params.integrator {
            Integrator::Rk45 => {
                self.reference.nearest_on_exact(from, way, 1.5 * f64::from(self.params.keep_every), found)
            }
            _ => self.reference.by_method(from, way, self.params.keep_every),
        }
    }

    fn is_allowed(&self, error: f64, from: DVec3, way: f64, found: DVec3) -> bool {
        let own = match self.params.integrator {
            Integrator::Rk45 => ALLOWED_TOLERANCES * self.params.tolerance * f64::from(self.params.keep_every),
            _ => 0.0,
        };
        let edge = self.reference.field.edge_at(from);
        let rounding = self.rounding * self.reference.edge / edge;
        let allowed = ALLOWED + own + rounding;
        // Near a point of still flow, rounding alone changes the outcome; then allow for how much it does.
        let sensitivity = || {
            let nudge = ((rounding + own) * edge).max(self.doubt(from));
            let moved = |axis: DVec3| {
                self.cells(self.next(from + nudge * axis, way, found), self.next(from - nudge * axis, way, found))
            };
            DVec3::AXES.map(moved).iter().sum::<f64>()
        };
        error <= allowed || error <= allowed + 4.0 * sensitivity()
    }

    /// Whether a line would indeed cross the border, or meet a blank cell, before its next vertex.
    fn leaves(&self, track: &Track) -> bool {
        let Some(last) = track.vertices.last().copied() else { return false };
        // RK45's steps are its own, and each may be a cell long.
        let is_adaptive = self.params.integrator == Integrator::Rk45;
        let slack = ALLOWED + self.rounding + if is_adaptive { f64::from(self.params.keep_every) } else { 0.0 };
        let is_too_far = u64::from(self.params.keep_every) > STEP_BUDGET;
        let has_stages = self.params.integrator != Integrator::Euler && self.reference.field.finder.is_some();
        let leaves_from = |mut at: DVec3| {
            (0..self.params.keep_every).any(|_| {
                let grazes = has_stages && self.reference.grazes_border(at, track.way, slack);
                at = self.reference.by_method(at, track.way, 1);
                grazes || self.reference.is_at_border(at, slack)
            })
        };
        is_too_far || around(last, self.doubt(last)).any(leaves_from)
    }
}
