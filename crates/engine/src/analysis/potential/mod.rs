//! The Coulomb or gravitational potential of point sources, and its gradient, to a given tolerance.
//!
//! `solve` chooses between the `direct` sum and the fast multipole method (`fmm`). The FMM builds a `tree`, the
//! interaction `lists` of the nodes, and an `expansion` for each node. Bodies that lie too far apart for one f32
//! frame are solved group by group (`grouped`).

mod bodies;
mod direct;
pub mod expansion;
mod fmm;
mod grid;
mod grouped;
mod list_view;
mod lists;
pub mod nbody;
mod params;
mod partition;
mod reference;
mod results;
mod solve;
mod sources;
#[cfg(test)]
mod tests;
mod tree;
mod treecode;

use serde_json::json;

use self::fmm::StageTimer;
use self::params::{GRID, Params, SEEDS, SOURCES, Sampling, TARGETS, is_point_set};
pub use self::reference::Evidence;
use self::results::{attributes, method_fact};
use self::solve::{Method, PotentialSolution};
use self::sources::{SolvedField, Sources};
use super::cloud::input::points;
use super::{
    Analysis, Backdrop, Bar, Context, Fact, Guide, Info, Outcome, Plot, Presenter, Verdict, VerifyInput, ViewAdditions,
};
use octant_data::error::Result;
use octant_data::settings::{filled_in, object};
use octant_data::short;

pub struct Potential;

impl Analysis for Potential {
    type Params = Params;
    type Evidence = Evidence;

    const INFO: Info = Info {
        name: "potential",
        title: "Potential",
        help: "The potential of charges or masses and its gradient, to the accuracy asked for.",
        inputs: &[SOURCES, TARGETS],
        outputs: &[GRID, SEEDS],
        result_on: Some("targets"),
        ..Info::DEFAULT
    };

    const PRESENTER: Presenter = Presenter {
        suits: is_point_set,
        guide: |settings| {
            let Params { at, show_lists, .. } = filled_in(settings).unwrap_or_default();
            let clicks = show_lists.then_some((["at", "at"], "Click a body to see its cell's near and far lists."));
            Guide { marks: at.filter(|_| show_lists).into_iter().collect(), clicks, ..Guide::default() }
        },
        ..Presenter::DEFAULT
    };

    fn work(params: &Params) -> f64 {
        if params.method == Method::Direct || params.angle.is_some_and(|angle| angle < 0.25) { f64::MAX } else { 0.0 }
    }

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, Evidence)> {
        evaluate(context, params).await
    }

    fn verify(input: &VerifyInput, params: Params, evidence: Evidence) -> Result<Verdict> {
        reference::verify(input, params, evidence)
    }
}

async fn evaluate(context: &Context<'_>, params: Params) -> Result<(Outcome, Evidence)> {
    let Context { gpu, job, .. } = *context;
    let given = points(context, SOURCES.name)?.fetched(gpu, job).await?;
    let charge = given.points().map_or("", |points| params.charge(points));
    let sources = Sources::of(context, &SOURCES, "charge", charge, false).await?;
    let frame = sources.frame;
    let bounds = sources.bounds;
    let shown = context.input(TARGETS.name).map_or(&SOURCES, |_| &TARGETS);
    let geometry = points(context, shown.name)?;
    let dataset = match context.input(TARGETS.name) {
        Some(_) => Some(geometry.fetched(gpu, job).await?),
        None => None,
    };
    let positions = dataset.as_ref().map(|dataset| dataset.points().map_or(&[][..], |points| &points.position));
    let mut timer = StageTimer::started();
    let SolvedField { solution, tree_frame, default_design, targets, frames } =
        sources.field_at(context, positions, TARGETS.name, &params, &mut timer).await?;

    let mut own = attributes(gpu, &geometry.parts, &targets.buffer, &solution.field, &frame)?;
    own.truncate(if positions.is_some() { 2 } else { 3 });
    let design = solution.fmm.as_ref().map_or(default_design, |(fmm, _)| fmm.design);
    let mut result = geometry.with(own, Vec::new());
    // On a slice, a charge sits in its own well, where the potential due to the other charges would seem to have the
    // wrong sign. So the points are coloured by charge.
    if params.grid != Sampling::None && positions.is_none() {
        result.main_attribute = result.attributes.iter().position(|own| own.name == charge).or(result.main_attribute);
    }
    let mut outcome = Outcome {
        facts: facts(sources.bodies.present, positions.map(|_| targets.present), &solution, &timer),
        warnings: solution.warnings.clone(),
        automatic: object(json!({
            "charge": charge, "order": design.order, "angle": design.angle, "leaf_size": design.leaf_size, "across": grid::default_across(&params),
            "level": bounds.centre().z, "at": bounds.centre(), "$numbers": sources.numbers(), "$is_fmm": solution.fmm.is_some(),
            "$softenings": [0.0, 0.05 * frame.unit], "$levels": [bounds.min.z - 0.25 * frame.unit, bounds.max.z + 0.25 * frame.unit],
        })),
        view: ViewAdditions {
            backdrops: vec![(shown.name, Backdrop::Hidden)],
            follow_ups: grid::follow_ups(&params, bounds.size().z == 0.0),
            ..ViewAdditions::default()
        },
        ..Outcome::of(result)
    };
    if let Some((fmm, _)) = solution.fmm.as_ref().filter(|_| params.show_lists) {
        list_view::add(gpu, fmm, &tree_frame, params.at.unwrap_or(bounds.centre()), &mut outcome).await?;
    }
    drop(solution);
    if params.grid != Sampling::None {
        grid::add(context, &sources, &params, &mut outcome).await?;
    }
    Ok((outcome, Evidence { frames }))
}

fn facts(sources: usize, targets: Option<usize>, solution: &PotentialSolution, timer: &StageTimer) -> Vec<Fact> {
    let mut facts = vec![method_fact(solution.fmm.is_some()), Fact::count("sources", "Sources", sources as u64)];
    facts.extend(targets.map(|targets| Fact::count("targets", "Targets", targets as u64)));
    let Some((fmm, error)) = &solution.fmm else { return facts };
    let bar = |(stage, seconds): &(&str, f64)| Bar {
        label: stage.to_string(),
        size: *seconds,
        text: format!("{} ms", short(1e3 * seconds, 2)),
    };
    let stages = Fact::new("stage_seconds", "Time in each stage", timer.seconds.iter().copied().collect(), "");
    let design = fmm.design;
    facts.extend([
        Fact::measure("sampled_error", "Error in a sample", *error, ""),
        Fact::new(
            "design",
            "Order, opening, leaf size",
            json!({ "order": design.order, "angle": design.angle, "leaf_size": design.leaf_size }),
            format!("{}, {}, {}", design.order, design.angle, design.leaf_size),
        ),
        Fact::count("cells", "Cells", fmm.tree.nodes() as u64),
        Fact::count("levels", "Levels", u64::from(fmm.tree.deepest) + 1),
        Fact::count("far_pairs", "Far pairs of cells", fmm.lists.totals[0].into()),
        Fact { plot: Some(Plot::Rows(timer.seconds.iter().map(bar).collect())), ..stages },
    ]);
    facts
}
