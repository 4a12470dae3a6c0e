//! Point density, spacing and area per point, from each point's k nearest neighbours.
//!
//! The density is the k-nearest-neighbour estimate (Loftsgaarden and Quesenberry, 1965): the number of neighbours
//! divided by the area of the disc, or the volume of the ball, that just holds them. Here the farthest neighbour, which
//! lies on the rim, counts as half. The radius of that disc is called the reach. The area is that of the point's
//! Voronoi cell in the tangent plane, clipped to half the reach. The spacing is the distance to the nearest other
//! point.
//!
//! This file is a good model for a new analysis. It has the four parts that every analysis has:
//!
//! 1. `Params`, the settings. The panel, the flags, the schema and the manual's table are made from them.
//! 2. `INFO` and `PRESENTER`, which name the analysis and say how the page offers it.
//! 3. `run`, which computes the result on the GPU with `shaders/analysis/cloud/density.wgsl`.
//! 4. `verify`, which recomputes a sample of the result in f64, with no code in common with `run`.
//!
//! One line in `analysis::ALL` then makes the analysis available in the page and in the command. `docs/architecture.md`
//! has the remaining steps.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3};

use super::input::{POINTS_INFO, POINTS_PRESENTER, count_spec, limit_k, points, present};
use super::patches::PatchFrames;
use super::query::{NeighbourQuery, NeighbourRange};
use super::reference::{Neighbourhood, Plane, Sample, record_error};
use super::strays::NoDataRows;
use crate::analysis::audit::Audit;
use crate::analysis::distribution::Distribution;
use crate::analysis::{Analysis, Context, Coordinates, Fact, Info, Outcome, Presenter, Verdict, VerifyInput};
use crate::resident::{Attribute, Geometry};
use crate::spatial::QueryBatch;
use octant_data::error::{Result, refuse};
use octant_data::grouped;
use octant_data::settings::{Spec, choices, settings};
use octant_gpu::shaders::analysis::cloud::density::MEASURE_DENSITY;
use octant_gpu::{Bind, Buffer, Gpu, MISSING};

/// Verify never accepts a relative error above this limit as right, however much rounding there is.
const MAX_ERROR: f64 = 0.01;

choices! { pub enum Per { Area = "area" "Area", Volume = "volume" "Volume" } }

// Each setting has its help, then `key: Type = default`, then a `Spec` with its label and range.
settings! {
    pub struct Params {
        /// The number of nearest points that the density is estimated from, including the point itself.
        k: u32 = 24, count_spec("Neighbours", 3, 64);
        /// `area` suits a scanned surface, and `volume` suits particles.
        per: Per = Per::Area, Spec::new("Points per", Per::CHOICE);
    }
}

/// Estimates the density, spacing and area at each point.
pub struct Density;

impl Analysis for Density {
    type Params = Params;
    /// Verify needs to know only where the GPU's f32 coordinates were measured from, to bound their rounding.
    type Evidence = PatchFrames;

    const INFO: Info = Info {
        name: "density",
        title: "Density",
        help: "Points per unit of area or volume, their spacing, and the area that each stands for.",
        coordinates: Coordinates::DistancesOnly,
        ..POINTS_INFO
    };

    const PRESENTER: Presenter = POINTS_PRESENTER;

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, PatchFrames)> {
        let gpu = context.gpu;
        let geometry = points(context, "points")?;
        let count = present(geometry) as u64;
        if count < 3 {
            refuse!("points: a density needs at least 3 points, and there are {count}");
        }
        let mut warnings = Vec::new();
        let k = limit_k(params.k, geometry, &mut warnings);

        let query = NeighbourQuery::new(context, geometry, None, NeighbourRange::Nearest(k)).await?;
        let estimates = estimate(context, &query, k, params.per).await?;
        let no_data = NoDataRows::of(gpu, geometry).await?;
        warnings.extend(no_data.warning());
        let facts =
            summarise(context, &estimates, &no_data, params.per, count - no_data.count(), &mut warnings).await?;

        let attributes = vec![
            estimates.density.into_attribute(gpu, "density", geometry)?,
            estimates.area.into_attribute(gpu, "area", geometry)?,
            estimates.spacing.into_attribute(gpu, "spacing", geometry)?,
        ];
        let result = geometry.with(attributes, Vec::new());
        Ok((Outcome { facts, warnings, ..Outcome::of(result) }, query.patches.frames()))
    }

    fn verify(input: &VerifyInput, params: Params, frames: PatchFrames) -> Result<Verdict> {
        let sample = Sample::among_first(input, frames)?;
        let densities = sample.rows.array("density")?;
        let areas = sample.rows.array("area")?;
        let spacings = sample.rows.array("spacing")?;
        let mut audit = Audit::default();
        for (item, _, position) in sample.queries() {
            let neighbourhood = sample.neighbourhood(position, params.k as usize);
            let computed = ComputedRow {
                density: densities.get(item, 0),
                area: areas.get(item, 0),
                spacing: spacings.get(item, 0),
            };
            check_row(&mut audit, computed, neighbourhood, params.per);
        }
        Ok(audit.verdict("% in density"))
    }
}

