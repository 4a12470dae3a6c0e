//! From datasets in memory to the GPU.

use std::collections::HashMap;
use std::rc::Rc;

use glam::{DAffine3, DVec3};

use super::{Attribute, Column, Geometry, Part, Shape, Vertex, part_capacity};
use crate::data::{Array, Dataset, Points, power_of_two_near};
use crate::error::{Error, Result};
use crate::gpu::{Gpu, MISSING};

/// Which points a part holds, and its triangles among them.
struct Selection {
    points: Vec<u32>,
    repeated: usize,
    triangles: Option<Vec<u32>>,
}

impl Geometry {
    pub fn upload(gpu: &Gpu, dataset: Rc<Dataset>) -> Result<Self> {
        let dataset = match &*dataset {
            Dataset::Table(table) => Rc::new(Dataset::Points(table.to_points()?)),
            _ => dataset,
        };
        let capacity = part_capacity(gpu);
        let (points, shape, selections) = match &*dataset {
            Dataset::Points(points) => (points, Shape::Points, runs(points, capacity, 0)),
            Dataset::Mesh(mesh) => (&mesh.points, Shape::Mesh, patches(&mesh.triangles, capacity)),
            Dataset::Lines(lines) => {
                let shape = Shape::Lines { offsets: lines.offsets.clone(), per_line: lines.per_line.clone() };
                (&lines.points, shape, runs(&lines.points, capacity, 1))
            }
            Dataset::Field(_) | Dataset::Table(_) => return Err(Error::other("a field is not geometry")),
        };
        let bounds = points.bounds();
        let centre = bounds.map_or(DVec3::ZERO, |bounds| bounds.centre());
        let scale = power_of_two_near(bounds.map_or(0.0, |bounds| bounds.size().max_element()));
        let vertex = |&point: &u32| match (points.position[point as usize] - centre) / scale {
            local if !local.is_finite() => Vertex { line: Vertex::ABSENT, ..Vertex::default() },
            local => Vertex { position: local.as_vec3(), line: line_of(&shape, point) },
        };
        let part = |selection: &Selection| {
            let vertices = gpu.upload(&selection.points.iter().map(vertex).collect::<Vec<_>>())?;
            let triangles = selection.triangles.as_ref().map(|indices| gpu.upload(indices)).transpose()?;
            Ok(Part { vertices, repeated: selection.repeated, triangles })
        };
        let drawable = points.attributes.iter().filter(|array| array.components <= 3 && !array.values.is_text());
        Ok(Self {
            parts: selections.iter().map(part).collect::<Result<_>>()?,
            attributes: drawable.map(|array| attribute(gpu, array, &selections)).collect::<Result<_>>()?,
            placement: DAffine3::from_translation(centre) * DAffine3::from_scale(DVec3::splat(scale)),
            main_attribute: None,
            original: Some(dataset.clone()),
            shape,
            bounds,
        })
    }
}

fn line_of(shape: &Shape, point: u32) -> u32 {
    let Shape::Lines { offsets, .. } = shape else { return 0 };
    offsets.partition_point(|&start| start <= u64::from(point)).saturating_sub(1) as u32
}

fn runs(points: &Points, capacity: usize, overlap: usize) -> Vec<Selection> {
    let count = points.position.len();
    let run = |start: usize| {
        let repeated = overlap.min(start);
        let points = (start - repeated..count.min(start + capacity - overlap)).map(|point| point as u32).collect();
        Selection { points, repeated, triangles: None }
    };
    (0..count).step_by(capacity - overlap).map(run).collect()
}

fn patches(triangles: &[[u32; 3]], capacity: usize) -> Vec<Selection> {
    let patch = |triangles: &[[u32; 3]]| {
        let (mut points, mut numbers) = (Vec::new(), HashMap::new());
        let renumber = |&point: &u32| {
            *numbers.entry(point).or_insert_with(|| {
                points.push(point);
                points.len() as u32 - 1
            })
        };
        let triangles = Some(triangles.as_flattened().iter().map(renumber).collect());
        Selection { points, repeated: 0, triangles }
    };
    triangles.chunks(capacity / 3).map(patch).collect()
}

fn attribute(gpu: &Gpu, array: &Array, selections: &[Selection]) -> Result<Attribute> {
    let is_vector = array.components > 1;
    let sizes = (0..array.len()).map(|point| array.magnitude(point)).filter(|size| size.is_finite());
    let (scale, stride) = (power_of_two_near(sizes.fold(0.0, f64::max)), if is_vector { 4 } else { 1 });
    let floats = |&point: &u32| {
        let component = |axis| if axis < array.components { array.get(point as usize, axis) / scale } else { 0.0 };
        let value = DVec3::from([0, 1, 2].map(component)).as_vec3();
        let floats = if value.is_finite() { value.extend(value.length()).to_array() } else { [MISSING; 4] };
        floats.into_iter().take(stride as usize)
    };
    let column = |selection: &Selection| {
        let values = gpu.upload(&selection.points.iter().flat_map(floats).collect::<Vec<_>>())?;
        Ok(Column { values, stride, scale })
    };
    Ok(Attribute::stored(&array.name, is_vector, selections.iter().map(column).collect::<Result<_>>()?))
}
