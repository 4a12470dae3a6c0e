//! Fewer points: one in each voxel, or none nearer to another than a spacing. They are points of the input, unmoved.

use glam::{DVec3, Vec3};
use serde_json::json;

use super::enquiry::usual_reach;
use super::reference::Sample;
use super::{OF_POINTS, choose, length_spec, points, present, tidy};
use crate::analysis::audit::Audit;
use crate::analysis::{Analysis, Context, Coordinates, Evidence, Habits, Outcome, Verdict};
use crate::data::settings::{Declared, Slider, Spec, Type, choices, object, settings};
use crate::data::{Bounds, short};
use crate::error::{Result, refuse};
use crate::gpu::shaders::analysis::cloud::{spacing, voxels};
use crate::gpu::{Bind, Bindings, Buffer, Gpu, NONE, shader_struct};
use crate::resident::{Geometry, Part};
use crate::spatial::octree::{Design, Octree, Variant};
use crate::spatial::{Cloud, Cube, DEEPEST_LEVEL, Search};

pub static ANALYSIS: Analysis = Analysis {
    name: "thin",
    title: "Thin",
    help: "Fewer points, evenly spread. Those that stay are not moved.",
    specs: Params::specs,
    run: |context| Box::pin(run(context)),
    verify: Some(verify),
    habits: Habits { samples_input: true, ..Habits::NONE },
    coordinates: Coordinates::DistancesOnly,
    ..OF_POINTS
};

choices! { enum Method { Voxel = "voxel" "Voxel", Spacing = "spacing" "Least spacing" } }

settings! {
    struct Params {
        /// Keep the point nearest the centre of each voxel, or as many as fit with no two nearer than `spacing`.
        method: Method = Method::Voxel, Spec::new("Method", Method::CHOICE);
        /// A voxel's side, or the least spacing. Voxels begin at its multiples. Automatic: what `most` needs, else about twice the cloud's own.
        spacing: Option<f64> = None, length_spec("Spacing");
        /// Choose the spacing so that no more points than this stay, and usually over nine tenths as many.
        most: Option<u32> = None, Spec::new("At most", Type::Count).range(8.0, 1e9).slider(Slider::Logarithmic(1e3, 1e7));
    }
}

shader_struct! {
    struct Voxels { corner: Vec3, first: u32, per_unit: Vec3, chooses: u32 }
}

async fn run(context: &Context<'_>) -> Result<Outcome> {
    let (gpu, geometry, params) = (context.gpu, points(context, "points")?, Params::read(context.settings)?);
    let kept_at = async |size: f64| {
        let flags = match params.method {
            Method::Voxel => one_in_each_voxel(gpu, &Cloud::of(geometry), size).await?,
            Method::Spacing => spaced_apart(context, geometry, size).await?,
        };
        gpu.compact(flags).await
    };
    let usual = tidy(1.25 * usual_reach(context, geometry).await?);
    let (automatic, kept) = match (params.spacing, params.most.map(f64::from)) {
        (None, Some(most)) => {
            let extent = Cloud::of(geometry).bounds.size().max_element();
            // Twice the extent leaves eight voxels at most.
            let limits = [(usual / 16.0).max(finest_voxel(extent)), (2.0 * extent).max(usual)].map(tidy);
            let guess = usual / 2.0 * (present(geometry) as f64 / most).sqrt();
            spacing_for(most, guess, limits, kept_at).await?
        }
        (spacing, _) => (usual, kept_at(spacing.unwrap_or(usual)).await?),
    };
    let mut outcome = choose::keep_listed(gpu, geometry, kept).await?;
    let is_overruled = params.most.is_some() && params.spacing.is_some();
    outcome.warnings.extend(is_overruled.then(|| "`most` has no effect while `spacing` is set".to_owned()));
    Ok(Outcome { automatic: object(json!({ "spacing": automatic })), ..outcome })
}

/// A spacing of two digits that keeps nearly `most` points, and those points. The wider limit must be known to keep no more.
async fn spacing_for(
    most: f64,
    mut guess: f64,
    [mut too_fine, mut wide_enough]: [f64; 2],
    kept_at: impl AsyncFn(f64) -> Result<Buffer<u32>>,
) -> Result<(f64, Buffer<u32>)> {
    /// They take the points to lie on a surface. After them, the interval is halved.
    const GUESSES: usize = 3;
    let mut too_few = None;
    for tries in 0.. {
        let candidates = (tries < GUESSES).then_some(guess).into_iter().chain([too_fine.sqrt() * wide_enough.sqrt()]);
        let Some(size) = candidates.map(tidy).find(|size| too_fine < *size && *size < wide_enough) else { break };
        let kept = kept_at(size).await?;
        let share = kept.len() as f64 / most;
        if share > 1.0 {
            too_fine = size;
        } else if share < 0.9 {
            (wide_enough, too_few) = (size, Some(kept));
        } else {
            return Ok((size, kept));
        }
        guess = size * (share / 0.95).sqrt();
    }
    match too_few {
        Some(kept) => Ok((wide_enough, kept)),
        None => Ok((wide_enough, kept_at(wide_enough).await?)),
    }
}

