//! The facts about a source that the summary and the panel show: its size, coordinate system and units.

use serde_json::json;

use crate::analysis::Fact;
use crate::resident::Presentation;
use crate::scene::{OpenedSource, SourceSpec};
use octant_data::settings::{Settings, object};
use octant_data::{AngularUnit, Crs, Dataset, Grid, Unit, grouped, short};
use octant_formats::{LoadedSource, ScanSelection};

pub const LEVEL_OF_DETAIL: &str = "level_of_detail";

pub fn facts(loaded: &LoadedSource, presentation: &Presentation) -> Vec<Fact> {
    let frame = presentation.frame();
    let spacing_unit = frame.angular_unit().map(AngularUnit::symbol).or(frame.unit.map(|unit| unit.to_string()));
    let mut facts = match loaded {
        LoadedSource::Field(large) => of_grid(&large.grid, 3, spacing_unit),
        LoadedSource::Points(pieces) => vec![count("points", "Points", pieces.count())],
        LoadedSource::Whole(dataset) => of_dataset(dataset, spacing_unit),
    };
    facts.extend(frame.georeference().map(|crs| match crs.epsg {
        Some(code) => Fact::new("epsg", "Coordinates", code.into(), crs.title()),
        None => Fact::new("crs", "Coordinates", crs.title().into(), crs.title()),
    }));
    let unit = frame.unit_name();
    let z_unit = frame.height_unit().filter(|_| !presentation.is_2d).map(Unit::name);
    for (key, label, name) in [("unit", "Unit", unit), ("z_unit", "Height unit", z_unit)] {
        facts.extend(name.map(|name| Fact::new(key, label, name.clone().into(), name)));
    }
    facts
}

/// Says which of a scan's points were read, if they are only a level of detail.
pub fn level_of_detail(scan: &ScanSelection) -> Option<Fact> {
    let detail = scan.detail?;
    let value = json!({ "points": detail.points, "total": scan.total, "level": detail.level, "step": detail.step });
    let text = format!("{} of {} points", grouped(detail.points), grouped(scan.total));
    Some(Fact::new(LEVEL_OF_DETAIL, "Level of detail", value, text))
}

/// Whether the source with these automatic options is a region that a layer asked for.
pub fn is_region(automatic: &Settings) -> bool {
    automatic.get("$is_region").is_some_and(|flag| flag == true)
}

/// Whether the view can draw finer points than the source with these automatic options has.
pub fn can_refine(automatic: &Settings) -> bool {
    automatic.get("$can_refine").is_some_and(|flag| flag == true)
}

pub fn automatic_options(
    spec: &SourceSpec,
    opened: &OpenedSource,
    presentation: &Presentation,
    companions: &[String],
) -> Settings {
    let frame = presentation.frame();
    object(json!({
        "crs": frame.georeference().and_then(Crs::label),
        "unit": frame.angular_unit().map(AngularUnit::name).or(frame.unit.map(|unit| unit.to_string())),
        "z_unit": frame.height_unit().map(|unit| unit.to_string()),
        "$reads": opened.reads,
        // An image is scaled by the size of its pixels instead.
        "$has_frame": opened.reads != "image",
        "$has_heights": !presentation.is_2d,
        "$companions": companions,
        "$unit_doubt": opened.unit_doubt,
        "$is_region": !spec.scan.region.is_everywhere(),
        "$can_refine": opened.scan.as_ref().is_some_and(|scan| scan.nodes.is_some()),
    }))
}

fn of_dataset(dataset: &Dataset, spacing_unit: Option<String>) -> Vec<Fact> {
    match dataset {
        Dataset::Field(field) => of_grid(&field.grid, 3, spacing_unit),
        Dataset::Cells(field) => {
            vec![count("points", "Points", field.point_count()), count("cells", "Cells", field.cell_count())]
        }
        Dataset::Points(points) => vec![count("points", "Points", points.position.len())],
        Dataset::Table(table) => {
            vec![count("points", "Rows", table.rows()), count("columns", "Columns", table.columns.len())]
        }
        Dataset::Mesh(mesh) => vec![
            count("points", "Vertices", mesh.points.position.len()),
            count("triangles", "Triangles", mesh.triangles.len()),
        ],
        Dataset::Lines(lines) => {
            vec![
                count("lines", "Lines", lines.offsets.len().saturating_sub(1)),
                count("points", "Vertices", lines.points.position.len()),
            ]
        }
        Dataset::Terrain(terrain) => of_grid(&terrain.raster.grid, 2, spacing_unit),
        Dataset::Plan(plan) => match &plan.image {
            Some(image) => of_grid(&image.grid, 2, spacing_unit),
            None => {
                vec![count("segments", "Segments", plan.segments.len()), count("layers", "Layers", plan.layers.len())]
            }
        },
    }
}

fn count(key: &str, label: &str, count: usize) -> Fact {
    Fact::count(key, label, count as u64)
}

fn of_grid(grid: &Grid, axes: usize, spacing_unit: Option<String>) -> Vec<Fact> {
    let list = |key: &str, label: &str, numbers: [f64; 3], digits, separator| {
        let text = numbers.map(|number| short(number, digits))[..axes].join(separator);
        Fact::new(key, label, numbers[..axes].into(), text)
    };
    vec![
        Fact {
            value: grid.dims.to_array()[..axes].into(),
            ..list("dims", "Grid", grid.dims.as_dvec3().into(), 10, " × ")
        },
        list("spacing", "Spacing", grid.spacing().into(), 4, ", ").in_unit(spacing_unit),
        list("origin", "Origin", grid.origin.into(), 9, ", "),
    ]
}
