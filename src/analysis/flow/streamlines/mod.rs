//! Streamlines: the paths that massless particles take through a steady field.

mod params;
mod reference;
mod seeds;
#[cfg(test)]
mod tests;
mod trace;
mod verify;

use std::rc::Rc;

use glam::DVec3;
use serde_json::json;

use self::params::{Direction, Params, StepUnit};
use self::seeds::Source;
use self::trace::{Ending, Stop, Traced, Tracer};
use super::{FIELD, channel_warnings, field, has_vectors};
use crate::analysis::{Analysis, Context, Fact, Input, Outcome};
use crate::data::settings::{Declared, object};
use crate::data::{Array, Channel, Grid, Kind, Values, grouped, short};
use crate::error::{Error, Result};
use crate::resident::{Attribute, Geometry, Resident, ResidentField, Shape};

const SEEDS: Input = Input {
    name: "seeds",
    label: "Seeds from",
    help: "Points to start the lines from, in place of a shape.",
    kinds: &[Kind::Points, Kind::Table, Kind::Mesh, Kind::Lines],
    optional: true,
};

pub static ANALYSIS: Analysis = Analysis {
    name: "streamlines",
    title: "Streamlines",
    help: "The paths that particles would take through the flow.",
    inputs: &[FIELD, SEEDS],
    specs: Params::specs,
    suits: has_vectors,
    work: |settings| Params::read(settings).map_or(0.0, |params| params.work()),
    run: |context| Box::pin(run(context)),
    guide: seeds::guide,
    verify: Some(verify::verify),
    has_draft: true,
    ..Analysis::PLAIN
};

async fn run(context: &Context<'_>) -> Result<Outcome> {
    let (gpu, job, field) = (context.gpu, context.job, field(context)?);
    let mut params = Params::read(context.settings)?;
    let channel = field.vectors(params.array.as_deref())?;
    let samples = field.samples(gpu, job, channel).await?;
    let mut warnings = channel_warnings(&field.channels[channel]);

    let given = given_seeds(context, &field.grid).await?;
    let automatic = automatic(field, &field.channels[channel], &params, given.is_some())?;
    params.fill(&automatic);
    let seeds = match given {
        Some(seeds) => seeds,
        None => {
            Source { gpu, job, field, channel, samples: &samples }.place(&params, context.effort, &mut warnings).await?
        }
    };

    let traced = Tracer::new(gpu, job, &field.grid, &samples, &params)?.trace(&seeds).await?;
    let facts = facts(&traced, &params, &mut warnings);
    let mut automatic = object(json!(automatic));
    let specs = Params::specs();
    automatic.retain(|key, _| specs.iter().any(|spec| spec.key == key && spec.default.is_null()));
    automatic.insert("$bounds".into(), json!(field.grid.bounds()));
    let geometry = geometry(field, channel, traced, &seeds, &params);
    geometry.attributes[0].columns(gpu, job, &geometry.parts).await?;
    Ok(Outcome { facts, warnings, automatic, ..Outcome::of(geometry) })
}

async fn given_seeds(context: &Context<'_>, grid: &Grid) -> Result<Option<Vec<DVec3>>> {
    let Some(Resident::Geometry(geometry)) = context.input(SEEDS.name) else { return Ok(None) };
    let dataset = geometry.download(context.gpu, context.job).await?;
    let points = dataset.points().ok_or_else(|| Error::other("the seeds have no positions"))?;
    // Seeds given by x and y alone are meant to lie in the field, half-way up.
    let lift = if points.planar { grid.bounds().centre().z * DVec3::Z } else { DVec3::ZERO };
    let every = context.effort.recip().round() as usize;
    Ok(Some(points.position.iter().step_by(every.max(1)).map(|seed| *seed + lift).collect()))
}

/// A value for each automatic setting.
fn automatic(field: &ResidentField, channel: &Channel, params: &Params, seeds_given: bool) -> Result<Params> {
    const CELLS_PER_STEP: f64 = 0.25;
    let (character, grid) = (channel.character, field.grid);
    // Cells are often long in the direction of the flow, and a step in proportion to their width would get nowhere.
    let cells_per_length = (character.drift.normalize_or_zero() / grid.cell_extent()).length();
    let length = CELLS_PER_STEP * if cells_per_length > 0.0 { cells_per_length.recip() } else { grid.shortest_edge() };
    let step = match params.step_unit {
        StepUnit::Cell => length / grid.shortest_edge(),
        StepUnit::Length => length,
        StepUnit::Time if character.high_speed > 0.0 => length / character.high_speed,
        StepUnit::Time => 1.0,
    };
    // The slow part of such a field is noise, in which a line would wander without end.
    let avoids_noise = character.is_mostly_still() && !seeds_given;
    Ok(Params {
        array: Some(field.channels[field.vectors(None)?].name.clone()),
        step: short(step, 2).parse().ok(),
        max_steps: Some(grid.dims.max_element().clamp(100, 1000) * 6),
        min_speed: Some(if avoids_noise { 0.05 * character.high_speed } else { 0.0 }),
        ..seeds::automatic(&field.grid, &character, params)
    })
}

fn facts(traced: &Traced, params: &Params, warnings: &mut Vec<String>) -> Vec<Fact> {
    let ways = params.direction.ways();
    let ended = |stop| traced.endings.iter().filter(|ending| ending.stop() == stop).count() as u64;
    let (seeds, outside) = (traced.offsets.len() as u64 - 1, ended(Stop::Outside) / ways as u64);
    if outside > 0 {
        warnings.push(format!("{} of {} seeds are outside the field", grouped(outside), grouped(seeds)));
    }
    vec![
        Fact::count("lines", "Lines", seeds - outside),
        Fact::count("vertices", "Vertices", traced.offsets.last().copied().unwrap_or(0)),
        Fact::count("steps", "Steps taken", traced.endings.iter().map(|ending| u64::from(ending.steps())).sum()),
        Fact::count("ends_at_step_limit", "Ends at the step limit", ended(Stop::StepLimit)),
        Fact::count("ends_at_border", "Ends at the border", ended(Stop::Left)),
        Fact::count("ends_stagnant", "Ends in still flow", ended(Stop::Stagnant)),
    ]
}

fn geometry(field: &Rc<ResidentField>, channel: usize, traced: Traced, seeds: &[DVec3], params: &Params) -> Geometry {
    let lines = || traced.endings.chunks(params.direction.ways());
    let stops = |way: usize| Values::U8(lines().map(|ends| ends[way].stop() as u8).collect());
    let seed_vertex = |ends: &[Ending]| params.direction.seed_vertex(ends, params.keep_every) as u32;
    let mut per_line = vec![
        Array::new("stop", 1, stops(params.direction.ways() - 1)),
        Array::new("seed", 3, Values::F64(bytemuck::cast_slice(seeds).to_vec())),
        Array::new("seed_vertex", 1, Values::U32(lines().map(seed_vertex).collect())),
    ];
    if params.direction == Direction::Both {
        per_line.push(Array::new("stop_backward", 1, stops(0)));
    }
    let own = vec![Attribute::speed(field, channel), Attribute::scalar("time", traced.times)];
    Geometry::in_field(field, Shape::Lines { offsets: traced.offsets, per_line }, traced.parts, own, 0)
}
