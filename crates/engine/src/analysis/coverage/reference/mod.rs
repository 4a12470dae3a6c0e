//! Verify for coverage and placement. It recomputes count and depth at a sample of the targets by brute force in f64,
//! and recounts the reported fractions over all the targets.
//!
//! The settings, the list of sensors and the names of the wall layers are taken as given. None of the code that
//! prepares them for the GPU is called.

mod crossings;
mod obstacles;
mod rooms;
mod sight;
mod viewing;

use glam::{DVec2, DVec3};

use self::obstacles::{Walls, pixel_borders, pixel_costs};
use self::rooms::RoomCheck;
use self::sight::ExactObstacles;
use self::viewing::{Nudge, Reference, Viewer};
use super::evidence::Evidence;
use super::params::{DepthMode, Params};
use crate::analysis::audit::{Audit, named, picks};
use crate::analysis::{Fact, Finding, Verdict, VerifyInput};
use octant_data::error::{Error, Result};
use octant_data::{Array, Bounds, Dataset, Plan};

const MIN_CHECKED: usize = 12;
/// The limit on work, counted in tests against a wall, a triangle or an edge.
const BUDGET: f64 = 3e8;
/// The allowance for rounding is that of a map at most this many times as large as the bulk of a mesh.
const MAX_SIZE_OVER_BULK: f64 = 512.0;
/// A triangle this many times as long as the map has a no-data code for a corner, and is passed over.
const NO_DATA_RATIO: f64 = 1e12;

pub fn verify(input: &VerifyInput, params: Params, evidence: &Evidence) -> Result<Verdict> {
    let obstacles = input.input.whole()?;
    let active_sensors = evidence.sensors.iter().filter(|sensor| !sensor.off);
    let size = trusted_size(evidence, &obstacles);
    let reference = Reference {
        blocking: blocking(evidence, &obstacles, &params, size)?,
        viewers: active_sensors.map(|sensor| Viewer::new(sensor, &params)).collect(),
        params: &params,
        shape: &input.shape,
    };
    let rounding = rounding(&reference.blocking, size);

    let sample = input.sample.points().ok_or_else(|| Error::other("there is nothing to verify"))?;
    let claims = named(&sample.attributes, "claim")?;
    if sample.position.is_empty() {
        return Ok(Verdict::could_not_check("no sampled place has a count"));
    }
    let mut audit = Audit::default();
    for (item, &target) in sample.position.iter().enumerate().take(affordable_places(&reference)) {
        let [count, depth, in_region] = [0, 1, 2].map(|part| claims.get(item, part) as usize);
        let exact = reference.count_and_depth(target, Nudge::default());
        let fits_region =
            |shift: DVec3| may_be_scored(&params, reference.upright(target + shift).truncate(), in_region);
        let is_region_right = fits_region(DVec3::ZERO);
        if [count, depth] == exact && is_region_right {
            audit.judged(true);
        } else if (is_region_right || shifts(rounding).any(fits_region))
            && is_close_call(&reference, target, rounding, [count, depth], exact)
        {
            audit.excused();
        } else {
            audit.judged(false);
        }
    }

    let mut facts = Vec::new();
    let mut are_rooms_unchecked = false;
    if let Some(rooms) = room_check(evidence, &reference.blocking, &params) {
        let mut judged = 0;
        for (item, target) in sample.position.iter().enumerate() {
            // A target outside the drawn outline is unscored in any case, so it cannot be used to check the rooms.
            let is_within_outline =
                shifts(rounding).all(|shift| may_be_scored(&params, (target + shift).truncate(), 1));
            if let Some(is_scored) = rooms.is_scored(target.truncate()).filter(|_| is_within_outline) {
                judged += 1;
                if is_scored != (claims.get(item, 2) == 1.0) {
                    audit.judged(false);
                }
            }
        }
        facts.push(Fact::count("room_places", "Places checked against the rooms", judged));
        are_rooms_unchecked = judged == 0;
    }

    let histogram = named(&sample.extras, "histogram")?;
    let mut wrong_fraction = None;
    for (name, &reported) in &evidence.fractions {
        let recounted = match name.as_str() {
            "seen" => fraction_reaching(histogram, 1, 0),
            "surrounded" => fraction_reaching(histogram, 0, 1),
            _ => fraction_reaching(histogram, params.min_count, params.min_depth),
        };
        let is_right = (recounted - reported).abs() <= 1e-12;
        if !is_right {
            audit.judged(false);
            wrong_fraction = Some(format!("the share {name} is {recounted}, not {reported}"));
        }
        facts.push(Fact::number(name, &format!("Share {name}, recounted"), recounted));
    }
    let mut verdict = audit.verdict("");
    verdict.facts.extend(facts);
    verdict.headline = wrong_fraction.unwrap_or(verdict.headline);
    if verdict.agrees() && are_rooms_unchecked {
        verdict.finding = Finding::CouldNotCheck("no sampled place lies clearly in or outside a scored room".into());
    }
    Ok(verdict)
}

