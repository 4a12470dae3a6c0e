//! VTK's two families of formats. `attributes`, `xml` and `xml_array` serve any type of dataset.

mod attributes;
pub mod image;
pub mod legacy;
#[cfg(test)]
pub mod tests;
pub mod xml;
mod xml_array;

use glam::DVec3;

use super::text::quoted;
use super::values::Scalar;
use crate::data::{Array, Field, Grid, Site};
use crate::error::{Error, Result, refuse};

/// What an array is made of.
#[derive(Clone, Copy, PartialEq)]
enum Item {
    Number(Scalar),
    Bit,
    Text,
}

/// The arrays on a dataset's points, or on its cells.
#[derive(Default)]
struct Attributes {
    arrays: Vec<Array>,
    active_vectors: Option<String>,
}

/// The first and the last index along each axis.
#[derive(Clone, Copy, PartialEq)]
struct Extent {
    low: [i64; 3],
    high: [i64; 3],
}

impl Extent {
    fn new(ends: [i32; 6]) -> Self {
        let [low, high] = [0, 1].map(|end| [0, 1, 2].map(|axis| i64::from(ends[2 * axis + end])));
        Self { low, high }
    }

    fn union(self, other: Self) -> Self {
        let low = [0, 1, 2].map(|axis| self.low[axis].min(other.low[axis]));
        Self { low, high: [0, 1, 2].map(|axis| self.high[axis].max(other.high[axis])) }
    }

    fn first(self) -> DVec3 {
        DVec3::from(self.low.map(|index| index as f64))
    }

    /// An axis with one point counts as one cell thick.
    fn dims(self, site: Site) -> [u64; 3] {
        let points = [0, 1, 2].map(|axis| (self.high[axis] - self.low[axis] + 1).max(0) as u64);
        points.map(|count| if site == Site::Cell && count > 1 { count - 1 } else { count })
    }
}

fn field(grid: Grid, points: Attributes, cells: Attributes) -> Result<Field> {
    if points.arrays.is_empty() && cells.arrays.is_empty() {
        refuse!("the grid has no point data and no cell data; the file may be cut short");
    }
    let active_vectors = points.active_vectors.map(|name| (Site::Point, name));
    let active_vectors = active_vectors.or(cells.active_vectors.map(|name| (Site::Cell, name)));
    Ok(Field { grid, point_arrays: points.arrays, cell_arrays: cells.arrays, active_vectors })
}

fn unread_dataset(found: &str, wanted: &str) -> Error {
    Error::input(format!(
        "its dataset type is {}, and only {wanted} is read; \
         in ParaView, apply Resample To Image and save as .vti",
        quoted(found)
    ))
}
