//! Heights on a raster.

use serde::{Deserialize, Serialize};

use super::{Crs, Field};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terrain {
    /// Columns by rows by 1, in the file's coordinates, from the centre of the north-west cell and with z at 0.
    /// Its first point array is "height", in f32 or f64 with NaN for no data; further bands follow it.
    pub raster: Field,
    pub crs: Option<Crs>,
}
