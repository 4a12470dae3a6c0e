//! Verify: count and depth at some of the places, in f64 on the CPU.

use glam::{DVec2, DVec3};

use super::halves::{View, emptiest};
use super::params::{DepthMode, Params};
use super::sensor::Sensor;
use super::sight::{self, Blocking};
use super::site;
use super::study::{Findings, count_and_depth};
use super::walls::{self, Wall};
use crate::analysis::audit::{Audit, named, picks};
use crate::analysis::{Evidence, Fact, Verdict};
use crate::data::{Array, Bounds, Dataset, Plan, Points, TrueShape};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::resident::take_rows;

const MOST_CLAIMS: usize = 1024;
const FEWEST_CHECKED: usize = 12;
/// In tests of a wall, a triangle or an edge.
const BUDGET: f64 = 3e8;

/// Places from all over, with what the GPU found there. Seen and unseen ones come in turn.
pub async fn claims(gpu: &Gpu, Findings { places, results, .. }: &Findings) -> Result<Dataset> {
    let rows: Vec<u32> = picks(places.count, MOST_CLAIMS).map(|row| row as u32).collect();
    let found =
        gpu.read(&take_rows(gpu, std::slice::from_ref(results), 1, &gpu.upload(&rows)?, 0..rows.len())?).await?;
    let mut ranks = [0; 3];
    let claim = |(row, result): (u32, u32)| {
        let [count, depth] = count_and_depth(result)?;
        let rank = &mut ranks[(count.min(1) + depth.min(1)) as usize];
        *rank += 1;
        Some((*rank, places.form.position(row as usize), [count, depth]))
    };
    let mut claims: Vec<_> = rows.into_iter().zip(found).filter_map(claim).collect();
    claims.sort_by_key(|(rank, ..)| *rank);
    let attributes = vec![Array::new("claim", 2, claims.iter().flat_map(|claim| claim.2).collect::<Vec<_>>().into())];
    Ok(Dataset::Points(Points { attributes, ..Points::new(claims.iter().map(|claim| claim.1).collect()) }))
}

struct Reference<'a> {
    blocking: Blocking<'a>,
    sensors: Vec<Sensor>,
    params: Params,
    bend: f64,
    /// Of a terrain, whose scale on the ground may vary.
    shape: Option<&'a TrueShape>,
}

/// How far rounding may have moved things: the obstacles, and the place by itself.
#[derive(Clone, Copy, Default)]
struct Nudge {
    obstacles: DVec3,
    place: DVec3,
}

