use serde::{Deserialize, Serialize};

/// A coordinate reference system, as far as its file names it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Crs {
    pub epsg: Option<u32>,
    pub wkt: Option<String>,
    /// GeoTIFF's keys, which LAS uses too. They are kept so that a system with no EPSG code survives saving.
    pub geo_keys: Option<GeoKeys>,
    /// Whether x and y are longitude and latitude in degrees.
    pub is_geographic: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GeoKeys {
    pub directory: Vec<u16>,
    pub doubles: Vec<f64>,
    pub ascii: String,
}
