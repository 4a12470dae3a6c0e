//! Turns an evaluation into what a layer shows, saves and gives to Verify.

use std::rc::Rc;

use serde_json::json;

use super::editing::CoverageEditor;
use super::evidence::Evidence;
use super::figure::{self, GroundHeights};
use super::map::{self, ResultMap};
use super::ports::{CONTOURS, OBSTACLES, TABLE};
use super::sensor::Sensor;
use super::setup::{CoverageSetup, Evaluation, Purpose};
use super::targets::TargetShape;
use super::viewpoints::Viewpoints;
use super::{claims, region, summary, table};
use crate::analysis::flow::isosurface;
use crate::analysis::{Context, DynAnalysis, Illustration, Outcome, ViewAdditions};
use crate::resident::{Geometry, Resident};
use octant_data::error::{Result, refuse};
use octant_data::settings::object;
use octant_data::{Dataset, Kind};

/// Builds the outcome: the map or the queries, with their facts, warnings, illustrations and further outputs.
/// `counterpart` is the analysis that the page offers next, either `placement` or `coverage`.
pub async fn present(
    context: &Context<'_>,
    purpose: Purpose,
    counterpart: &'static DynAnalysis,
    setup: CoverageSetup,
    sensors: Vec<Sensor>,
    viewpoints: Viewpoints,
    evaluation: &Evaluation,
) -> Result<(Outcome, Evidence)> {
    let gpu = context.gpu;
    let result_map = ResultMap::new(gpu, &setup, evaluation);
    let (grounds, under_sensors) = GroundHeights::find(gpu, &setup, &sensors).await?;
    if setup.input_sensor_count > 0 && under_sensors[..setup.input_sensor_count].iter().all(|height| height.is_nan()) {
        refuse!("sensors: none of them stands on the terrain; are they in its coordinates?");
    }
    let located = setup.with_defaults(&sensors);
    let mut automatic = setup.automatic.clone();
    automatic.extend(object(json!({
        "$sensors_rows": sensors[..setup.input_sensor_count],
        "$has_paths": sensors.iter().any(Sensor::is_path),
    })));
    let taking_part = setup.strays.switched_off(&sensors);
    let evidence = Evidence {
        sensors: taking_part.clone(),
        obstacle_kind: setup.site.obstacles.name().into(),
        has_obstacles: context.input(OBSTACLES.name).is_some(),
        wall_layers: setup.site.obstacles.wall_layers.clone(),
        size: setup.site.size(),
        room_bounds: region::room_bounds(&setup.site),
        fractions: evaluation.totals.seen_and_surrounded(),
    };
    let mut outcome = Outcome {
        facts: summary::facts(&setup, &taking_part, evaluation),
        warnings: summary::warnings(&setup, &taking_part, &under_sensors, evaluation),
        automatic,
        claims: Some(claims::of(gpu, evaluation)),
        saved: result_map.in_stored_coordinates().await?,
        view: ViewAdditions { note: Some(summary::headline(&evaluation.totals)), ..ViewAdditions::default() },
        ..Outcome::of(result_map.resident(&setup, evaluation).await?)
    };
    figure::draw(gpu, &setup, &sensors, &under_sensors, &result_map, &evaluation.targets.form, &mut outcome).await?;
    if matches!(evaluation.targets.form, TargetShape::Cells(grid) if grid.dims.min_element() > 1) {
        outcome.view.illustrations.extend(shell(context, &outcome.result, evaluation).await?);
    }
    outcome.outputs.extend(result_map.contour_lines()?.map(|lines| (CONTOURS.name, Outcome::of(lines))));
    let table = table::to_points(&located, &setup.other_columns, context.shape);
    let dots =
        Geometry { presentation: result_map.presented_as(Kind::Points), ..Geometry::dots(gpu, &table.position)? };
    outcome.outputs.push((TABLE.name, Outcome::of(dots.saved_as(Dataset::Points(table)))));
    outcome.view.editor = Some(Rc::new(CoverageEditor { purpose, counterpart, setup, sensors, viewpoints, grounds }));
    Ok((outcome, evidence))
}

/// Illustrates a volume by the isosurface around the surrounded cells or, if there are none, around the seen cells.
async fn shell(context: &Context<'_>, volume: &Resident, evaluation: &Evaluation) -> Result<Option<Illustration>> {
    let class = usize::from(evaluation.totals.by_count.len() > 1) + usize::from(evaluation.totals.by_depth.len() > 1);
    if class == 0 {
        return Ok(None);
    }
    let settings = object(json!({ "levels": [class as f64 - 0.5] }));
    let inner = Context { inputs: vec![("field", volume.clone())], settings: &settings, effort: 1.0, ..*context };
    let display = json!({ "colour_by": "", "colour": if class == 1 { "#f5d77a" } else { "#7fcdb0" }, "opacity": 0.85 });
    let shell = Illustration::new(map::CLASSES[class], isosurface::run(&inner).await?.result, display);
    Ok(Some(Illustration { note: Some("within the surface".into()), ..shell }))
}
