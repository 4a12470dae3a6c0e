//! Places seeds on shapes, and gives the handles that move the shapes. Volumes are filled by rejection sampling of a
//! Halton sequence (Halton, 1960).

use std::sync::LazyLock;

use glam::DVec3;

use super::curve::Curve;
use super::params::{Params, Seeding};
use crate::analysis::flow::{across, thinnest_normal, unit};
use crate::analysis::{Guide, Handle, Motion};
use crate::resident::{ResidentField, Samples};
use crate::spatial::part_capacity;
use octant_data::error::Result;
use octant_data::settings::{Settings, filled_in};
use octant_data::{Bounds, FlowStatistics, Grid, grouped};
use octant_gpu::{Gpu, Job};

const CANDIDATES_PER_ROUND: usize = 1 << 16;

/// The default positions and sizes of the seed shapes.
pub fn automatic(grid: &Grid, character: &FlowStatistics, params: &Params) -> Params {
    let FlowStatistics { centre, spread, drift, .. } = *character;
    let is_thin = grid.dims.min_element() <= 2 && grid.dims.max_element() > 2;
    let downstream = DVec3::AXES[drift.max_position()];
    let normal = if is_thin { thinnest_normal(grid) } else { downstream };
    let sideways = spread * (DVec3::ONE - downstream);
    let reach = 1.5 * sideways.max_element() * DVec3::AXES[sideways.max_position()];
    let radius = match params.seeding {
        Some(Seeding::Sphere) => spread.length(),
        _ => across(normal).map(|axis| spread.dot(axis.abs())).into_iter().fold(f64::INFINITY, f64::min),
    };
    let arch = 0.3 * reach.cross(normal);
    Params {
        count: Some(if params.is_adaptive() {
            16
        } else if is_thin {
            80
        } else {
            400
        }),
        through: Some([-reach, arch, reach].map(|offset| (centre + offset).to_array().to_vec()).into()),
        centre: Some(centre),
        radius: Some(radius.max(grid.shortest_edge() / 4.0)),
        normal: Some(normal),
        from: Some(centre - reach),
        to: Some(centre + reach),
        ..Params::default()
    }
}

/// The settings of the seed shape, with their automatic values filled in.
struct SeedShape {
    centre: DVec3,
    radius: f64,
    normal: DVec3,
    ends: [DVec3; 2],
}

impl SeedShape {
    fn of(params: &Params) -> Self {
        Self {
            centre: params.centre.unwrap_or_default(),
            radius: params.radius.unwrap_or_default(),
            normal: unit(params.normal.unwrap_or(DVec3::Z)),
            ends: [params.from, params.to].map(Option::unwrap_or_default),
        }
    }

    /// A point of the plane, in radii from the centre.
    fn on_plane(&self, u: f64, v: f64) -> DVec3 {
        let [first, second] = across(self.normal);
        self.centre + self.radius * (u * first + v * second)
    }

    fn circle(&self) -> Curve {
        Curve::Circle(self.centre, across(self.normal).map(|axis| self.radius * axis))
    }
}

/// The points of the setting `through`. A point with only x and y takes the centre's z.
pub fn drawn_points(params: &Params) -> Vec<DVec3> {
    let point = |parts: &Vec<f64>| {
        DVec3::from([0, 1, 2].map(|axis| parts.get(axis).copied().unwrap_or(params.centre.unwrap_or_default()[axis])))
    };
    params.through.iter().flatten().map(point).collect()
}

/// The seed curve, if the shape is a line, a circle or a curve.
pub fn curve(params: &Params) -> Option<Curve> {
    match params.seeding? {
        Seeding::Line => Some(Curve::through(&SeedShape::of(params).ends)),
        Seeding::Circle => Some(SeedShape::of(params).circle()),
        Seeding::Curve => Some(Curve::smoothly_through(&drawn_points(params))),
        Seeding::Sphere | Seeding::Plane | Seeding::Volume => None,
    }
}

