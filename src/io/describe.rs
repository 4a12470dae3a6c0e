//! What `octant info` says of a dataset.

use serde_json::{Map, Value, json};

use crate::data::{Array, Bounds, Dataset, Field, Mesh, Points, Table};

type Facts = Vec<(&'static str, Value)>;

pub fn describe(dataset: &Dataset) -> Map<String, Value> {
    let facts = match dataset {
        Dataset::Field(field) => of_field(field),
        Dataset::Points(points) => of_points(points),
        Dataset::Mesh(mesh) => {
            [of_points(&mesh.points), vec![("triangles", json!(mesh.triangles.len())), ("area", json!(area(mesh)))]]
                .concat()
        }
        Dataset::Lines(lines) => {
            [of_points(&lines.points), vec![("lines", json!(lines.offsets.len().saturating_sub(1)))]].concat()
        }
        Dataset::Table(table) => of_table(table),
    };
    let facts = std::iter::once(("kind", json!(dataset.kind().name()))).chain(facts);
    facts.filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.to_owned(), value)).collect()
}

fn of_field(field: &Field) -> Facts {
    let grid = field.grid;
    let mut facts = vec![
        ("points", json!(grid.point_count())),
        ("dims", json!(grid.dims.to_array())),
        ("spacing", json!(grid.spacing().to_array())),
        ("origin", json!(grid.origin.to_array())),
        ("bounds", corners(grid.bounds())),
        ("arrays", names(field.arrays().map(|(_, array)| array))),
    ];
    if let Some((_, array)) = field.default_vectors().or(field.arrays().find(|(_, array)| !array.values.is_text())) {
        let summary = Summary::of(array);
        facts.extend([
            ("array", json!(array.name)),
            ("value_range", json!(summary.range)),
            ("mean", json!(summary.sum / (array.len() - summary.missing) as f64)),
            ("nodata_count", json!(summary.missing)),
        ]);
    }
    facts
}

fn of_points(points: &Points) -> Facts {
    vec![
        ("points", json!(points.position.len())),
        ("bounds", points.bounds().map_or(Value::Null, corners)),
        ("nodata_count", json!(points.position.iter().filter(|position| !position.is_finite()).count())),
        ("arrays", names(&points.attributes)),
    ]
}

fn of_table(table: &Table) -> Facts {
    let (mut columns, mut missing) = (Map::new(), 0);
    for column in table.columns.iter().filter(|column| !column.values.is_text()) {
        let summary = Summary::of(column);
        columns.extend(summary.range.map(|range| (column.name.clone(), json!(range))));
        missing += summary.missing;
    }
    vec![
        ("points", json!(table.rows())),
        ("columns", Value::Object(columns)),
        ("nodata_count", json!(missing)),
        ("arrays", names(&table.columns)),
    ]
}

fn area(mesh: &Mesh) -> f64 {
    let corners = mesh.triangles.iter().map(|triangle| triangle.map(|corner| mesh.points.position[corner as usize]));
    corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).filter(|area| area.is_finite()).sum()
}

fn corners(bounds: Bounds) -> Value {
    json!([bounds.min.to_array(), bounds.max.to_array()])
}

fn names<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> Value {
    arrays.into_iter().map(|array| array.name.as_str()).collect()
}

/// Of the finite scalars, or lengths of vectors.
struct Summary {
    range: Option<[f64; 2]>,
    sum: f64,
    missing: usize,
}

impl Summary {
    fn of(array: &Array) -> Self {
        let (mut low, mut high, mut sum, mut missing) = (f64::INFINITY, f64::NEG_INFINITY, 0.0, 0);
        for item in 0..array.len() {
            let size = if array.components == 1 { array.get(item, 0) } else { array.magnitude(item) };
            if size.is_finite() {
                (low, high, sum) = (low.min(size), high.max(size), sum + size);
            } else {
                missing += 1;
            }
        }
        Self { range: (low <= high).then_some([low, high]), sum, missing }
    }
}
