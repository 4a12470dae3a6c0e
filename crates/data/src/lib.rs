//! The data model that all of Octant shares: datasets in memory, in the user's own coordinates, with named arrays.
//!
//! This crate also holds units, coordinate reference systems, the declarations of settings and the error type. It needs
//! neither a GPU nor a browser.

mod angular_unit;
mod array;
pub mod as_json;
pub mod axis_name;
mod bounds;
pub mod bulk;
mod cells;
mod channel;
mod contour;
mod conversion;
mod crs;
pub mod error;
mod field;
mod frame;
pub mod geodesy;
mod geometry;
mod ghosts;
mod half_edges;
pub mod hatch;
pub mod hidden;
mod label_room;
mod las;
mod layer_role;
mod memory;
mod number;
mod patches;
mod plan;
mod plausibility;
mod polygon;
pub mod random;
mod renumber;
mod rescale;
mod sampled;
pub mod settings;
mod table;
mod terrain;
mod texture;
mod ticks;
mod true_shape;
mod unit;
mod withheld;
mod wrap;

pub use angular_unit::AngularUnit;
pub use array::with_numbers;
pub use array::{Array, Values};
pub use bounds::Bounds;
pub use cells::{CellField, Cells, Corners, LinearCells, Unstructured};
pub use channel::{Channel, ChannelSource, FlowStatistics};
pub use contour::rings;
pub use conversion::Conversion;
pub use crs::{Crs, DatumShift, GeoKeys, set_table_loader};
pub use field::{Field, Grid, Site, cell_dims};
pub use frame::Frame;
pub use geometry::{Lattice, Lines, Material, Mesh, Points};
pub use ghosts::Ghosts;
pub use half_edges::{Across, HalfEdges};
pub use label_room::LabelPlacer;
pub use las::{LasMetadata, LasRecord};
pub use layer_role::{LayerRole, own_layer_name};
pub use memory::{reserve, room_for};
pub use number::{grouped, power_of_two_near, round_number_below, short, to_decimals};
pub use patches::{FarPatch, far_patches};
pub use plan::Plan;
pub use plausibility::UnitDoubt;
pub use polygon::{Triangulation, Triangulator};
pub use sampled::sampled;
use serde::{Deserialize, Serialize};
pub use settings::{Dimension, Rescaling};
pub use table::{Table, numbered_heading};
pub use terrain::Terrain;
pub use texture::{Texture, TextureImage, Textures, Wrap, mipmap_sizes};
pub use ticks::{logarithmic_ticks, ticks};
pub use true_shape::TrueShape;
pub use unit::{Length, Unit};
pub use withheld::WithheldFlag;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dataset {
    Field(Field),
    Points(Points),
    Mesh(Mesh),
    Lines(Lines),
    Table(Table),
    Cells(CellField),
    Terrain(Terrain),
    Plan(Plan),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Field,
    Points,
    Mesh,
    Lines,
    Table,
    Terrain,
    Plan,
}

impl Kind {
    pub const ALL: [Kind; 7] =
        [Kind::Field, Kind::Points, Kind::Mesh, Kind::Lines, Kind::Table, Kind::Terrain, Kind::Plan];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Field => "field",
            Kind::Points => "points",
            Kind::Mesh => "mesh",
            Kind::Lines => "lines",
            Kind::Table => "table",
            Kind::Terrain => "terrain",
            Kind::Plan => "plan",
        }
    }
}

impl Dataset {
    /// The points of a cloud, or the vertices of a mesh or of lines.
    pub fn points(&self) -> Option<&Points> {
        match self {
            Dataset::Points(points) | Dataset::Mesh(Mesh { points, .. }) | Dataset::Lines(Lines { points, .. }) => {
                Some(points)
            }
            _ => None,
        }
    }

    pub fn frame(&self) -> &Frame {
        match self {
            Dataset::Points(points) | Dataset::Mesh(Mesh { points, .. }) | Dataset::Lines(Lines { points, .. }) => {
                &points.frame
            }
            Dataset::Field(Field { frame, .. })
            | Dataset::Cells(CellField { frame, .. })
            | Dataset::Table(Table { frame, .. })
            | Dataset::Terrain(Terrain { frame, .. })
            | Dataset::Plan(Plan { frame, .. }) => frame,
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Dataset::Field(_) | Dataset::Cells(_) => Kind::Field,
            Dataset::Terrain(_) => Kind::Terrain,
            Dataset::Plan(_) => Kind::Plan,
            Dataset::Points(_) => Kind::Points,
            Dataset::Mesh(_) => Kind::Mesh,
            Dataset::Lines(_) => Kind::Lines,
            Dataset::Table(_) => Kind::Table,
        }
    }
}