/// The radical inverse: the digits of `index` in `base`, mirrored about the radix point. With a different prime for
/// each axis, these numbers fill space evenly.
fn halton(mut index: u64, base: u64) -> f64 {
    let mut mirrored = 0;
    let mut size = 1;
    while index > 0 {
        mirrored = mirrored * base + index % base;
        size *= base;
        index /= base;
    }
    mirrored as f64 / size as f64
}

/// A candidate seed's place in the unit cube, and the draw that decides whether the candidate is accepted.
fn candidate(index: u64) -> (DVec3, f64) {
    (DVec3::from([2, 3, 5].map(|base| halton(index + 1, base))), halton(index + 1, 7))
}

/// The first candidates nearly always suffice, and are needed again at each step of a drag.
static FIRST_CANDIDATES: LazyLock<Vec<(DVec3, f64)>> =
    LazyLock::new(|| (0..CANDIDATES_PER_ROUND as u64).map(candidate).collect());

/// The `index`th of `count` even steps from 0 to 1. A single step is in the middle.
fn fraction(index: usize, count: usize) -> f64 {
    if count > 1 { index as f64 / (count - 1) as f64 } else { 0.5 }
}

/// Seeds in rows over the plane's square.
pub fn on_plane(params: &Params, count: usize) -> Vec<DVec3> {
    let shape = SeedShape::of(params);
    let rows = count.isqrt();
    let row = |row| {
        let columns = count / rows + usize::from(row < count % rows);
        (0..columns).map(move |column| (2.0 * fraction(column, columns) - 1.0, 2.0 * fraction(row, rows) - 1.0))
    };
    (0..rows).flat_map(row).map(|(u, v)| shape.on_plane(u, v)).collect()
}

pub struct SeedPlacer<'a> {
    pub gpu: &'a Gpu,
    pub job: &'a Job,
    pub field: &'a ResidentField,
    pub channel: usize,
    pub samples: &'a Samples,
}

impl SeedPlacer<'_> {
    /// Places seeds on a shape that is not a curve.
    pub async fn place(&self, params: &Params, count: usize, warnings: &mut Vec<String>) -> Result<Vec<DVec3>> {
        let shape = SeedShape::of(params);
        Ok(match params.seeding {
            Some(Seeding::Plane) => on_plane(params, count),
            _ => {
                let ball = (params.seeding == Some(Seeding::Sphere)).then_some((shape.centre, shape.radius));
                let seeds = self.scatter(count, ball, params.favour_fast).await?;
                match seeds.len() {
                    0 => warnings.push("the seeds' region holds none of the field".into()),
                    found if found < count => warnings.push(format!(
                        "room was found for only {} of {} seeds",
                        grouped(found as u64),
                        grouped(count as u64)
                    )),
                    _ => {}
                }
                seeds
            }
        })
    }

    /// Scatters seeds by accepting candidates from an evenly spread sequence. With `favour_fast`, a candidate's chance
    /// grows with the speed at its position. The sequence is fixed, so a higher count adds to the same seeds, and a
    /// region that moves a little keeps most of its seeds.
    async fn scatter(&self, count: usize, ball: Option<(DVec3, f64)>, favour_fast: bool) -> Result<Vec<DVec3>> {
        let grid = &self.field.grid;
        let mut region = grid.index_bounds();
        if let Some((centre, radius)) = ball {
            let reach = DVec3::from([0, 1, 2].map(|axis| radius * grid.axes.inverse().row(axis).length()));
            let centre = grid.to_index(centre);
            region = Bounds { min: region.min.max(centre - reach), max: region.max.min(centre + reach) };
        }
        if !region.min.cmple(region.max).all() {
            return Ok(Vec::new());
        }
        let in_ball =
            |index: DVec3| ball.is_none_or(|(centre, radius)| grid.to_world(index).distance(centre) <= radius);
        let round = CANDIDATES_PER_ROUND.min(part_capacity(self.gpu));
        let mut seeds = Vec::new();
        let mut high_speed = None;
        for first in (0..(1 << 22) + 2000 * count as u64).step_by(round) {
            self.job.progress("Placing seeds", seeds.len() as f64 / count as f64)?;
            let in_region = |number: u64| {
                let (place, draw) = FIRST_CANDIDATES.get(number as usize).copied().unwrap_or_else(|| candidate(number));
                (region.min + place * region.size(), draw)
            };
            let candidates = (first..first + round as u64).map(in_region).filter(|(index, _)| in_ball(*index));
            let (indices, draws): (Vec<_>, Vec<_>) = candidates.unzip();
            let speeds = self.samples.read_at(self.gpu, &indices, false).await?;
            let high_speed = *high_speed.get_or_insert_with(|| self.high_speed_among(&speeds));
            let chance = |speed: f64| if favour_fast { FlowStatistics::weight(speed, high_speed) } else { 1.0 };
            let taken = (0..indices.len()).filter(|&i| speeds[i].is_finite() && draws[i] < chance(speeds[i]));
            seeds.extend(taken.map(|i| grid.to_world(indices[i])).take(count - seeds.len()));
            if seeds.len() == count || (seeds.is_empty() && first >= 1 << 20) {
                break;
            }
        }
        Ok(seeds)
    }

    /// The speed that counts as fast: the 99.5th percentile of the non-zero `speeds`, or the field's own high speed if
    /// that is lower.
    fn high_speed_among(&self, speeds: &[f64]) -> f64 {
        let mut moving: Vec<f64> = speeds.iter().copied().filter(|speed| *speed > 0.0).collect();
        if moving.is_empty() {
            return 0.0;
        }
        let rank = moving.len() * 995 / 1000;
        let local = *moving.select_nth_unstable_by(rank, f64::total_cmp).1;
        local.min(self.field.channels[self.channel].character.high_speed)
    }
}

