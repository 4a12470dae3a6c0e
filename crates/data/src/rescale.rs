//! Maps or scales every position of a dataset, and gives access to its frame.

use glam::{DMat3, DVec3};

use super::number::tidy_product;
use super::{Array, Cells, Dataset, Frame, Grid, Points, Unstructured, Values};

/// The columns of a table of sensors that hold the far end of a view segment.
const END_COLUMNS: [&str; 3] = ["end_x", "end_y", "end_z"];

impl Points {
    /// Applies `map` to every position. The ends of view segments are positions too, and move with the rest.
    pub fn map_positions(&mut self, map: impl Fn(DVec3) -> DVec3) {
        self.position.iter_mut().for_each(|position| *position = map(*position));
        self.lattice = None;
        self.map_segment_ends(map);
    }

    /// Applies `map` to the far ends of view segments, if the points have any.
    pub(crate) fn map_segment_ends(&mut self, map: impl Fn(DVec3) -> DVec3) {
        let named = |name: &str| {
            self.attributes.iter().position(|array| array.name.eq_ignore_ascii_case(name) && !array.values.is_text())
        };
        // For each axis, the array and the component that hold the end's coordinate.
        let axes: Vec<(usize, usize)> = match named("end") {
            Some(array) => (0..self.attributes[array].components.min(3)).map(|part| (array, part)).collect(),
            None => END_COLUMNS.into_iter().map_while(|name| Some((named(name)?, 0))).collect(),
        };
        if axes.len() < 2 {
            return;
        }
        let coordinate =
            |row, axis: usize| axes.get(axis).map_or(0.0, |&(array, part)| self.attributes[array].get(row, part));
        let ends: Vec<DVec3> =
            (0..self.position.len()).map(|row| map([0, 1, 2].map(|axis| coordinate(row, axis)).into())).collect();
        for (axis, &(array, part)) in axes.iter().enumerate() {
            let Array { components, values, .. } = &mut self.attributes[array];
            let moved = |index: usize| {
                if index % *components == part { ends[index / *components][axis] } else { values.number(index) }
            };
            *values = Values::F64((0..values.len()).map(moved).collect());
        }
    }
}

impl Grid {
    pub fn scaled(self, scale: DVec3) -> Grid {
        Grid { origin: scaled(self.origin, scale), axes: DMat3::from_diagonal(scale) * self.axes, ..self }
    }
}

fn scaled(position: DVec3, scale: DVec3) -> DVec3 {
    [0, 1, 2].map(|axis| tidy_product(position[axis], scale[axis])).into()
}

impl Dataset {
    pub fn frame_mut(&mut self) -> &mut Frame {
        match self {
            Dataset::Field(field) => &mut field.frame,
            Dataset::Cells(field) => &mut field.frame,
            Dataset::Points(points) => &mut points.frame,
            Dataset::Mesh(mesh) => &mut mesh.points.frame,
            Dataset::Lines(lines) => &mut lines.points.frame,
            Dataset::Table(table) => &mut table.frame,
            Dataset::Terrain(terrain) => &mut terrain.frame,
            Dataset::Plan(plan) => &mut plan.frame,
        }
    }

    pub fn points_mut(&mut self) -> Option<&mut Points> {
        match self {
            Dataset::Points(points) => Some(points),
            Dataset::Mesh(mesh) => Some(&mut mesh.points),
            Dataset::Lines(lines) => Some(&mut lines.points),
            _ => None,
        }
    }

    /// Multiplies each coordinate, and a terrain's heights. A table has no position yet, and stays as it is.
    pub fn scale(&mut self, scale: DVec3) {
        let map = |position: DVec3| scaled(position, scale);
        let horizontal = scale.with_z(1.0);
        match self {
            _ if scale == DVec3::ONE => {}
            Dataset::Field(field) => field.grid = field.grid.scaled(scale),
            Dataset::Cells(field) => match &mut field.cells {
                Cells::Rectilinear { coordinates } => {
                    for (values, factor) in coordinates.iter_mut().zip(scale.to_array()) {
                        values.iter_mut().for_each(|value| *value *= factor);
                    }
                }
                Cells::Curvilinear { position, .. } | Cells::Unstructured(Unstructured { position, .. }) => {
                    position.iter_mut().for_each(|position| *position = map(*position));
                }
            },
            Dataset::Terrain(terrain) => {
                terrain.raster.grid = terrain.raster.grid.scaled(horizontal);
                // An analysis's map holds integer counts in place of heights, and counts are not scaled.
                match &mut terrain.raster.point_arrays[0].values {
                    Values::F32(heights) => {
                        heights.iter_mut().for_each(|height| *height = (f64::from(*height) * scale.z) as f32)
                    }
                    Values::F64(heights) => heights.iter_mut().for_each(|height| *height *= scale.z),
                    _ => {}
                }
            }
            Dataset::Plan(plan) => {
                plan.segments.iter_mut().flatten().for_each(|end| *end = map(end.extend(0.0)).truncate());
                plan.image.iter_mut().for_each(|image| image.grid = image.grid.scaled(horizontal));
            }
            other => other.points_mut().into_iter().for_each(|points| points.map_positions(map)),
        }
    }
}
