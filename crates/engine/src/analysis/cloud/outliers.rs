//! Outlier removal, by either of two standard filters.
//!
//! Statistical outlier removal (Rusu et al., 2008) drops a point if its mean distance to its k nearest neighbours is
//! several standard deviations above the cloud's mean. Radius outlier removal drops a point if too few others lie
//! within a radius.

use std::rc::Rc;

use glam::DVec3;
use serde_json::json;

use super::choose;
use super::input::{POINTS_INFO, POINTS_PRESENTER, count_spec, length_spec, limit_k, points};
use super::patches::PatchFrames;
use super::query::{NeighbourQuery, NeighbourRange, typical_reach};
use super::reference::{Sample, record};
use crate::analysis::audit::{Audit, named};
use crate::analysis::automatic::tidy;
use crate::analysis::distribution::Distribution;
use crate::analysis::{
    Analysis, Context, Coordinates, Fact, Illustration, Info, Outcome, Presenter, Verdict, VerifyInput,
};
use crate::resident::{Attribute, Deferred, Geometry, Resident};
use crate::spatial::{MAX_NEIGHBOURS, QueryBatch};
use octant_data::error::Result;
use octant_data::settings::{Slider, Spec, Type, choices, object, settings};
use octant_data::{Array, Dataset, TrueShape, grouped};
use octant_gpu::shaders::analysis::cloud::neighbours::MEAN_DISTANCES;
use octant_gpu::{Bind, Buffer, Gpu, Job, MISSING};

/// Mean distances that differ by less than this fraction differ only by rounding, as on a regular grid.
const MIN_RELATIVE_MARGIN: f64 = 1e-4;

/// Mean distances above this multiple of the 90th percentile are left out of the statistics. A single point that far
/// out would raise the limit above all the other outliers.
const GROSS_OUTLIER_FACTOR: f64 = 100.0;

/// Verify recomputes every mean distance in a cloud of up to this many points.
const MAX_POINTS_FOR_LIMIT: usize = 4096;
/// The relative error that summing in f32 may cause in the limit.
const LIMIT_ROUNDING: f64 = 1e-4;
/// The name of the array of mean distances among the extras of Verify's sample.
const MEANS: &str = "mean distance";

choices! { pub enum Method { Statistical = "statistical" "Statistical", Radius = "radius" "Radius" } }

settings! {
    pub struct Params {
        /// Remove points whose neighbours are unusually far, or points with too few others within a radius.
        method: Method = Method::Statistical, Spec::new("Method", Method::CHOICE);
        /// The number of neighbours over which each point's mean distance is taken.
        k: u32 = 8, count_spec("Neighbours", 1, MAX_NEIGHBOURS - 1).when("method", &["statistical"]);
        /// A point is removed if its mean distance is more than this many standard deviations above the cloud's mean.
        deviations: f64 = 3.0,
            Spec::new("Deviations", Type::Number).range(0.0, 1e6).slider(Slider::Linear(0.0, 10.0)).when("method", &["statistical"]);
        /// The search radius. Automatic: a radius that usually holds about 30 points on a surface.
        radius: Option<f64> = None, length_spec("Radius").when("method", &["radius"]);
        /// A point is removed if it has fewer neighbours than this within the radius.
        min_count: u32 = 3, count_spec("Min neighbours", 1, 1_000_000).when("method", &["radius"]);
        /// Draw the removed points in red. They are not saved or passed on.
        show_removed: bool = true, Spec::new("Show removed", Type::Flag);
    }
}

/// Removes the points that lie apart from the rest.
pub struct Outliers;

impl Analysis for Outliers {
    type Params = Params;
    type Evidence = PatchFrames;

    const INFO: Info = Info {
        name: "outliers",
        title: "Remove outliers",
        help: "The cloud without the points that lie apart from the rest.",
        coordinates: Coordinates::DistancesOnly,
        ..POINTS_INFO
    };

