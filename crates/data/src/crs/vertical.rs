//! Looks up systems of heights in the EPSG registry.

use proj_core::{CrsDef, VerticalCrsDef};

use super::epsg_tables;
use crate::Unit;

/// Whether the system measures heights from the ellipsoid, as a geographic one in three dimensions does.
pub fn has_ellipsoidal_heights(code: u32) -> bool {
    let system = epsg_tables::lookup_epsg(code);
    system.as_ref().and_then(CrsDef::vertical_crs).is_some_and(|vertical| vertical.kind().is_ellipsoidal_height())
}

/// A system of heights.
pub struct VerticalSystem {
    pub name: String,
    pub unit: Unit,
    /// The EPSG code of its datum.
    pub datum: u32,
}

/// Returns `None` for the code of a datum or an ellipsoid, which old files put where a vertical system's code belongs.
pub fn vertical_system(code: u32) -> Option<VerticalSystem> {
    let system: VerticalCrsDef = epsg_tables::lookup_vertical_epsg(code)?;
    Some(VerticalSystem {
        name: system.name().to_owned(),
        unit: Unit::of_metres(system.linear_unit_to_meter())?,
        datum: system.vertical_datum_epsg()?,
    })
}
