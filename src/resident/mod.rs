//! Datasets as they live on the GPU. Analyses write them, and the renderer draws the same buffers.

mod attribute;
mod download;
mod field;
mod geometry;
mod upload;

use std::rc::Rc;

pub use attribute::{Attribute, Column};
pub use field::{ResidentField, Samples, texels};
pub use geometry::{Geometry, Glyphs, Part, Shape, Vertex, part_capacity};

use crate::data::{Bounds, Kind};

#[derive(Clone)]
pub enum Resident {
    Field(Rc<ResidentField>),
    Geometry(Rc<Geometry>),
}

impl Resident {
    pub fn kind(&self) -> Kind {
        match self {
            Resident::Field(_) => Kind::Field,
            Resident::Geometry(geometry) => match geometry.shape {
                Shape::Points | Shape::Glyphs(_) => Kind::Points,
                Shape::Lines { .. } => Kind::Lines,
                Shape::Mesh => Kind::Mesh,
            },
        }
    }

    pub fn bounds(&self) -> Option<Bounds> {
        match self {
            Resident::Field(field) => Some(field.grid.bounds()),
            Resident::Geometry(geometry) => geometry.bounds,
        }
    }

    /// What it can be coloured by: each name, and whether it is a vector.
    pub fn quantities(&self) -> Vec<(&str, bool)> {
        match self {
            Resident::Field(field) => field.channels.iter().map(|c| (c.name.as_str(), c.is_vector)).collect(),
            Resident::Geometry(geometry) => {
                geometry.attributes.iter().map(|a| (a.name.as_str(), a.is_vector)).collect()
            }
        }
    }
}
