//! Coordinate reference systems: the EPSG code, WKT or GeoTIFF keys that a file states, and the properties that follow.

mod datum;
mod epsg_tables;
mod extra_systems;
mod frame_wkt;
mod geo_keys;
mod method;
mod modified_krovak;
mod older_registry;
mod projection;
mod registry;
mod registry_wkt;
#[cfg(test)]
mod tests;
mod vertical;
mod wkt;
mod wkt_write;

use std::borrow::Cow;

pub use datum::DatumShift;
pub use epsg_tables::set_table_loader;
pub use geo_keys::GeoKeys;
pub use projection::Projection;
use serde::{Deserialize, Serialize};

use super::geodesy::WorldMap;
use super::{AngularUnit, Unit};
use crate::error::{Error, Result, refuse};

/// Web Mercator has been known by all of these codes.
const WEB_MERCATOR_CODES: [u32; 5] = [3857, 3785, 900_913, 102_100, 102_113];
/// WGS 84 in three dimensions. Its code stands for all heights above an ellipsoid.
const ELLIPSOIDAL_HEIGHTS: u32 = 4979;

/// A coordinate reference system, as far as its file names it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Crs {
    pub epsg: Option<u32>,
    pub wkt: Option<String>,
    /// The GeoTIFF keys are kept so that a system with no EPSG code survives saving.
    pub geo_keys: Option<GeoKeys>,
    /// Whether x and y are longitude and latitude.
    pub is_geographic: bool,
}

impl Crs {
    /// The EPSG code of longitude and latitude on WGS 84.
    pub const WGS_84: u32 = wkt::WGS_84;
    /// What a user types to say that a file has no CRS, whatever it declares.
    pub const NONE: &str = "none";

    pub fn from_epsg(code: u32) -> Crs {
        let is_geographic = registry::definition(code).is_some_and(|text| wkt::is_geographic(&text));
        Crs { epsg: Some(code), is_geographic, ..Crs::default() }
    }

    /// Combines a horizontal and a vertical system, given by their EPSG codes. Returns `None` if either code is
    /// unknown.
    pub fn compound(horizontal: u32, vertical: u32) -> Option<Crs> {
        let unit = vertical::vertical_system(vertical)?.unit;
        let text = wkt::horizontal(&wkt_write::without_shift(&registry::definition(horizontal)?))?.text()?;
        Some(Crs::from_wkt(&wkt_write::with_heights(Some(&text), Some(vertical), unit)))
    }

    pub fn from_geo_keys(keys: GeoKeys) -> Crs {
        let cited = keys.cited_wkt().map(Crs::from_wkt).unwrap_or_default();
        let is_geographic = keys.is_geographic().unwrap_or(cited.is_geographic);
        let epsg = keys.horizontal_code(is_geographic).or(cited.epsg);
        let stated_unit = keys.angular_unit().filter(|unit| is_geographic && *unit != AngularUnit::DEGREE);
        let crs = Crs { epsg, wkt: cited.wkt, geo_keys: Some(keys), is_geographic };
        match stated_unit {
            Some(unit) => crs.in_angular_unit(unit),
            None => crs,
        }
    }

    /// The same geographic system with its coordinates in `unit`. An EPSG code implies a unit, so it may be lost.
    pub fn in_angular_unit(self, unit: AngularUnit) -> Crs {
        if self.angular_unit().is_none_or(|own| own == unit) {
            return self;
        }
        let wkt = self.horizontal_wkt().and_then(|(text, _)| wkt_write::in_angular_unit(&text, unit));
        Crs { epsg: None, wkt, ..self }
    }

    /// The unit of x and y, if they are longitude and latitude.
    pub fn angular_unit(&self) -> Option<AngularUnit> {
        if !self.is_geographic {
            return None;
        }
        // WGS 84 is the commonest system and is in degrees, so it is not looked up in the registry.
        let text = (self.epsg != Some(Crs::WGS_84)).then(|| self.horizontal_wkt()).flatten();
        Some(text.and_then(|(text, _)| Some(wkt::horizontal(&text)?.angular_unit())).unwrap_or(AngularUnit::DEGREE))
    }

    /// Reads WKT 1, WKT 2 or ESRI's dialect. For a compound system, `epsg` is the code of the horizontal part.
    pub fn from_wkt(text: &str) -> Crs {
        let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
        Crs {
            epsg: wkt::horizontal_code(text),
            wkt: (!text.is_empty()).then(|| text.to_owned()),
            geo_keys: None,
            is_geographic: wkt::is_geographic(text),
        }
    }

    /// Reads a system as a user types it: "EPSG:27700", "27700", "EPSG:27700+5701" or WKT.
    pub fn parse(text: &str) -> Result<Crs> {
        let code_of = |text: &str| {
            text.trim().to_ascii_uppercase().trim_start_matches("EPSG").trim_start_matches([':', ' ']).parse::<u32>()
        };
        if let Some((Ok(horizontal), Ok(vertical))) = text.split_once('+').map(|(a, b)| (code_of(a), code_of(b))) {
            let unknown = format!("EPSG:{horizontal}+{vertical} is not a known horizontal system with a vertical one");
            return Crs::compound(horizontal, vertical).ok_or_else(|| Error::input(unknown));
        }
        match code_of(text) {
            Ok(code) if registry::definition(code).is_some() => Ok(Crs::from_epsg(code)),
            Ok(code) => refuse!("EPSG:{code} is not among the known systems; give its WKT instead"),
            Err(_) if is_whole_system(text) => Ok(Crs::from_wkt(text)),
            Err(_) => refuse!("expected an EPSG code such as EPSG:27700, WKT, or \"none\""),
        }
    }