    const PRESENTER: Presenter = POINTS_PRESENTER;

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, PatchFrames)> {
        let gpu = context.gpu;
        let geometry = points(context, "points")?;
        let radius = automatic_radius(typical_reach(context, geometry).await?);
        let mut facts = Vec::new();
        let mut warnings = Vec::new();
        let reach = match params.method {
            Method::Statistical => NeighbourRange::Nearest(limit_k(params.k + 1, geometry, &mut warnings)),
            Method::Radius => NeighbourRange::Within(params.radius.unwrap_or(radius)),
        };
        let query = NeighbourQuery::new(context, geometry, None, reach).await?;
        let (values, unit, wanted) = match reach {
            NeighbourRange::Nearest(k) => {
                let means = mean_distances(gpu, &query, k).await?;
                let all = Distribution::of(gpu, &means, query.unit).await?;
                let limit;
                (limit, facts) = limit_of_means(all, &params, context.shape).await?;
                (means, query.unit, [0.0, limit])
            }
            NeighbourRange::Within(radius) => {
                let counts = query.counts(radius).await?;
                (gpu.as_floats(&counts)?, 1.0, [f64::from(params.min_count) + 1.0, f64::INFINITY])
            }
        };
        let attribute = Attribute::spread(gpu, "", &geometry.parts, &values, unit)?;
        let columns = attribute.columns(gpu, context.job, &geometry.parts).await?;
        let flags = |invert| choose::by_value(gpu, geometry, &columns, &[wanted], invert);
        let mut outcome = choose::keep(gpu, geometry, flags(false)?).await?;
        if params.show_removed {
            let removed = geometry.select(gpu, gpu.compact(flags(true)?).await?).await?;
            outcome.view.illustrations.push(Illustration {
                name: "Removed".into(),
                note: Some(grouped(removed.vertex_count() as u64)),
                resident: removed.into(),
                display: object(json!({ "colour_by": "", "colour": "#f0323c", "width": 3.5 })),
            });
        }
        outcome.facts.extend(facts);
        outcome.warnings.extend(warnings);
        if let (Method::Statistical, Resident::Geometry(kept)) = (params.method, &outcome.result) {
            let claims = OutlierClaims { gpu: gpu.clone(), kept: kept.clone(), means: values, unit };
            outcome.claims = Some(Deferred::new(Rc::new(claims), |claims| Box::pin(claims.read())));
        }
        outcome.automatic = object(json!({ "radius": radius }));
        Ok((outcome, query.patches.frames()))
    }

    fn verify(input: &VerifyInput, params: Params, frames: PatchFrames) -> Result<Verdict> {
        let sample = Sample::among_first(input, frames)?;
        let is_kept = sample.kept()?;
        let rows = sample.kept_and_removed_rows(&is_kept, sample.affordable_rows().min(1024));
        let mut audit = Audit::default();
        if params.method == Method::Radius {
            for row in rows {
                let counts = sample.counts_within(sample.among()[row], params.radius.unwrap_or_default());
                let [stays, must_stay, may_stay] = counts.map(|count| count > params.min_count as usize);
                record(&mut audit, is_kept[row] == stays, must_stay != may_stay);
            }
            return Ok(audit.verdict(""));
        }

        // The limit depends on every point. In a large cloud it is summed here from the GPU's mean distances, and those
        // are checked at the sampled rows.
        let claimed = named(input.sample.points().map_or(&[], |points| &points.extras), MEANS)?;
        let placed = || (0..is_kept.len()).filter(|row| sample.among()[*row].is_finite());
        let exact = |row: usize| mean_distance(&sample, sample.among()[row], params.k);
        let limit = match is_kept.len() <= MAX_POINTS_FOR_LIMIT {
            true => statistical_limit(placed().map(exact).collect(), &params),
            false => statistical_limit(placed().map(|row| claimed.get(row, 0)).collect(), &params),
        };
        for row in rows {
            let mean = exact(row);
            let rounding = sample.rounding(sample.among()[row], 4.0 * mean);
            // A search shortens the distances to a no-data height, which is far beyond the limit either way.
            let is_gross = mean.min(claimed.get(row, 0)) > 1e6 * limit;
            if is_gross || (claimed.get(row, 0) - mean).abs() <= rounding {
                record(
                    &mut audit,
                    is_kept[row] == (mean <= limit),
                    (mean - limit).abs() <= rounding + LIMIT_ROUNDING * limit,
                );
            } else {
                audit.judged(false);
            }
        }
        // Every other row must be kept if and only if its own mean distance is within the limit.
        for row in placed().filter(|row| is_kept[*row] != (claimed.get(*row, 0) <= limit)) {
            let rounding = sample.rounding(sample.among()[row], 4.0 * limit) + LIMIT_ROUNDING * limit;
            let is_tied = (claimed.get(row, 0) - limit).abs() <= rounding;
            if !is_tied {
                audit.judged(false);
            }
        }
        let mut verdict = audit.verdict("");
        verdict.facts.push(Fact::length("limit", "Limit, recomputed", limit, &input.shape));
        Ok(verdict)
    }
}

