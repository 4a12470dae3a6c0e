//! Stream surfaces: each streamline is joined to the next by a strip of triangles, and strips tear where the flow
//! diverges. The strips are tiled as in Hultquist (1992), but there is no advancing front: every line is traced whole
//! from the seed curve, and no line is added or merged downstream.

use std::rc::Rc;

use glam::DVec3;

use super::curve::Curve;
use super::params::Params;
use super::seeding::Seeds;
use super::setup::TracingSetup;
use super::strip_check::{ELSEWHERE, TRIANGLES};
use super::strips::{Strips, max_lines_per_part};
use super::trace::TracedLines;
use crate::analysis::{Context, Fact, Outcome};
use crate::resident::{Attribute, Column, Deferred, Geometry, Shape};
use crate::spatial::Part;
use octant_data::error::{Error, Result, refuse};
use octant_data::{Array, Dataset};
use octant_gpu::{Gpu, Job};

/// How many extra lines Verify traces between the lines of the surface.
const WITNESSES: u32 = 48;

pub async fn run(context: &Context<'_>, params: Params) -> Result<Outcome> {
    let gpu = context.gpu;
    let mut flow = TracingSetup::new(context, params, true).await?;
    let Seeds { mut places, along: Some((curve, mut fractions)) } = flow.seeds().await? else {
        refuse!("seeding: a surface needs a line, a circle or a curve")
    };
    if curve.is_closed() {
        fractions.push(1.0);
        places.push(places[0]);
    }
    let params = &flow.params;
    let grid = &flow.field.grid;
    let tracer = flow.tracer()?.at_once();
    let at_once = max_lines_per_part(gpu, params, true)?;
    let min_spacing = params.gap.filter(|_| params.is_adaptive()).unwrap_or(0.0);
    let mut all = TracedLines::default();
    let mut columns = Vec::new();
    let mut area = 0.0;
    let mut tears = 0;
    // Each part begins with the last line of the previous part.
    for first in (0..places.len() - 1).step_by(at_once - 1) {
        let lines = first..places.len().min(first + at_once);
        let seeds = &places[lines.clone()];
        let again = usize::from(first > 0);
        let traced = tracer.trace(seeds).await?;
        let pairs: Vec<_> = seeds
            .windows(2)
            .zip(0..)
            .map(|(ends, line)| ([line, line + 1], ends[0].distance(ends[1]).max(min_spacing)))
            .collect();
        let strips = Strips::measure(gpu, grid, params, &traced, &pairs, Some(params.tear)).await?;
        area +=
            strips.measurements.iter().map(|strip| f64::from(strip.area)).sum::<f64>() * grid.shortest_edge().powi(2);
        tears += strips.measurements.iter().filter(|strip| strip.is_torn != 0).count() as u64;
        let repeated = traced.offsets[again];
        let base = all.offsets[all.offsets.len() - 1];
        all.offsets.extend(traced.offsets[again + 1..].iter().map(|end| base + end - repeated));
        all.endings.extend(&traced.endings[again * params.direction.tracks_per_line()..]);
        if let Some(times) = traced.times.into_iter().next() {
            let (part, values) =
                strips.join(&fractions[lines].iter().map(|fraction| *fraction as f32).collect::<Vec<_>>()).await?;
            all.parts.push(Part { repeated: repeated as usize, ..part });
            all.times.push(times);
            columns.push(Column { values, stride: 1, base: 0.0, scale: 1.0 });
        }
    }

    let own = vec![
        Attribute::speed(&flow.field, flow.channel),
        Attribute::scalar("time", all.times.clone()),
        Attribute::scalar("seed", columns),
    ];
    let mut mesh = Geometry::in_field(&flow.field, Shape::mesh(), all.parts.clone(), own, 0);
    mesh.presentation.is_smooth = true;
    let triangles = all.parts.iter().flat_map(|part| &part.triangles).map(|corners| corners.len() as u64 / 3).sum();
    let lines = flow.lines(&all, &places);
    if curve.is_closed() {
        all.offsets.pop();
        all.endings.truncate(all.endings.len() - params.direction.tracks_per_line());
    }
    let mut outcome = flow.outcome(mesh, &all).await?;
    outcome.facts.splice(
        2..2,
        [
            Fact::count("triangles", "Triangles", triangles),
            Fact::area("area", "Area", area, context.shape),
            Fact::count("tears", "Tears", tears),
        ],
    );
    outcome.claims =
        Some(Deferred::new(Rc::new((gpu.clone(), lines, curve, fractions)), |(gpu, lines, curve, fractions)| {
            Box::pin(claims(gpu, lines, curve, fractions))
        }));
    Ok(outcome)
}

/// The sample for Verify: seeds that lie between the surface's seeds, each with the lines on either side of it. Some
/// lines whose seeds are outside the field come last.
async fn claims(gpu: &Gpu, lines: &Geometry, curve: &Curve, fractions: &[f64]) -> Result<Dataset> {
    let is_filled =
        |line: usize| matches!(&lines.shape, Shape::Lines { offsets, .. } if offsets[line] < offsets[line + 1]);
    let witnesses = (1..=WITNESSES)
        .map(|witness| (f64::from(witness) * 0.618_033_988_749_895).fract())
        .map(|fraction| (fraction, fractions.partition_point(|own| *own <= fraction)));
    let (seeds, sides): (Vec<DVec3>, Vec<_>) = witnesses
        .filter(|(_, next)| is_filled(next - 1) && is_filled(*next))
        .map(|(fraction, next)| (curve.at(fraction), [next - 1, next]))
        .unzip();
    let chosen = [sides.as_flattened(), &lines.some_empty_lines()].concat();
    let mut sample = lines.some_lines(gpu, &Job::default(), &chosen).await?;
    sample.points.extras.push(Array::new("witness", 3, bytemuck::cast_slice::<_, f64>(&seeds).to_vec().into()));
    let Shape::Lines { offsets, .. } = &lines.shape else { return Err(Error::other("the surface has no lines")) };
    sample.points.extras.push(strip_triangles(&lines.triangles(gpu).await?, offsets, &sides, &sample.offsets));
    Ok(Dataset::Lines(sample))
}

/// The triangles between each of these pairs of lines, as vertices of the sample. Any triangle of the surface that does
/// not join two neighbouring lines is listed too.
fn strip_triangles(triangles: &[[u32; 3]], offsets: &[u64], pairs: &[[usize; 2]], sample_offsets: &[u64]) -> Array {
    let mut rows: Vec<u32> = Vec::new();
    let mut line_of_vertex = Vec::new();
    for (line, &end) in offsets.iter().skip(1).enumerate() {
        line_of_vertex.resize(end as usize, line as u32);
    }
    let mut pairs_from = vec![Vec::new(); offsets.len()];
    for (pair, [left, _]) in pairs.iter().enumerate() {
        pairs_from[*left].push(pair);
    }
    let past_the_end = offsets.len() - 1;
    for corners in triangles {
        let lines =
            corners.map(|corner| line_of_vertex.get(corner as usize).map_or(past_the_end, |line| *line as usize));
        let left = lines[0].min(lines[1]).min(lines[2]);
        if lines[0].max(lines[1]).max(lines[2]) != left + 1 {
            rows.extend([0, ELSEWHERE, ELSEWHERE, ELSEWHERE]);
            continue;
        }
        for &pair in &pairs_from[left] {
            rows.push(pair as u32);
            rows.extend(corners.map(|corner| (u64::from(corner) - offsets[left] + sample_offsets[2 * pair]) as u32));
        }
    }
    Array::new(TRIANGLES, 4, rows.into())
}
