//! What the summary and the panel say of a source.

use crate::analysis::Fact;
use crate::data::{Crs, Dataset, Grid, short};
use crate::io::Stock;

pub fn facts(stock: &Stock) -> Vec<Fact> {
    match stock {
        Stock::Field(large) => of_grid(&large.grid, 3),
        Stock::Points(pieces) => {
            let crs = pieces.piece(0..0).ok().and_then(|points| points.frame.crs);
            [count("points", "Points", pieces.count())].into_iter().chain(crs.iter().flat_map(of_crs)).collect()
        }
        Stock::Whole(dataset) => of_dataset(dataset),
    }
}

fn of_dataset(dataset: &Dataset) -> Vec<Fact> {
    let mut facts = match dataset {
        Dataset::Field(field) => of_grid(&field.grid, 3),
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
        Dataset::Terrain(terrain) => of_grid(&terrain.raster.grid, 2),
        Dataset::Plan(plan) => match &plan.image {
            Some(image) => of_grid(&image.grid, 2),
            None => {
                vec![count("segments", "Segments", plan.segments.len()), count("layers", "Layers", plan.layers.len())]
            }
        },
    };
    let crs: Option<&Crs> = match dataset {
        Dataset::Terrain(terrain) => terrain.frame.crs.as_ref(),
        Dataset::Plan(plan) => plan.frame.crs.as_ref(),
        other => other.points().and_then(|points| points.frame.crs.as_ref()),
    };
    facts.extend(crs.into_iter().flat_map(of_crs));
    facts
}

fn of_crs(crs: &Crs) -> impl Iterator<Item = Fact> + use<> {
    let system = crs.label().map(|label| match crs.epsg {
        Some(code) => Fact::new("epsg", "Coordinates", code.into(), label),
        None => Fact::new("crs", "Coordinates", label.clone().into(), label),
    });
    system.into_iter().chain(crs.unit().map(|unit| Fact::new("unit", "Unit", unit.clone().into(), unit)))
}

fn count(key: &str, label: &str, count: usize) -> Fact {
    Fact::count(key, label, count as u64)
}

fn of_grid(grid: &Grid, axes: usize) -> Vec<Fact> {
    let list = |key: &str, label: &str, numbers: [f64; 3], digits, joint| {
        let text = numbers.map(|number| short(number, digits))[..axes].join(joint);
        Fact::new(key, label, numbers[..axes].into(), text)
    };
    vec![
        Fact {
            value: grid.dims.to_array()[..axes].into(),
            ..list("dims", "Grid", grid.dims.as_dvec3().into(), 10, " × ")
        },
        list("spacing", "Spacing", grid.spacing().into(), 4, ", "),
        list("origin", "Origin", grid.origin.into(), 9, ", "),
    ]
}