/// The size that the allowance for rounding follows from. It is the map's size, unless a mesh's bulk is far smaller:
/// a map that a stray has enlarged must not excuse its own errors. The bulk is the middle 80% of the corners.
fn trusted_size(evidence: &Evidence, obstacles: &Dataset) -> f64 {
    let Dataset::Mesh(mesh) = obstacles else { return evidence.size };
    let corners = mesh.triangles.as_flattened();
    let spread = |axis: usize| {
        let sample = picks(corners.len(), 4096).map(|corner| mesh.points.position[corners[corner] as usize][axis]);
        let mut values: Vec<f64> = sample.filter(|value| value.is_finite()).collect();
        values.sort_by(f64::total_cmp);
        let margin = values.len() / 10;
        values.get(margin).map_or(0.0, |low| values[values.len() - 1 - margin] - low)
    };
    let bulk = (0..3).map(spread).fold(0.0, f64::max);
    if bulk > 0.0 { evidence.size.min(MAX_SIZE_OVER_BULK * bulk) } else { evidence.size }
}

/// Returns `None` unless the region is defined by rooms.
fn room_check(evidence: &Evidence, blocking: &ExactObstacles, params: &Params) -> Option<RoomCheck> {
    let walls = match blocking {
        _ if !params.indoors && params.rooms.is_empty() => return None,
        ExactObstacles::Walls(walls) => walls.standing(),
        ExactObstacles::Pixels(image, costs) => pixel_borders(image, costs),
        ExactObstacles::Triangles(..) | ExactObstacles::Ground(_) => return None,
    };
    Some(RoomCheck::new(&walls, evidence.room_bounds, params))
}

fn blocking<'a>(evidence: &Evidence, obstacles: &'a Dataset, params: &Params, size: f64) -> Result<ExactObstacles<'a>> {
    let walls = |plan: &Plan| ExactObstacles::Walls(Walls::new(plan, &evidence.wall_layers, params));
    Ok(match (evidence.obstacle_kind.as_str(), obstacles) {
        ("mesh", Dataset::Mesh(mesh)) => {
            let corners = |triangle: &[u32; 3]| triangle.map(|corner| mesh.points.position[corner as usize]);
            let has_data = |[a, b, c]: &[DVec3; 3]| a.distance(*b) + a.distance(*c) < NO_DATA_RATIO * size;
            ExactObstacles::Triangles(mesh.triangles.iter().map(corners).filter(has_data).collect(), 1.5e-6 * size)
        }
        ("mesh", _) => ExactObstacles::Triangles(Vec::new(), 0.0),
        _ if !evidence.has_obstacles => walls(&Plan::default()),
        (_, Dataset::Terrain(terrain)) => ExactObstacles::Ground(terrain),
        (_, Dataset::Plan(Plan { image: Some(image), .. })) => {
            ExactObstacles::Pixels(image, pixel_costs(image, params))
        }
        (_, Dataset::Plan(plan)) => walls(&Plan::from_lines(&plan.to_lines())),
        (_, Dataset::Lines(lines)) => walls(&Plan::from_lines(lines)),
        _ => return Err(Error::other("the obstacles cannot be verified")),
    })
}

