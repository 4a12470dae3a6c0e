//! Downsampling that keeps a subset of the input's points, unmoved. Voxel-grid downsampling keeps one point in each
//! voxel. Poisson-disk subsampling keeps points that are at least a minimum spacing apart.

mod params;
mod verify;
mod voxels;

use std::rc::Rc;

use glam::DVec3;
use serde_json::json;

pub use self::params::{Method, Params};
use super::choose;
use super::input::{POINTS_INFO, POINTS_PRESENTER, points, present};
use super::patches::{PatchFrames, Patches};
use super::query::typical_reach;
use super::rounding::Rounding;
use crate::analysis::automatic::tidy;
use crate::analysis::{Analysis, Context, Coordinates, Info, Outcome, Presenter, Verdict, VerifyInput};
use crate::resident::Geometry;
use octant_data::error::Result;
use octant_data::settings::object;
use octant_gpu::shaders::analysis::cloud::spacing;
use octant_gpu::{Bind, Bindings, Buffer};

/// Keeps an evenly spread subset of the points.
pub struct Thin;

impl Analysis for Thin {
    type Params = Params;
    type Evidence = PatchFrames;

    const INFO: Info = Info {
        name: "thin",
        title: "Thin",
        help: "Fewer points, evenly spread. Those that stay are not moved.",
        coordinates: Coordinates::DistancesOnly,
        ..POINTS_INFO
    };

    const PRESENTER: Presenter = Presenter { samples_input: true, ..POINTS_PRESENTER };

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, PatchFrames)> {
        let gpu = context.gpu;
        let geometry = points(context, "points")?;
        let patches = Patches::of(context, geometry).await?;
        let cloud = CloudSize {
            count: present(geometry) as u64,
            extent: geometry.positions().bounds.size().max_element(),
            main_extent: patches.main(geometry).bulk_bounds().size().max_element(),
            typical_reach: typical_reach(context, geometry).await?,
        };
        let thin = async |size: f64| {
            let kept = kept_at(context, geometry, params.method, size).await?;
            Ok((kept.len() as u64, kept))
        };
        let (automatic, kept) = thin_as_asked(&params, &cloud, thin).await?;
        let mut outcome = choose::keep_listed(gpu, geometry, kept).await?;
        outcome.warnings.extend(params.warning());
        let frames = patches.holding(1, params.spacing.unwrap_or(automatic)).frames();
        outcome.automatic = object(json!({ "spacing": automatic }));
        Ok((outcome, frames))
    }

    fn verify(input: &VerifyInput, params: Params, frames: PatchFrames) -> Result<Verdict> {
        verify::verify(input, params, frames)
    }
}

/// The figures of a cloud from which the automatic spacing is chosen.
pub struct CloudSize {
    pub count: u64,
    /// The longest side of the box around all the points, and of the box around the bulk of the main patch.
    pub extent: f64,
    pub main_extent: f64,
    pub typical_reach: f64,
}

/// Returns the automatic spacing, and the selection at the spacing that applies. `thin` gives the number of points that
/// a spacing keeps, and their selection.
pub async fn thin_as_asked<T>(
    params: &Params,
    cloud: &CloudSize,
    thin: impl AsyncFn(f64) -> Result<(u64, T)>,
) -> Result<(f64, T)> {
    let typical_spacing = tidy(1.25 * cloud.typical_reach);
    let (None, Some(max_points)) = (params.spacing, params.most.map(f64::from)) else {
        return Ok((typical_spacing, thin(params.spacing.unwrap_or(typical_spacing)).await?.1));
    };
    let too_fine = (typical_spacing / 16.0).max(voxels::finest_size(cloud.main_extent));
    // A spacing of twice the extent leaves at most eight voxels, so it serves as the upper limit.
    let wide_enough = (2.0 * cloud.extent).max(typical_spacing);
    let guess = typical_spacing / 2.0 * (cloud.count as f64 / max_points).sqrt();
    spacing_for(max_points, guess, [too_fine, wide_enough].map(tidy), thin).await
}

/// The rows that are kept at a spacing, in ascending order.
pub async fn kept_at(context: &Context<'_>, geometry: &Rc<Geometry>, method: Method, size: f64) -> Result<Buffer<u32>> {
    let patches = Patches::of(context, geometry).await?.holding(1, size);
    kept_rows_by_patch(context, geometry, &patches, method, size).await
}

/// Like `kept_at`, in the cloud's own f32 frame.
async fn kept_rows(context: &Context<'_>, geometry: &Rc<Geometry>, method: Method, size: f64) -> Result<Buffer<u32>> {
    match method {
        Method::Voxel => voxels::kept_rows(context.gpu, geometry, size).await,
        Method::Spacing => context.gpu.compact(spaced_apart(context, geometry, size).await?).await,
    }
}

