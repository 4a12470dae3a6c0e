//! Normal estimation by principal component analysis of each point's k nearest neighbours (Hoppe et al., 1992). The
//! curvature is the surface variation of Pauly, Gross and Kobbelt (2002).
//!
//! To face outward, normals are oriented along a minimum spanning tree of the neighbour graph (`orient.wgsl`), with
//! extra edges across sharp folds (`folds.rs`).

mod folds;
mod params;
mod verify;

pub use params::{Orient, Params};

use std::rc::Rc;

use glam::{DVec3, Vec3, Vec4};
use serde_json::json;

use self::params::Evidence;
use super::input::{POINTS_INFO, POINTS_PRESENTER, limit_k, points, present};
use super::query::{NeighbourQuery, NeighbourRange, typical_reach};
use crate::analysis::distribution::Distribution;
use crate::analysis::{Analysis, Context, Fact, Guide, Info, Outcome, Presenter, Verdict, VerifyInput};
use crate::resident::{Attribute, Column, Geometry, Meaning};
use crate::spatial::{Part, QueryBatch, Search};
use octant_data::error::{Result, refuse};
use octant_data::grouped;
use octant_data::settings::{filled_in, object};
use octant_gpu::shaders::analysis::cloud::{normals, orient};
use octant_gpu::{Bind, Bindings, Buffer, Call, Gpu, Job, MISSING, NONE, shader_struct};

/// The words stored for each point: eight edges, and two words that hold a byte of marks for each edge.
const EDGE_WORDS: usize = 10;
/// The weight of "up" relative to "outward". It decides the side of a flat surface, which has no outward side.
const UP_WEIGHT: f64 = 0.25;

shader_struct! {
    struct OrientationTarget { along: Vec3, outward: f32, typical_reach: f32, _pad: [u32; 3] }
}

/// Which way normals are to face.
#[derive(Clone, Copy)]
struct Facing {
    orient: Orient,
    up: DVec3,
    viewpoint: DVec3,
}

/// The neighbour-graph edges of consecutive points, with the index of the first of those points.
type Edges = (u32, Buffer<u32>);

/// Estimates an oriented normal and a curvature at each point.
pub struct Normals;

impl Analysis for Normals {
    type Params = Params;
    type Evidence = Evidence;

    const INFO: Info = Info {
        name: "normals",
        title: "Normals",
        help: "Which way the surface faces at each point, and how curved it is there.",
        ..POINTS_INFO
    };

    const PRESENTER: Presenter = Presenter {
        guide: |settings| {
            let params = filled_in::<Params>(settings).ok().filter(|params| params.orient == Some(Orient::Viewpoint));
            Guide { marks: params.map(|params| params.viewpoint).into_iter().collect(), ..Guide::default() }
        },
        ..POINTS_PRESENTER
    };

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, Evidence)> {
        estimate(context, points(context, "points")?, params).await
    }

    fn verify(input: &VerifyInput, params: Params, evidence: Evidence) -> Result<Verdict> {
        verify::verify(input, params, evidence)
    }
}

/// In an aerial survey every surface faces up, and trees would mislead a propagation over the surface.
pub fn automatic_orient(is_classified: bool, main_patch: &Geometry) -> Orient {
    let size = main_patch.bulk_bounds().size();
    if is_classified && size.z < 0.4 * size.x.max(size.y) { Orient::Up } else { Orient::Surface }
}