/// How far rounding may move a position along each axis, on a map of this size.
fn rounding(blocking: &ExactObstacles, size: f64) -> DVec3 {
    match blocking {
        ExactObstacles::Triangles(..) => DVec3::splat(5e-6 * size),
        ExactObstacles::Ground(terrain) => {
            let Bounds { min, max } = terrain.bounds();
            2e-6 * DVec3::splat((max - min).truncate().max_element()).with_z(min.z.abs().max(max.z.abs()))
        }
        _ => DVec3::splat(2e-6 * size),
    }
}

fn shifts(rounding: DVec3) -> impl Iterator<Item = DVec3> {
    DVec3::AXES.into_iter().flat_map(move |axis| [axis * rounding, -axis * rounding])
}

fn affordable_places(reference: &Reference) -> usize {
    let per_line = match &reference.blocking {
        ExactObstacles::Walls(walls) => walls.all().count(),
        ExactObstacles::Pixels(image, _) => 20 * image.grid.dims.max_element() as usize,
        ExactObstacles::Triangles(triangles, _) => triangles.len(),
        ExactObstacles::Ground(terrain) => 20 * terrain.raster.grid.dims.max_element() as usize,
    };
    let viewpoints: f64 = reference.viewers.iter().map(|viewer| if viewer.is_path() { 40.0 } else { 1.0 }).sum();
    let per_pair = if reference.params.depth_mode == DepthMode::Space { 8.0 * viewpoints } else { 2.0 };
    let per_place = viewpoints * (per_line as f64 + viewpoints * per_pair);
    ((BUDGET / per_place.max(1.0)) as usize).max(MIN_CHECKED)
}

/// Whether a claim lies among the results that are obtained by moving the target or the obstacles by `rounding`.
fn is_close_call(reference: &Reference, target: DVec3, rounding: DVec3, claim: [usize; 2], exact: [usize; 2]) -> bool {
    let nudges = shifts(rounding).flat_map(|shift| {
        [Nudge { obstacles: shift, ..Nudge::default() }, Nudge { target: shift, ..Nudge::default() }]
    });
    // The depth jumps where a target lies exactly on a sensor, and no shift along an axis reaches that position.
    let onto_sensors = reference.offsets_to_sensors(target).filter(|offset| offset.abs().cmple(rounding).all());
    let nudges = nudges.chain(onto_sensors.map(|offset| Nudge { target: offset, ..Nudge::default() }));
    let nearby: Vec<[usize; 2]> = nudges.map(|nudge| reference.count_and_depth(target, nudge)).chain([exact]).collect();
    (0..2).all(|part| {
        nearby.iter().any(|result| result[part] <= claim[part])
            && nearby.iter().any(|result| result[part] >= claim[part])
    })
}

/// Whether the drawn outline allows a target to be in the region (1) or out of it (0). Rooms are checked separately.
fn may_be_scored(params: &Params, target: DVec2, in_region: usize) -> bool {
    let corners = || params.outline.iter().map(|spot| DVec2::new(spot.x, spot.y) - target);
    let crosses_ray =
        |(a, b): &(DVec2, DVec2)| (a.y > 0.0) != (b.y > 0.0) && a.x + (b.x - a.x) * a.y / (a.y - b.y) > 0.0;
    let is_inside =
        params.outline.len() < 3 || corners().zip(corners().cycle().skip(1)).filter(crosses_ray).count() % 2 == 1;
    let has_rooms = params.indoors || !params.rooms.is_empty();
    if in_region == 1 { is_inside } else { !is_inside || has_rooms }
}

fn fraction_reaching(histogram: &Array, min_count: u32, min_depth: u32) -> f64 {
    let reaches =
        |row: &usize| histogram.get(*row, 0) >= min_count.into() && histogram.get(*row, 1) >= min_depth.into();
    let weight = |row: usize| histogram.get(row, 2);
    let rows = 0..histogram.len();
    rows.clone().filter(reaches).map(weight).sum::<f64>() / rows.map(weight).sum::<f64>().max(1.0) + 0.0
}
