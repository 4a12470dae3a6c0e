//! The data that Verify needs from a coverage or placement run, in addition to the inputs and settings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::sensor::Sensor;
use octant_data::Bounds;

/// All coordinates and lengths are in true shape.
#[derive(Serialize, Deserialize)]
pub struct Evidence {
    /// All the sensors: from the input, from the layer's list, and from a placement.
    pub sensors: Vec<Sensor>,
    /// The kind of obstacles: "plan", "image", "terrain" or "mesh".
    pub obstacle_kind: String,
    /// False when the first input holds the sensors, because no obstacles were given.
    pub has_obstacles: bool,
    /// The layers of a drawing that were taken as walls.
    pub wall_layers: Vec<String>,
    /// The size of the map, which sets the rounding tolerance.
    pub size: f64,
    pub room_bounds: Bounds,
    /// The reported fractions of the region, by fact key: "seen" and "surrounded", or "covered" for a placement.
    pub fractions: BTreeMap<String, f64>,
}