/// The per-point quantities that the kernel computes.
struct Estimates {
    density: Quantity,
    area: Quantity,
    spacing: Quantity,
}

/// One number for each point. The GPU holds the numbers as multiples of `unit`, which keeps them within the range of
/// f32.
struct Quantity {
    values: Buffer<f32>,
    unit: f64,
    /// The physical unit, such as m², if the data has one.
    symbol: Option<String>,
}

impl Quantity {
    /// Allocates a quantity whose dimension is length to this power. Points with no position get a missing value.
    fn new(context: &Context<'_>, query: &NeighbourQuery<'_>, power: i32) -> Result<Self> {
        Ok(Self {
            values: query.query_points.positions().results(context.gpu, MISSING)?,
            unit: query.unit.powi(power),
            symbol: context.shape.symbol(power),
        })
    }

    async fn distribution(&self, gpu: &Gpu, no_data: &NoDataRows) -> Result<Distribution> {
        no_data.distribution(gpu, &self.values, self.unit).await
    }

    fn into_attribute(self, gpu: &Gpu, name: &str, geometry: &Geometry) -> Result<Attribute> {
        Ok(Attribute::spread(gpu, name, &geometry.parts, &self.values, self.unit)?.in_unit(self.symbol))
    }
}

/// Finds each point's `k` nearest neighbours, and runs the kernel on them.
async fn estimate(context: &Context<'_>, query: &NeighbourQuery<'_>, k: u32, per: Per) -> Result<Estimates> {
    let per_volume = per == Per::Volume;
    let density = Quantity::new(context, query, if per_volume { -3 } else { -2 })?;
    let area = Quantity::new(context, query, 2)?;
    let spacing = Quantity::new(context, query, 1)?;

    // The search hands over its neighbour lists one batch of points at a time. The strings are names in the shader.
    let run_kernel = |batch: &QueryBatch| {
        let call = context.gpu.kernel(&MEASURE_DENSITY).constant("PER_VOLUME", per_volume.into());
        call.with(&batch.bindings)
            .bind("densities", &density.values)
            .bind("areas", &area.values)
            .bind("spacings", &spacing.values)
            .run(batch.count)
    };
    query.nearest(k, run_kernel).await?;
    Ok(Estimates { density, area, spacing })
}

/// The figures of the summary for a cloud of `count` points. Adds a warning where the figures may mislead.
async fn summarise(
    context: &Context<'_>,
    estimates: &Estimates,
    no_data: &NoDataRows,
    per: Per,
    count: u64,
    warnings: &mut Vec<String>,
) -> Result<Vec<Fact>> {
    let densities = estimates.density.distribution(context.gpu, no_data).await?;
    if densities.count() < count {
        let missing = grouped(count - densities.count());
        warnings.push(format!("{missing} points lie in heaps of duplicates and have no density; thin first"));
    }
    let label = match per {
        Per::Area => "Points per unit of area",
        Per::Volume => "Points per unit of volume",
    };
    let mut facts = densities.facts(label, estimates.density.symbol.clone()).await?;

    let [median_spacing] = estimates.spacing.distribution(context.gpu, no_data).await?.percentiles([50]).await?;
    facts.push(Fact::length("spacing", "Median spacing", median_spacing, context.shape));

    let areas = estimates.area.distribution(context.gpu, no_data).await?;
    let total_area = areas.mean * count as f64;
    let [largest_area] = areas.percentiles([100]).await?;
    facts.push(Fact::area("area", "Area in all", total_area, context.shape));
    if count > 1000 && largest_area > 0.1 * total_area {
        warnings.push("points that lie apart stand for much of the area; remove the outliers first".into());
    }
    Ok(facts)
}