    /// The EPSG code, or else the name.
    pub fn label(&self) -> Option<String> {
        self.epsg.map(|code| format!("EPSG:{code}")).or_else(|| self.name())
    }

    /// The name and the EPSG code, or whichever is known.
    pub fn title(&self) -> String {
        match (self.name(), self.epsg) {
            (Some(name), Some(code)) => format!("{name} (EPSG:{code})"),
            _ if self.is_geographic => self.label().unwrap_or("longitude and latitude".into()),
            _ => self.label().unwrap_or("a system with no name".into()),
        }
    }

    /// Whether the system places coordinates on the Earth. Some files state only a unit.
    pub fn is_georeferenced(&self) -> bool {
        self.is_geographic
            || self.epsg.is_some()
            || self.wkt.as_deref().is_some_and(is_whole_system)
            || self.geo_keys.as_ref().and_then(GeoKeys::to_wkt).is_some()
    }

    pub(super) fn world_map(&self) -> Option<WorldMap> {
        match self.epsg {
            _ if self.is_geographic => self.angular_unit().map(WorldMap::Geographic),
            _ if self.is_web_mercator() => Some(WorldMap::WebMercator),
            Some(3395 | 3832 | 54004) => Some(WorldMap::Mercator),
            Some(4087 | 32662 | 32663) => Some(WorldMap::Equirectangular),
            _ => None,
        }
    }

    fn is_web_mercator(&self) -> bool {
        const NAMES: [&str; 4] = ["Mercator_Auxiliary_Sphere", "Pseudo Mercator", "Pseudo_Mercator", "Pseudo-Mercator"];
        let is_named_so = |text: &str| NAMES.iter().any(|name| text.contains(name));
        self.epsg
            .map_or_else(|| self.wkt.as_deref().is_some_and(is_named_so), |code| WEB_MERCATOR_CODES.contains(&code))
    }

    /// The unit of x and y. It is None for degrees.
    pub fn unit(&self) -> Option<Unit> {
        let of_keys = self.geo_keys.as_ref().and_then(GeoKeys::horizontal_unit);
        of_keys
            .or_else(|| self.definitions().find_map(|text| wkt::horizontal_unit(&text)))
            .filter(|_| !self.is_geographic)
    }

    pub fn vertical_unit(&self) -> Option<Unit> {
        let of_keys = self.geo_keys.as_ref().and_then(GeoKeys::vertical_unit);
        let of_code = || Some(vertical::vertical_system(self.vertical_code()?)?.unit);
        of_keys.or_else(|| self.definitions().find_map(|text| wkt::vertical_unit(&text))).or_else(of_code)
    }

    /// Whether x, y and z are measured from the centre of the Earth.
    pub fn is_geocentric(&self) -> bool {
        self.horizontal_wkt().is_some_and(|(text, _)| wkt::is_geocentric(&text))
    }

    /// The EPSG code of the vertical datum, which is the same for systems in feet and in metres.
    pub fn vertical_datum(&self) -> Option<u32> {
        if self.epsg.is_some_and(vertical::has_ellipsoidal_heights) || self.is_geocentric() {
            return Some(ELLIPSOIDAL_HEIGHTS);
        }
        let of_code = self.vertical_code().and_then(vertical::vertical_system).map(|system| system.datum);
        of_code.or_else(|| self.definitions().find_map(|text| wkt::vertical_datum_code(&text)))
    }

    /// The keys that the system was read from, or else keys for its code, or else keys that cite its WKT.
    pub fn to_geo_keys(&self) -> Option<GeoKeys> {
        let of_code = || GeoKeys::of_code(self.epsg?, self.is_geographic, self.vertical_code());
        (self.geo_keys.clone()).or_else(of_code).or_else(|| GeoKeys::citing(self.wkt.as_ref()?))
    }

    /// The file's own WKT, and then the registry's.
    fn definitions(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let registered = self.epsg.into_iter().filter_map(|code| -> Option<Cow<str>> { registry::definition(code) });
        self.wkt.as_deref().map(Cow::Borrowed).into_iter().chain(registered)
    }

    /// The WKT that places x and y on the Earth, and whether it comes from the registry. The registry is preferred,
    /// because many files have a correct code inside damaged WKT.
    fn horizontal_wkt(&self) -> Option<(Cow<'_, str>, bool)> {
        let code = if self.is_web_mercator() { Some(WEB_MERCATOR_CODES[0]) } else { self.epsg };
        let registered = |code| Some((registry::definition(code)?, true));
        let own = || self.wkt.as_deref().filter(|text| is_whole_system(text)).map(Cow::Borrowed);
        let of_keys = || self.geo_keys.as_ref()?.to_wkt().map(Cow::Owned);
        (code.and_then(registered))
            .or_else(|| Some((own().or_else(of_keys)?, false)))
            .or_else(|| self.is_geographic.then_some(Crs::WGS_84).and_then(registered))
    }

    fn name(&self) -> Option<String> {
        self.definitions().filter_map(|text| wkt::name(&text).map(str::to_owned)).last()
    }

    /// The EPSG code of the vertical system.
    pub fn vertical_code(&self) -> Option<u32> {
        let of_keys = self.geo_keys.as_ref().and_then(GeoKeys::vertical_code);
        of_keys.or_else(|| self.definitions().find_map(|text| wkt::vertical_code(&text)))
    }
}

fn is_whole_system(text: &str) -> bool {
    wkt::horizontal(text).is_some_and(|system| system.text().is_some())
}