fn finest_voxel(extent: f64) -> f64 {
    1.1 * extent / f64::from(1 << DEEPEST_LEVEL)
}

async fn one_in_each_voxel(gpu: &Gpu, cloud: &Cloud<'_>, size: f64) -> Result<Buffer<u32>> {
    let origin = (cloud.bounds.min / size).floor() * size;
    let across = ((cloud.bounds.max - origin).max_element() / size).floor() + 1.0;
    let Some(max_level) = (0..=DEEPEST_LEVEL).find(|level| origin.is_finite() && f64::from(1 << level) >= across)
    else {
        let least = short(finest_voxel(cloud.bounds.size().max_element()), 2);
        refuse!(
            "spacing: voxels over this cloud must be at least {least}; crop it, remove outliers, or use the least spacing"
        );
    };
    let (cube, variant) = (Cube { origin, size: size * f64::from(1 << max_level) }, Variant::Compressed);
    let tree = Octree::build(gpu, cloud, cube, Design { variant, max_level, leaf_size: 0 }).await?;
    let (least, chosen) = (gpu.filled(tree.nodes.count(), NONE)?, gpu.filled(tree.nodes.count(), NONE)?);
    let shared = Bindings::default().bind("leaves", &tree.leaves).bind("least", &least).bind("chosen", &chosen);
    // From the voxel at the vertices' origin, so that a far corner costs no digits.
    let corner = cloud.local((cloud.placement.translation / size).round() * size).as_vec3();
    for chooses in 0..2 {
        for (first, part) in Part::numbered(cloud.parts) {
            let voxels = Voxels { corner, first: first as u32, per_unit: (cloud.scale() / size).as_vec3(), chooses };
            let call = gpu.kernel(&voxels::COMPETE).with(&shared).uniform("voxels", &voxels);
            call.bind("vertices", &part.vertices).run(part.vertices.len())?;
        }
    }
    let flags = cloud.array(gpu)?;
    gpu.kernel(&voxels::FLAG_CHOSEN).with(&shared).bind("flags", &flags).run(flags.len())?;
    Ok(flags)
}

async fn spaced_apart(context: &Context<'_>, geometry: &Geometry, size: f64) -> Result<Buffer<u32>> {
    let (gpu, search) = (context.gpu, Search::of(context.gpu, geometry)?);
    let states = gpu.zeros::<u32>(search.points.count())?;
    // Points at exactly the spacing both stay.
    let shared = Bindings::default().uniform("bound", &search.bound(size).next_down()).bind("states", &states);
    loop {
        let any_lost = gpu.zeros::<u32>(1)?;
        let contest = || gpu.kernel(&spacing::CONTEST).with(&shared).bind("any_lost", &any_lost);
        search.walk((gpu, context.job), "Thinning", &search.points, contest).await?;
        if gpu.last(&any_lost).await? == 0 {
            break;
        }
        search
            .walk((gpu, context.job), "Thinning", &search.points, || gpu.kernel(&spacing::DROP_THE_NEAR).with(&shared))
            .await?;
    }
    let flags = Cloud::of(geometry).results(gpu, 0)?;
    let call = gpu.kernel(&spacing::FLAG_KEPT).with(&shared).bind("order", &search.points.order);
    call.bind("flags", &flags).run(states.len())?;
    Ok(flags)
}

/// A point that stays has no rival among the others that stay, and one that goes has.
fn verify(evidence: &Evidence) -> Result<Verdict> {
    let (sample, params, mut audit) = (Sample::among_first(evidence)?, evidence.params::<Params>()?, Audit::default());
    let (is_kept, size) = (sample.kept()?, params.spacing.unwrap_or_default());
    let kept: Vec<(usize, DVec3)> =
        sample.among().iter().copied().enumerate().filter(|(row, _)| is_kept[*row]).collect();
    // A flat cloud may lie in a face of its voxels, and rounding cannot part it there.
    let spanned = Bounds::around(sample.among().iter().copied())
        .map_or(DVec3::ONE, |bounds| bounds.size().cmpgt(DVec3::ZERO).into());
    for row in sample.of_both_fates(&is_kept) {
        let (own, rounding) = (sample.among()[row], sample.rounding(sample.among()[row], 2.0 * size));
        let slack = if is_kept[row] { -rounding } else { rounding };
        let centre = ((own / size).floor() + 0.5) * size;
        let is_in_voxel =
            |point: DVec3, slack: f64| ((point - centre) * spanned).abs().max_element() <= size / 2.0 + slack;
        let is_rival = |other: DVec3| match params.method {
            Method::Spacing => other.distance(own) < size + slack,
            Method::Voxel => {
                is_in_voxel(other, slack)
                    && (is_kept[row] || other.distance(centre) <= own.distance(centre) + 2.0 * slack)
            }
        };
        if params.method == Method::Spacing || is_in_voxel(own, -rounding) {
            audit.judged(kept.iter().any(|&(other, at)| other != row && is_rival(at)) != is_kept[row]);
        }
    }
    Ok(audit.verdict(""))
}
