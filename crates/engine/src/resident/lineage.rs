//! Geometry that an analysis derives from a parent: all of the parent's points with new attributes, or a selection of
//! them. Other data stays with the parent, and is fetched only when it is shown or saved.

use std::ops::Range;
use std::rc::Rc;

use glam::DVec3;

use super::geometry::Lineage;
use super::{Attribute, Geometry, Presentation, SavedArray, Shape};
use crate::spatial::{Part, Vertex, part_capacity, take_rows};
use octant_data::Bounds;
use octant_data::error::Result;
use octant_gpu::{Buffer, Gpu, Strided};

impl Geometry {
    /// The same points or mesh with additional attributes. The first new attribute gives the colours.
    pub fn with(self: &Rc<Self>, own: Vec<Attribute>, saved_arrays: Vec<SavedArray>) -> Self {
        let lineage = Lineage { parent: self.clone(), kept: None };
        let mut geometry =
            Self { saved_arrays, cache: self.cache.clone(), ..lineage.into_geometry(self.parts.clone()) };
        for (index, attribute) in own.into_iter().enumerate() {
            let attributes = &mut geometry.attributes;
            let place = attributes.iter().position(|old| old.name == attribute.name).unwrap_or(attributes.len());
            attributes.splice(place..attributes.len().min(place + 1), [attribute]);
            if index == 0 {
                geometry.main_attribute = Some(place);
            }
        }
        geometry
    }

    /// Selects the points with these indices, all of which must have a position.
    pub async fn select(self: &Rc<Self>, gpu: &Gpu, kept: Buffer<u32>) -> Result<Self> {
        let count = kept.len();
        let each = part_capacity(gpu);
        let part = |first: usize| self.vertices_at(gpu, &kept, first..count.min(first + each)).map(Part::of);
        let parts: Vec<Part> = (0..count).step_by(each).map(part).collect::<Result<_>>()?;
        let mut bounds = None;
        for part in &parts {
            let floats = part.vertices.clone().cast();
            let mut min = DVec3::ZERO;
            let mut max = DVec3::ZERO;
            for axis in [0, 1, 2] {
                let found =
                    gpu.extremes(&floats, Strided { stride: 4, offset: axis as u32 }).await?.unwrap_or_default();
                min[axis] = found.min.into();
                max[axis] = found.max.into();
            }
            let [min, max] = [min, max].map(|end| self.placement.transform_point3(end));
            bounds = bounds.into_iter().chain([Bounds { min, max }]).reduce(Bounds::union);
        }
        let [bounds, bulk] = self.bounds_of_selection(bounds);
        Ok(Self { bounds, bulk, absent: 0, ..Lineage { parent: self.clone(), kept: Some(kept) }.into_geometry(parts) })
    }

    /// The `bounds` and the `bulk` of some of these points, given the box around their f32 positions.
    pub fn bounds_of_selection(&self, mut bounds: Option<Bounds>) -> [Option<Bounds>; 2] {
        if let Some(rounding) = self.patch_rounding {
            // The box is widened by the f32 rounding error, so that it holds the points' full-precision positions.
            let widened = bounds.map(|own| Bounds { min: own.min - 2.0 * rounding, max: own.max + 2.0 * rounding });
            bounds = widened.zip(self.bounds).and_then(|(own, all)| own.intersection(all)).or(bounds);
        }
        let bulk = self.bulk.zip(bounds).and_then(|(bulk, bounds)| {
            let has_strays = bounds.size().max_element() > 2.0 * bulk.size().max_element();
            bulk.intersection(bounds).filter(|_| has_strays)
        });
        [bounds, bulk]
    }

    /// Gathers the vertices whose indices are `rows[places]`.
    pub fn vertices_at(&self, gpu: &Gpu, rows: &Buffer<u32>, places: Range<usize>) -> Result<Buffer<Vertex>> {
        take_rows(gpu, &self.parts.iter().map(|part| part.vertices.clone()).collect::<Vec<_>>(), 1, rows, places)
    }

    /// The positions that the GPU holds for these rows, or NaN where a row has none.
    pub async fn positions_at(&self, gpu: &Gpu, rows: &[u32]) -> Result<Vec<DVec3>> {
        let position = |vertex: &Vertex| match vertex.line {
            Vertex::ABSENT => DVec3::NAN,
            _ => self.placement.transform_point3(vertex.position.as_dvec3()),
        };
        let mut positions = Vec::with_capacity(rows.len());
        for rows in rows.chunks(part_capacity(gpu)) {
            let vertices = self.vertices_at(gpu, &gpu.upload(rows)?, 0..rows.len())?;
            positions.extend(gpu.read(&vertices).await?.iter().map(position));
        }
        Ok(positions)
    }

    /// The geometry that these points originally came from.
    pub fn root(&self) -> &Geometry {
        self.lineage.as_ref().map_or(self, |lineage| lineage.parent.root())
    }
}

impl Lineage {
    fn into_geometry(self, parts: Vec<Part>) -> Geometry {
        let parent = self.parent.clone();
        let shape = match &parent.shape {
            Shape::Mesh { .. } => parent.shape.clone(),
            Shape::Cloud { .. } if self.kept.is_none() => parent.shape.clone(),
            _ => Shape::cloud(),
        };
        let parent_parts: Rc<[Part]> = parent.parts.as_slice().into();
        let inherit = |attribute: &Attribute| attribute.inherited(parent_parts.clone(), self.kept.clone());
        Geometry {
            presentation: Presentation { kind: shape.kind(), ..parent.presentation.clone() },
            bounds: parent.bounds,
            bulk: parent.bulk,
            is_single_precision: parent.is_single_precision,
            patch_rounding: parent.patch_rounding,
            absent: parent.absent,
            attributes: parent.attributes.iter().map(inherit).collect(),
            main_attribute: parent.main_attribute,
            lineage: Some(self),
            ..Geometry::new(shape, parent.placement, parts)
        }
    }
}