pub(super) async fn estimate(
    context: &Context<'_>,
    geometry: &Rc<Geometry>,
    params: Params,
) -> Result<(Outcome, Evidence)> {
    let gpu = context.gpu;
    let cloud = geometry.positions();
    let count = present(geometry);
    let mut warnings = Vec::new();
    require_enough_points(count as u64)?;
    let k = limit_k(params.k, geometry, &mut warnings);
    let query = NeighbourQuery::new(context, geometry, None, NeighbourRange::Nearest(k)).await?;
    let is_classified = geometry.attributes.iter().any(|attribute| attribute.meaning == Meaning::Class);
    let automatic_orientation = automatic_orient(is_classified, query.patches.main(geometry));
    let orient = params.orient.unwrap_or(automatic_orientation);
    let facing = Facing { orient, up: geometry.presentation.up(), viewpoint: params.viewpoint };
    let curvatures = cloud.results(gpu, MISSING)?;
    let column = |part: &Part| {
        Ok(Column { values: gpu.filled(4 * part.vertices.len(), MISSING)?, stride: 4, base: 0.0, scale: 1.0 })
    };
    let columns: Vec<Column> = geometry.parts.iter().map(column).collect::<Result<_>>()?;
    for (search, among) in query.searches() {
        let fitted = fit_and_orient(context, among, search, k, facing).await?;
        for ((first, _), column) in Part::numbered(&geometry.parts).zip(&columns) {
            (gpu.kernel(&normals::SCATTER_NORMALS).with(&fitted).uniform("first", &(first as u32)))
                .bind("normals", &column.values.clone().cast::<Vec4>())
                .bind("own_curvatures", &curvatures)
                .run(search.points.count())?;
        }
    }
    let spread = Distribution::of(gpu, &curvatures, 1.0).await?;
    let facts = summarise(count as u64, &spread, &mut warnings).await?;
    let own = vec![
        Attribute::stored("normal", Meaning::Vector, columns),
        Attribute::spread(gpu, "curvature", &geometry.parts, &curvatures, 1.0)?,
    ];
    let automatic = object(json!({ "orient": automatic_orientation }));
    let evidence = Evidence { up: facing.up, frames: query.patches.frames() };
    Ok((Outcome { facts, warnings, automatic, ..Outcome::of(geometry.with(own, Vec::new())) }, evidence))
}

pub fn require_enough_points(count: u64) -> Result<()> {
    if count < 3 {
        refuse!("points: a normal needs at least 3 points, and there are {count}");
    }
    Ok(())
}

/// The facts of a run on `count` points.
pub async fn summarise(count: u64, curvatures: &Distribution, warnings: &mut Vec<String>) -> Result<Vec<Fact>> {
    warnings.extend((curvatures.count() < count).then(|| {
        let lines = grouped(count - curvatures.count());
        format!(
            "the neighbours of {lines} points lie on a line, so their normals are arbitrary; raise k, or thin first"
        )
    }));
    let mut facts = vec![Fact::count("points", "Points", count)];
    facts.extend(curvatures.facts("Curvature", None).await?);
    Ok(facts)
}

/// Fits and orients the normals of a search's points, and returns the buffers that hold them in the search's order.
async fn fit_and_orient(
    context: &Context<'_>,
    geometry: &Geometry,
    search: &Search,
    k: u32,
    facing: Facing,
) -> Result<Bindings> {
    let gpu = context.gpu;
    let orient = facing.orient;
    let count = search.points.count();
    let names = ["normal_x", "normal_y", "normal_z", "curvatures", "leanings"];
    let arrays = names.map(|_| gpu.buffer::<f32>(count)).into_iter().collect::<Result<Vec<_>>>()?;
    let shared = names.iter().zip(&arrays).fold(search.points.bindings(), |all, (name, array)| all.bind(name, array));

    let mut edges: Vec<Edges> = Vec::new();
    let fit = |batch: &QueryBatch| {
        gpu.kernel(&normals::FIT_NORMALS).with(&batch.bindings).with(&shared).run(batch.count)?;
        if orient == Orient::Surface {
            let page = gpu.buffer(EDGE_WORDS * batch.count)?;
            gpu.kernel(&normals::KEEP_EDGES)
                .with(&batch.bindings)
                .with(&shared)
                .bind("edges", &page)
                .run(batch.count)?;
            edges.push((batch.first as u32, page));
        }
        Ok(())
    };
    search.nearest(gpu, context.job, &search.points, k, fit).await?;
    over_edges(&edges, || gpu.kernel(&normals::WEIGH_EDGES).with(&shared))?;
    if orient == Orient::Surface {
        let planes = folds::FittedPlanes { normals: &arrays[..3], curvatures: &arrays[3], reaches: &arrays[4] };
        for pair in folds::find(gpu, context.job, search, &planes, geometry.bulk_bounds()).await? {
            join_across_fold(gpu, &edges, &pair);
        }
    }
    let aim = aim(context, geometry, search, facing).await?;
    gpu.kernel(&normals::SCORE_ORIENTATION).with(&shared).uniform("aim", &aim).run(count)?;
    if orient == Orient::Surface {
        propagate_orientation(gpu, context.job, edges, &arrays[4]).await?;
    }
    Ok(shared)
}

