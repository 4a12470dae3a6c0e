//! Points, and the meshes and lines that join them.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{Array, Bounds};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Points {
    /// NaN where a row of an array or a table has no position: such a point keeps its number and takes no part.
    #[serde(with = "super::bulk")]
    pub position: Vec<DVec3>,
    /// The source gave x and y only; z is 0.
    pub planar: bool,
    pub attributes: Vec<Array>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    pub points: Points,
    #[serde(with = "super::bulk")]
    pub triangles: Vec<[u32; 3]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    pub points: Points,
    /// Line `i` runs through points `offsets[i]..offsets[i + 1]`, and may be empty.
    #[serde(with = "super::bulk")]
    pub offsets: Vec<u64>,
    pub per_line: Vec<Array>,
}

impl Points {
    pub fn new(position: Vec<DVec3>) -> Self {
        Self { position, ..Self::default() }
    }

    pub fn bounds(&self) -> Option<Bounds> {
        Bounds::around(self.position.iter().copied())
    }
}
