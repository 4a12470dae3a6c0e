//! Evaluates the field on a grid around the sources, and places seeds for field lines.

use std::f64::consts::TAU;
use std::rc::Rc;

use glam::{DMat3, DVec2, DVec3, Vec4};
use serde_json::json;

use super::fmm::StageTimer;
use super::params::{GRID, Params, SEEDS, Sampling};
use super::sources::Sources;
use crate::analysis::Analysis;
use crate::analysis::flow::{isosurface, slice, streamlines};
use crate::analysis::{Context, FollowUp, Illustration, Outcome};
use crate::resident::{Geometry, Presentation, Resident, ResidentField};
use octant_data::error::{At, Result, refuse};
use octant_data::{Array, Bounds, Dataset, Field, Frame, Grid, Kind, Points, Site, Values, grouped};

const FIELD_LINES: f64 = 160.0;
/// The fraction of the nodes, at each end of the range, that colour maps and levels ignore. The field is unbounded next
/// to a charge.
const TAIL_FRACTION: f64 = 0.02;

pub fn default_across(params: &Params) -> u32 {
    if params.grid == Sampling::Slice { 400 } else { 80 }
}

fn grid(bounds: Bounds, params: &Params) -> Result<Grid> {
    let longest = Some(bounds.size().max_element()).filter(|longest| *longest > 0.0).unwrap_or(1.0);
    let mut size = bounds.size() + 2.0 * params.margin * longest;
    let mut centre = bounds.centre();
    if params.grid == Sampling::Slice {
        size.z = 0.0;
        centre.z = params.level.unwrap_or(centre.z);
    }
    let step = size.max_element().max(longest) / f64::from(params.across.unwrap_or(default_across(params)) - 1);
    let spans = (size / step - 1e-9).ceil().max(DVec3::ZERO);
    Grid::new((spans + 1.0).as_u64vec3().into(), centre - spans * step / 2.0, DMat3::from_diagonal(DVec3::splat(step)))
}

pub async fn add(context: &Context<'_>, sources: &Sources, params: &Params, outcome: &mut Outcome) -> Result<()> {
    let gpu = context.gpu;
    let frame = sources.frame;
    let grid = grid(sources.bounds, params).at("across")?;
    if grid.point_count() > gpu.capacity::<Vec4>() {
        refuse!(
            "across: that makes {} nodes, and this GPU takes {}",
            grouped(grid.point_count() as u64),
            grouped(gpu.capacity::<Vec4>() as u64)
        );
    }
    let nodes: Vec<DVec3> =
        (0..grid.point_count()).map(|node| grid.to_world(grid.coordinates(node).as_dvec3())).collect();
    let solution =
        sources.field_at(context, Some(&nodes), GRID.name, params, &mut StageTimer::default()).await?.solution;
    outcome.warnings.extend(solution.warnings.iter().map(|warning| format!("grid: {warning}")));

    let values = gpu.read(&solution.field).await?;
    let [per_potential, per_gradient] = frame.units();
    let vectors = |unit: f64| {
        Values::F64(values.iter().flat_map(|value| (value.truncate().as_dvec3() * unit).to_array()).collect())
    };
    let potentials = Values::F64(values.iter().map(|value| f64::from(value.w) * per_potential).collect());
    let point_arrays = vec![
        Array::new("field", 3, vectors(-per_gradient)),
        Array::new("potential", 1, potentials),
        Array::new("gradient", 3, vectors(per_gradient)),
    ];
    let field = Field {
        grid,
        point_arrays,
        cell_arrays: Vec::new(),
        active_vectors: Some((Site::Point, "field".into())),
        frame: Frame::default(),
    };
    let shown = outcome.result.presentation();
    let presentation = Presentation { kind: Kind::Field, is_2d: shown.is_2d && grid.dims.z == 1, ..shown.clone() };
    gpu.yield_to_page().await?;
    let mut field = ResidentField::holding(Rc::new(Dataset::Field(field)), presentation)?;
    gpu.yield_to_page().await?;
    for channel in &mut field.channels {
        let size = |value: &Vec4| {
            if channel.is_vector {
                value.truncate().as_dvec3().length() * per_gradient
            } else {
                f64::from(value.w) * per_potential
            }
        };
        let mut sizes: Vec<f64> = values.iter().step_by((values.len() / 50_000) | 1).map(size).collect();
        sizes.sort_unstable_by(f64::total_cmp);
        channel.narrow(
            [TAIL_FRACTION, 1.0 - TAIL_FRACTION].map(|fraction| sizes[(fraction * sizes.len() as f64) as usize]),
        );
    }
    let field = Resident::Field(Rc::new(field));
    if params.grid == Sampling::Slice {
        outcome.view.illustrations.push(Illustration::new(
            "Slice",
            field.clone(),
            json!({ "colour_by": "potential", "surface": "boundary" }),
        ));
    }
    outcome.outputs.push((GRID.name, Outcome::of(field)));
    let seeds = seeds(sources, &grid);
    let dots = Geometry::dots(gpu, &seeds)?.saved_as(Dataset::Points(Points::new(seeds)));
    outcome.outputs.push((SEEDS.name, Outcome::of(dots)));
    Ok(())
}