fn over_edges<'a>(edges: &[Edges], call: impl Fn() -> Call<'a>) -> Result<()> {
    edges
        .iter()
        .try_for_each(|(first, page)| call().uniform("first", first).bind("edges", page).run(page.len() / EDGE_WORDS))
}

/// Redirects the last four edges of one point of the pair to the other point, with a doubt of 0. These four edges share
/// one word of marks.
fn join_across_fold(gpu: &Gpu, edges: &[Edges], pair: &folds::FoldPair) {
    let Some((first, page)) = edges.iter().rfind(|(first, _)| *first <= pair.from) else { return };
    let count = page.len() / EDGE_WORDS;
    let write = |word: usize, bytes: [u8; 4]| gpu.write(page, word * count + (pair.from - first) as usize, &bytes);
    (4..8).for_each(|edge| write(edge, pair.to.to_le_bytes()));
    write(EDGE_WORDS - 1, [pair.is_opposed.into(); 4]);
}

async fn aim(context: &Context<'_>, geometry: &Geometry, search: &Search, facing: Facing) -> Result<OrientationTarget> {
    let Facing { orient, up, viewpoint } = facing;
    let bounds = geometry.bulk_bounds();
    let local = |position: DVec3| (position - search.centre) / search.unit;
    let (along, outward, reach) = match orient {
        // The slight tilt gives an exactly vertical wall a preferred side too.
        Orient::Up => (up + 1e-6 * DVec3::new(1.0, 0.7, 0.4), 0.0, 0.0),
        Orient::Viewpoint => {
            let shrink = local(viewpoint).length().max(1.0).recip();
            (shrink * local(viewpoint), -shrink, 0.0)
        }
        // Integrated over a closed surface, the dot product of position and outward normal is three times the volume
        // (the divergence theorem), and the term for "up" cancels.
        Orient::Surface => {
            let outward = search.unit / (bounds.size().length() / 2.0).max(1e-6 * search.unit);
            (UP_WEIGHT * up - outward * local(bounds.centre()), outward, typical_reach(context, geometry).await?)
        }
    };
    Ok(OrientationTarget {
        along: along.as_vec3(),
        outward: outward as f32,
        typical_reach: (reach / search.unit) as f32,
        ..OrientationTarget::default()
    })
}

/// Orients the normals consistently along the spanning tree, and gives each connected piece the side that most of its
/// points vote for.
async fn propagate_orientation(gpu: &Gpu, job: &Job, edges: Vec<Edges>, leanings: &Buffer<f32>) -> Result<()> {
    let count = leanings.len();
    let links = gpu.buffer::<u32>(leanings.len())?;
    let shared = Bindings::default().bind("links", &links).bind("leanings", leanings);
    gpu.kernel(&orient::START_GROUPS).with(&shared).run(count)?;
    for round in 0.. {
        job.progress("Orienting", f64::from(round) / f64::from(count.ilog2()))?;
        let doubts = gpu.filled(count, NONE)?;
        let choices = gpu.filled(count, NONE)?;
        let has_joined = gpu.zeros::<u32>(1)?;
        let shared = shared.clone().bind("doubts", &doubts).bind("choices", &choices).bind("has_joined", &has_joined);
        for chooses in 0..2 {
            over_edges(&edges, || gpu.kernel(&orient::OFFER_EDGES).constant("CHOOSES", chooses).with(&shared))?;
        }
        gpu.kernel(&orient::JOIN).with(&shared).run(count)?;
        if gpu.last(&has_joined).await? == 0 {
            break;
        }
        // Each pass makes the longest path to a group's root 1,024 times shorter.
        for _ in 0..=count.ilog(1024) {
            gpu.kernel(&orient::COMPRESS_PATHS).with(&shared).run(count)?;
        }
    }
    let low = gpu.zeros::<u32>(count)?;
    let high = gpu.zeros::<u32>(count)?;
    let shared = shared.bind("low_votes", &low).bind("high_votes", &high);
    gpu.kernel(&orient::VOTE).with(&shared).run(count.div_ceil(16))?;
    gpu.kernel(&orient::FOLLOW_VOTE).with(&shared).run(count)
}
