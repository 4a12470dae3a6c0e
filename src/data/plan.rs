//! Floor plans and maps: walls as segments, or as an image.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::{Array, Crs, Field};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// With y up. The segments of one path follow each other.
    pub segments: Vec<[DVec2; 2]>,
    /// A value for each segment. "layer" is a u32 that numbers `layers`.
    pub attributes: Vec<Array>,
    pub layers: Vec<String>,
    /// Columns by rows by 1, from the centre of the top left pixel. Its first point array is "darkness", a u8 from
    /// 0 for white to 255 for black; a ROS map adds "occupancy", a u8 that is 0 if free, 1 if unknown and 2 if occupied.
    pub image: Option<Field>,
    /// If the file says.
    pub metres_per_unit: Option<f64>,
    pub crs: Option<Crs>,
}