impl Reference<'_> {
    /// In the unit of a range, with z up.
    fn offset(&self, from: DVec3, to: DVec3) -> DVec3 {
        let scale = self.shape.map_or(DVec3::ONE, |shape| shape.local_scale(from.midpoint(to)));
        let offset = self.params.turn().transpose() * (to - from) * scale;
        if matches!(self.blocking, Blocking::Triangles(..)) { offset } else { offset.with_z(0.0) }
    }

    fn sees(&self, sensor: &Sensor, eye: DVec3, place: DVec3, shift: DVec3) -> bool {
        let offset = self.offset(eye, place);
        let is_within = |angle: f64, axis: Option<f64>, whole: Option<f64>| {
            ((angle.to_degrees() - axis.unwrap_or(0.0) + 180.0).rem_euclid(360.0) - 180.0).abs()
                <= whole.unwrap_or(360.0) / 2.0 + 1e-9
        };
        let (flat, is_solid) = (offset.truncate().length(), matches!(self.blocking, Blocking::Triangles(..)));
        if offset.length() > sensor.range.unwrap_or(f64::MAX) * (1.0 + 1e-12)
            || flat > 0.0 && !is_within(offset.x.atan2(offset.y), sensor.azimuth, sensor.fov)
            || is_solid && offset != DVec3::ZERO && !is_within(offset.z.atan2(flat), sensor.pitch, sensor.vertical_fov)
        {
            return false;
        }
        let (from, to, power) = (eye - shift, place - shift, sensor.power.unwrap_or(0.0) + 1e-9);
        match &self.blocking {
            Blocking::Ground(terrain) => {
                let [from, to] =
                    [from + DVec3::Z * sensor.height.unwrap_or(0.0), to + DVec3::Z * self.params.target_height];
                sight::clears_ground(terrain, from, to, self.bend * flat * flat)
            }
            _ if offset == DVec3::ZERO => true,
            Blocking::Walls(walls) => sight::walls_crossed(walls, from.truncate(), to.truncate()) <= power,
            Blocking::Pixels(image, opacities) => sight::pixels_crossed(&image.grid, opacities, from, to) <= power,
            Blocking::Triangles(triangles, contact) => sight::triangles_crossed(triangles, *contact, from, to) <= power,
        }
    }

    /// A path in pieces, each of which sees the place as its middle does.
    fn pieces(&self, sensor: &Sensor, place: DVec3) -> Vec<[DVec3; 2]> {
        let Blocking::Walls(walls) = &self.blocking else {
            let samples = sensor.samples(self.params.spacing.unwrap_or(1.0), |from, to| self.offset(from, to).length());
            return samples.into_iter().map(|sample| [sample; 2]).collect();
        };
        let cut = |edge: &[DVec3]| {
            let shares = cuts(walls, sensor, [edge[0].truncate(), edge[1].truncate()], place.truncate());
            shares
                .windows(2)
                .map(|pair| [pair[0], pair[1]].map(|share| edge[0].lerp(edge[1], share)))
                .collect::<Vec<_>>()
        };
        sensor.corners().windows(2).flat_map(cut).collect()
    }

    fn count_and_depth(&self, place: DVec3, nudge: Nudge) -> [usize; 2] {
        let place = place + nudge.place;
        let view = |sensor: &Sensor| {
            let mut pieces = if sensor.is_path() { self.pieces(sensor, place) } else { vec![[sensor.at(); 2]] };
            let whole = pieces.len();
            pieces.retain(|[start, end]| self.sees(sensor, start.midpoint(*end), place, nudge.obstacles));
            let mut ways: Vec<DVec3> =
                pieces.as_flattened().iter().map(|end| self.params.turn().transpose() * (end - place)).collect();
            ways.dedup();
            (pieces.len() >= if sensor.is_weak() { 1 } else { whole })
                .then_some(View { ways, is_weak: sensor.is_weak() })
        };
        let views: Vec<View> = self.sensors.iter().filter(|sensor| !sensor.off).filter_map(view).collect();
        let in_space = matches!(self.blocking, Blocking::Triangles(..)) && self.params.depth_mode == DepthMode::Space;
        [views.len(), emptiest(views, in_space).0]
    }
}

/// The shares of an edge at which it may begin or cease to see a place.
fn cuts(walls: &[Wall], sensor: &Sensor, [start, end]: Wall, place: DVec2) -> Vec<f64> {
    let along = end - start;
    let meeting = |through: DVec2, way: DVec2| (through - start).perp_dot(way) / along.perp_dot(way);
    let (low, high) = (start.min(end).min(place), start.max(end).max(place));
    let near =
        walls.iter().filter(|[one, other]| one.min(*other).cmple(high).all() && one.max(*other).cmpge(low).all());
    let mut shares: Vec<f64> = near
        .flat_map(|&[one, other]| {
            [meeting(place, one - place), meeting(place, other - place), meeting(one, other - one)]
        })
        .collect();
    for side in [-1.0, 1.0] {
        let bearing =
            sensor.fov.map(|fov| DVec2::from_angle((sensor.azimuth.unwrap_or(0.0) + side * fov / 2.0).to_radians()));
        shares.extend(bearing.map(|bearing| meeting(place, DVec2::new(bearing.y, bearing.x))));
        let (foot, aside) =
            ((place - start).dot(along) / along.length_squared(), along.normalize().perp_dot(place - start));
        shares.extend(sensor.range.map(|range| foot + side * (range * range - aside * aside).sqrt() / along.length()));
    }
    shares.retain(|share| (1e-9..1.0 - 1e-9).contains(share));
    shares.extend([0.0, 1.0]);
    shares.sort_by(f64::total_cmp);
    shares.dedup_by(|one, other| *one - *other < 1e-9);
    shares
}

