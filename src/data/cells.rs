//! Fields on anything but a uniform grid.

use glam::{DVec3, UVec3};
use serde::{Deserialize, Serialize};

use super::{Array, Site};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellField {
    pub cells: Cells,
    pub point_arrays: Vec<Array>,
    pub cell_arrays: Vec<Array>,
    /// The array that the file marks as its vectors.
    pub active_vectors: Option<(Site, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cells {
    Rectilinear { coordinates: [Vec<f64>; 3] },
    Curvilinear { dims: UVec3, position: Vec<DVec3> },
    Unstructured(Unstructured),
}

/// Cell `i` is of VTK's type `types[i]`, with the points `connectivity[offsets[i]..offsets[i + 1]]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unstructured {
    pub position: Vec<DVec3>,
    pub types: Vec<u8>,
    pub offsets: Vec<u64>,
    pub connectivity: Vec<u32>,
    /// For each polyhedron, its cell's number and its faces.
    pub polyhedra: Vec<(u32, Vec<Vec<u32>>)>,
}