/// Seeds on a small circle or sphere around each charge, in numbers proportional to the charge.
fn seeds(sources: &Sources, grid: &Grid) -> Vec<DVec3> {
    let is_flat = grid.dims.z == 1;
    let positions = sources.positions();
    let charge_per_line = sources.charges.iter().map(|charge| charge.abs()).sum::<f64>()
        / if is_flat { FIELD_LINES / 2.0 } else { FIELD_LINES };
    let mut seeds = Vec::new();
    let mut remainder = 0.5;
    for (at, charge) in positions.iter().zip(&sources.charges).filter(|(_, charge)| **charge != 0.0) {
        remainder += charge.abs() / charge_per_line;
        let count = remainder.floor();
        remainder -= count;
        let direction = |line: f64| match (1.0 - (2.0 * line + 1.0) / count, is_flat) {
            (z, true) => DVec2::from_angle(TAU * z / 2.0).extend(0.0),
            (z, false) => (DVec2::from_angle(2.399_963 * line) * (1.0 - z * z).sqrt()).extend(z),
        };
        let centre = if is_flat { at.with_z(grid.origin.z) } else { *at };
        seeds.extend(
            (0..count as u32)
                .map(|line| centre + direction(line.into()) * grid.shortest_edge() * if is_flat { 4.0 } else { 2.0 }),
        );
    }
    seeds
}

pub fn follow_ups(params: &Params, is_planar: bool) -> Vec<FollowUp> {
    let on = |sampling: Sampling| vec![("grid", json!(sampling))];
    let lines = if is_planar && params.grid != Sampling::Volume { Sampling::Slice } else { Sampling::Volume };
    let display = if lines == Sampling::Slice {
        json!({ "colour_by": "", "colour": "#2b3340", "width": 1 })
    } else {
        json!({ "colour_by": "speed", "logarithmic": true, "width": 1.5 })
    };
    vec![
        FollowUp {
            label: "Field lines",
            changes: on(lines),
            analysis: streamlines::Streamlines::INFO.name,
            inputs: &[GRID.name, SEEDS.name],
            params: json!({}),
            display,
        },
        FollowUp {
            label: "Slice",
            changes: on(lines),
            analysis: slice::Slice::INFO.name,
            inputs: &[GRID.name],
            params: json!({}),
            display: json!({ "colour_by": "potential" }),
        },
        FollowUp {
            label: "Equipotentials",
            changes: on(Sampling::Volume),
            analysis: isosurface::Isosurface::INFO.name,
            inputs: &[GRID.name],
            params: json!({ "array": "potential", "count": 4 }),
            display: json!({}),
        },
    ]
}