pub fn verify(evidence: &Evidence) -> Result<Verdict> {
    let (mut params, input) = (evidence.params::<Params>()?, evidence.input.whole()?);
    let sensors: Vec<Sensor> = evidence.fact("$located")?;
    let size: f64 = evidence.fact("$size")?;
    let standing = |plan: &Plan| {
        walls::standing(plan, &params).map(|walls| walls.into_iter().map(|(_, wall)| wall).collect::<Vec<_>>())
    };
    let (blocking, rounding) = match (evidence.fact::<String>("$site")?.as_str(), &*input) {
        ("mesh", Dataset::Mesh(mesh)) => {
            let triangles =
                mesh.triangles.iter().map(|corners| corners.map(|corner| mesh.points.position[corner as usize]));
            (Blocking::Triangles(triangles.collect(), 1.5e-6 * size), 5e-6)
        }
        ("mesh", _) => (Blocking::Triangles(Vec::new(), 0.0), 5e-6),
        _ if !evidence.fact::<bool>("$has_obstacles")? => (Blocking::Walls(standing(&Plan::default())?), 2e-6),
        (_, Dataset::Terrain(terrain)) => (Blocking::Ground(terrain), 2e-6),
        (_, Dataset::Plan(Plan { image: Some(image), .. })) => {
            (Blocking::Pixels(image, walls::opacities(image, &params)), 2e-6)
        }
        (_, Dataset::Plan(plan)) => (Blocking::Walls(standing(&Plan::from_lines(&plan.to_lines()))?), 2e-6),
        (_, Dataset::Lines(lines)) => (Blocking::Walls(standing(&Plan::from_lines(lines))?), 2e-6),
        _ => return Err(Error::other("the obstacles cannot be verified")),
    };
    let mut reach = DVec3::splat(rounding * size);
    let each_line = match &blocking {
        Blocking::Walls(walls) => walls.len(),
        Blocking::Pixels(image, _) => 20 * image.grid.dims.max_element() as usize,
        Blocking::Triangles(triangles, _) => triangles.len(),
        Blocking::Ground(terrain) => {
            let Bounds { min, max } = terrain.bounds();
            reach = DVec3::splat(rounding * (max - min).truncate().max_element())
                .with_z(rounding * min.z.abs().max(max.z.abs()));
            20 * terrain.raster.grid.dims.max_element() as usize
        }
    };
    params.up = params.up.filter(|_| matches!(blocking, Blocking::Triangles(..)));
    let shape = matches!(blocking, Blocking::Ground(_)).then_some(&evidence.shape);
    let reference = Reference { blocking, sensors, bend: site::bend(&params, &evidence.shape), params, shape };
    let eyes = reference.sensors.iter().map(|sensor| if sensor.is_path() { 40.0 } else { 1.0 }).sum::<f64>();
    let each_place = eyes
        * (each_line as f64 + eyes * if reference.params.depth_mode == DepthMode::Space { 8.0 * eyes } else { 2.0 });

    let sample = evidence.sample.points().ok_or_else(|| Error::other("there is nothing to verify"))?;
    let (claims, mut audit, mut close_calls) = (named(&sample.attributes, "claim")?, Audit::default(), 0);
    for (item, place) in
        sample.position.iter().enumerate().take(((BUDGET / each_place.max(1.0)) as usize).max(FEWEST_CHECKED))
    {
        let (claim, exact) =
            ([0, 1].map(|part| claims.get(item, part) as usize), reference.count_and_depth(*place, Nudge::default()));
        if claim == exact {
            audit.judged(true);
            continue;
        }
        let shifts = DVec3::AXES.into_iter().flat_map(|axis| [axis * reach, -axis * reach]);
        let nudges = shifts.flat_map(|shift| {
            [Nudge { obstacles: shift, ..Nudge::default() }, Nudge { place: shift, ..Nudge::default() }]
        });
        let nearby: Vec<[usize; 2]> =
            nudges.map(|nudge| reference.count_and_depth(*place, nudge)).chain([exact]).collect();
        let is_among = |part: usize| {
            nearby.iter().any(|own| own[part] <= claim[part]) && nearby.iter().any(|own| own[part] >= claim[part])
        };
        audit.judged(is_among(0) && is_among(1));
        close_calls += u64::from(is_among(0) && is_among(1));
    }
    let mut verdict = audit.verdict("");
    verdict.facts.push(Fact::count("close_calls", "Decided by rounding", close_calls));
    Ok(verdict)
}