pub fn automatic_radius(typical_reach: f64) -> f64 {
    tidy(2.0 * typical_reach)
}

/// Each point's mean distance to the others among its `k` nearest points, in the query's unit.
pub async fn mean_distances(gpu: &Gpu, query: &NeighbourQuery<'_>, k: u32) -> Result<Buffer<f32>> {
    let means = query.query_points.positions().results(gpu, MISSING)?;
    let average = |batch: &QueryBatch| {
        gpu.kernel(&MEAN_DISTANCES).with(&batch.bindings).bind("distances", &means).run(batch.count)
    };
    query.nearest(k, average).await?;
    Ok(means)
}

/// The mean distance above which a point is removed, and the facts that report it.
pub async fn limit_of_means(means: Distribution, params: &Params, shape: &TrueShape) -> Result<(f64, Vec<Fact>)> {
    // A cluster of duplicates, such as null returns, says nothing about the spacing of the other points.
    let all = means.positive().await?;
    let [percentile_90] = all.percentiles([90]).await?;
    let Distribution { mean, deviation, .. } =
        if percentile_90 > 0.0 { all.up_to(GROSS_OUTLIER_FACTOR * percentile_90).await? } else { all };
    let limit = mean + (params.deviations * deviation).max(MIN_RELATIVE_MARGIN * mean);
    let facts = vec![
        Fact::length("mean", "Usual mean distance", mean, shape),
        Fact::length("limit", "Removed above", limit, shape),
    ];
    Ok((limit, facts))
}

/// The points that were kept, and every point's mean distance.
struct OutlierClaims {
    gpu: Gpu,
    kept: Rc<Geometry>,
    means: Buffer<f32>,
    unit: f64,
}

impl OutlierClaims {
    async fn read(&self) -> Result<Dataset> {
        let mut sample = self.kept.sample(&self.gpu, &Job::default()).await?;
        let length = |mean: f32| if mean == MISSING { f64::NAN } else { f64::from(mean) * self.unit };
        let means: Vec<f64> = self.gpu.read(&self.means).await?.into_iter().map(length).collect();
        if let Some(points) = sample.points_mut() {
            points.extras.push(Array::new(MEANS, 1, means.into()));
        }
        Ok(sample)
    }
}

fn mean_distance(sample: &Sample, position: DVec3, k: u32) -> f64 {
    let nearest = sample.nearest(position, k as usize + 1);
    nearest.iter().map(|(distance, _)| distance).sum::<f64>() / (nearest.len().max(2) - 1) as f64
}

fn statistical_limit(mut means: Vec<f64>, params: &Params) -> f64 {
    means.retain(|mean| *mean > 0.0);
    means.sort_by(f64::total_cmp);
    let Some(last) = means.len().checked_sub(1) else { return 0.0 };
    let place = 0.9 * last as f64;
    let [below, above] = [place.floor(), place.ceil()].map(|place| means[place as usize]);
    means.retain(|mean| *mean <= GROSS_OUTLIER_FACTOR * (below + (above - below) * place.fract()));
    let count = means.len() as f64;
    let mean = means.iter().sum::<f64>() / count;
    let deviation = (means.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / count).sqrt();
    mean + (params.deviations * deviation).max(MIN_RELATIVE_MARGIN * mean)
}
