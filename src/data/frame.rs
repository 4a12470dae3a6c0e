//! What a dataset's coordinates mean: its coordinate reference system and its units.

use serde::{Deserialize, Serialize};

use super::{Crs, Unit};

/// Each part is None where neither the file nor the user has given it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub crs: Option<Crs>,
    /// The unit of x and y. It is None for degrees.
    pub unit: Option<Unit>,
    /// The unit of z, where that is stated apart from the unit of x and y.
    pub z_unit: Option<Unit>,
}

impl Frame {
    pub fn in_unit(unit: Option<Unit>) -> Self {
        Self { unit, ..Self::default() }
    }

    /// With the units that the system defines.
    pub fn of_crs(crs: Option<Crs>) -> Self {
        let unit = crs.as_ref().and_then(Crs::unit).and_then(|name| Unit::named(&name));
        Self { crs, unit, z_unit: None }
    }

    /// Whether x and y are longitude and latitude in degrees.
    pub fn is_geographic(&self) -> bool {
        self.crs.as_ref().is_some_and(|crs| crs.is_geographic)
    }
}
