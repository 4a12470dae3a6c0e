//! What everything speaks: datasets in memory, in the user's own coordinates, with named arrays.

mod array;
mod bounds;
pub mod bulk;
mod channel;
mod field;
mod geometry;
mod number;
mod sampled;
pub mod settings;
mod table;

pub(crate) use array::with_numbers;
pub use array::{Array, Values};
pub use bounds::Bounds;
pub use channel::{Channel, ChannelSource, Character};
pub use field::{Field, Grid, Site};
pub use geometry::{Lines, Mesh, Points};
pub use number::{grouped, power_of_two_near, short};
pub use sampled::sampled;
use serde::{Deserialize, Serialize};
pub use table::Table;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dataset {
    Field(Field),
    Points(Points),
    Mesh(Mesh),
    Lines(Lines),
    Table(Table),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Field,
    Points,
    Mesh,
    Lines,
    Table,
}

impl Kind {
    pub const ALL: [Kind; 5] = [Kind::Field, Kind::Points, Kind::Mesh, Kind::Lines, Kind::Table];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Field => "field",
            Kind::Points => "points",
            Kind::Mesh => "mesh",
            Kind::Lines => "lines",
            Kind::Table => "table",
        }
    }
}

impl Dataset {
    pub fn kind(&self) -> Kind {
        match self {
            Dataset::Field(_) => Kind::Field,
            Dataset::Points(_) => Kind::Points,
            Dataset::Mesh(_) => Kind::Mesh,
            Dataset::Lines(_) => Kind::Lines,
            Dataset::Table(_) => Kind::Table,
        }
    }
}