/// What the GPU computed for one point.
struct ComputedRow {
    density: f64,
    area: f64,
    spacing: f64,
}

/// Compares one point with the reference. The row is right, or excused by rounding or a tie, or wrong.
fn check_row(audit: &mut Audit, computed: ComputedRow, neighbourhood: Neighbourhood, per: Per) {
    let Neighbourhood { offsets, reach, relative_rounding, is_tied } = neighbourhood;
    if reach == 0.0 {
        // A point whose neighbours are all its duplicates has no density.
        audit.judged(computed.density.is_nan() && computed.area == 0.0 && computed.spacing == 0.0);
        return;
    }
    let plane = Plane::through(&offsets);
    let disc_or_ball = PI * reach * reach * if per == Per::Volume { 4.0 / 3.0 * reach } else { 1.0 };
    // The point itself does not count, and the neighbour on the rim counts as half.
    let neighbour_count = offsets.len() as f64 - 1.5;
    let density_error = (computed.density * disc_or_ball / neighbour_count - 1.0).abs();
    let spacing_error = (computed.spacing - offsets[1].length()).abs() / reach;
    let area_error = (computed.area - voronoi_area(&offsets, plane.normal, reach)).abs() / (reach * reach);

    // The bisector towards a very near neighbour swings widely when rounding moves that neighbour.
    let gaps = offsets.iter().map(|offset| offset.reject_from(plane.normal).length());
    let leverage = reach / gaps.filter(|gap| *gap > 0.0).fold(reach, f64::min);
    let normal_rounding = plane.sensitivity * relative_rounding;
    let is_area_near = area_error <= 1e-3 + normal_rounding * leverage;
    // A tie changes which neighbours are used, but not the distances to the nearest and the farthest neighbour.
    let are_distances_near = density_error <= 4.0 * relative_rounding && spacing_error <= relative_rounding;
    let are_errors_small = density_error.max(spacing_error).max(area_error) <= MAX_ERROR;
    let is_area_undecided = is_tied || normal_rounding >= 0.1;

    let is_right = are_distances_near && is_area_near && are_errors_small;
    let is_excusable = (are_distances_near && (is_area_near || is_area_undecided)) || relative_rounding >= 0.1;
    record_error(audit, 100.0 * density_error, is_right, is_excusable);
}

/// The area of the origin's Voronoi cell in the plane with this normal, within half the reach. Coincident points share
/// their cell. Unlike the shader, this clips a many-sided polygon by each bisector in turn (Sutherland and Hodgman,
/// 1974).
fn voronoi_area(offsets: &[DVec3], normal: DVec3, reach: f64) -> f64 {
    const SIDES: u32 = 720;
    let (across, along) = normal.any_orthonormal_pair();
    let projected = offsets.iter().map(|offset| DVec2::new(offset.dot(across), offset.dot(along)));
    let (coincident, neighbours): (Vec<_>, Vec<_>) = projected.partition(|offset| offset.length() < 1e-6 * reach);
    let edges = |polygon: &[DVec2]| {
        polygon.iter().zip(polygon.iter().cycle().skip(1)).map(|(a, b)| (*a, *b)).collect::<Vec<_>>()
    };
    let mut cell: Vec<_> =
        (0..SIDES).map(|side| DVec2::from_angle(TAU * f64::from(side) / f64::from(SIDES)) * reach / 2.0).collect();
    for neighbour in neighbours {
        // The height is negative on the origin's side of the bisector.
        let height = |corner: DVec2| (corner - neighbour / 2.0).dot(neighbour);
        let clip = |(a, b): (DVec2, DVec2)| {
            let crosses = (height(a) < 0.0) != (height(b) < 0.0);
            let crossing = crosses.then(|| a.lerp(b, height(a) / (height(a) - height(b))));
            (height(a) < 0.0).then_some(a).into_iter().chain(crossing)
        };
        cell = edges(&cell).into_iter().flat_map(clip).collect();
    }
    let area = edges(&cell).iter().map(|(a, b)| a.perp_dot(*b) / 2.0).sum::<f64>();
    area / coincident.len() as f64
}