pub fn guide(settings: &Settings) -> Guide {
    let Ok(params) = filled_in::<Params>(settings) else { return Guide::default() };
    if settings.get("$seeds").is_some_and(|seeds| seeds != "none") {
        return Guide::default();
    }
    let shape = SeedShape::of(&params);
    let centre = shape.centre;
    let [from, to] = shape.ends;
    let moving = |at, points| Handle::new("Move the seeds", at, Motion::Move(points));
    let resizing = |at| Handle::new("Resize the seeds", at, Motion::Resize("radius", centre));
    let flat = |outline: Vec<DVec3>| {
        let tip = centre + shape.radius * shape.normal;
        let turning = Handle::new("Turn the seeds", tip, Motion::Turn("normal", centre));
        let handles = vec![turning, resizing(shape.on_plane(1.0, 0.0)), moving(centre, &["centre"])];
        Guide { outlines: vec![outline, vec![centre, tip]], handles, ..Guide::default() }
    };
    let outline = || {
        curve(&params)
            .iter()
            .flat_map(|curve| (0..=96).map(|step| curve.at(f64::from(step) / 96.0)))
            .filter(|point| point.is_finite())
            .collect()
    };
    let drawn = |(index, at)| {
        Handle::new("Move a point of the curve", at, Motion::Item { key: "through", index, logarithmic: [false; 3] })
    };
    match params.seeding.unwrap_or(Seeding::Volume) {
        Seeding::Volume => Guide::default(),
        Seeding::Curve => Guide {
            outlines: vec![outline()],
            handles: drawn_points(&params).into_iter().enumerate().map(drawn).collect(),
            ..Guide::default()
        },
        Seeding::Sphere => Guide {
            ball: Some((centre, shape.radius)),
            handles: vec![resizing(centre + shape.radius * DVec3::X), moving(centre, &["centre"])],
            ..Guide::default()
        },
        Seeding::Circle => flat(outline()),
        Seeding::Plane => flat(
            [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0)]
                .map(|(u, v)| shape.on_plane(u, v))
                .into(),
        ),
        Seeding::Line => Guide {
            outlines: vec![vec![from, to]],
            handles: vec![
                Handle::new("Move the start of the seed line", from, Motion::Move(&["from"])),
                Handle::new("Move the end of the seed line", to, Motion::Move(&["to"])),
                moving(from.midpoint(to), &["from", "to"]),
            ],
            ..Guide::default()
        },
    }
}