/// Like `kept_rows`, with each patch thinned by itself. The remaining points are thinned by themselves too, because the
/// voxel grid may not reach over the whole cloud.
async fn kept_rows_by_patch(
    context: &Context<'_>,
    geometry: &Rc<Geometry>,
    patches: &Patches,
    method: Method,
    size: f64,
) -> Result<Buffer<u32>> {
    let gpu = context.gpu;
    if patches.0.is_empty() {
        return kept_rows(context, geometry, method, size).await;
    }
    // Inner patches come last, so in reverse order each set can leave out the points that are thinned already.
    let mut is_done = vec![false; geometry.vertex_count()];
    let mut kept = Vec::new();
    let members: Vec<_> = patches.members().collect();
    let all_rows: Rc<[u32]> = (0..geometry.vertex_count() as u32).collect();
    let sets = members.iter().rev().map(|member| (&member.geometry, &member.rows)).chain([(geometry, &all_rows)]);
    for (points, rows) in sets {
        let everywhere = [(DVec3::X, [f64::NEG_INFINITY, f64::INFINITY])];
        let mut own = gpu.read(&gpu.compact(choose::inside(gpu, points, &everywhere, false)?).await?).await?;
        own.retain(|row| !std::mem::replace(&mut is_done[rows[*row as usize] as usize], true));
        if !own.is_empty() {
            let rest = Rc::new(points.select(gpu, gpu.upload(&own)?).await?);
            let staying = gpu.read(&kept_rows(context, &rest, method, size).await?).await?;
            kept.extend(staying.into_iter().map(|row| rows[own[row as usize] as usize]));
        }
    }
    kept.sort_unstable();
    gpu.upload(&kept)
}

/// Searches for a two-digit spacing that keeps nearly `max_points` points, and returns it with the kept rows. The
/// spacing `wide_enough` must be known to keep no more than that.
async fn spacing_for<T>(
    max_points: f64,
    mut guess: f64,
    [mut too_fine, mut wide_enough]: [f64; 2],
    thin: impl AsyncFn(f64) -> Result<(u64, T)>,
) -> Result<(f64, T)> {
    /// This many guesses assume that the points lie on a surface. Bisection follows.
    const GUESSES: usize = 3;
    let mut too_few = None;
    for tries in 0.. {
        let candidates = (tries < GUESSES).then_some(guess).into_iter().chain([too_fine.sqrt() * wide_enough.sqrt()]);
        let Some(size) = candidates.map(tidy).find(|size| too_fine < *size && *size < wide_enough) else { break };
        let (count, kept) = thin(size).await?;
        let fraction = count as f64 / max_points;
        if fraction > 1.0 {
            too_fine = size;
        } else if fraction < 0.9 {
            wide_enough = size;
            too_few = Some(kept);
        } else {
            return Ok((size, kept));
        }
        guess = size * (fraction / 0.95).sqrt();
    }
    match too_few {
        Some(kept) => Ok((wide_enough, kept)),
        None => Ok((wide_enough, thin(wide_enough).await?.1)),
    }
}

/// Flags a maximal set of points that are at least `size` apart.
async fn spaced_apart(context: &Context<'_>, geometry: &Geometry, size: f64) -> Result<Buffer<u32>> {
    let gpu = context.gpu;
    let search = geometry.search(context.gpu)?;
    let states = gpu.zeros::<u32>(search.points.count())?;
    // Two points that are exactly the spacing apart are both kept.
    let rounding = Rounding::of(geometry, size, 2);
    let radius = search.radius(size - rounding.absolute.length(), rounding.relative);
    let shared = Bindings::default().uniform("radius", &radius).bind("states", &states);
    loop {
        let any_lost = gpu.zeros::<u32>(1)?;
        let contest = || gpu.kernel(&spacing::CONTEST).with(&shared).bind("any_lost", &any_lost);
        search.walk(gpu, context.job, "Thinning", &search.points, contest).await?;
        if gpu.last(&any_lost).await? == 0 {
            break;
        }
        let drop_neighbours = || gpu.kernel(&spacing::DROP_NEIGHBOURS).with(&shared);
        search.walk(gpu, context.job, "Thinning", &search.points, drop_neighbours).await?;
    }
    let flags = geometry.positions().results(gpu, 0)?;
    let call = gpu.kernel(&spacing::FLAG_KEPT).with(&shared).bind("order", &search.points.order);
    call.bind("flags", &flags).run(states.len())?;
    Ok(flags)
}
