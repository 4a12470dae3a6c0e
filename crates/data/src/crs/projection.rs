//! Transforms coordinates between systems in three steps: the inverse projection by `proj4rs`, a datum shift, and the
//! forward projection.

use glam::{DMat2, DVec2, DVec3};
use proj4rs::Proj;

use super::datum::{Datum, DatumShift};
use super::method::Method;
use super::{Crs, modified_krovak, wkt};
use crate::Unit;
use crate::error::{Error, Result, refuse};

/// What `proj4rs` and the steps around it need to know of a system.
#[derive(PartialEq)]
struct Definition {
    proj_string: String,
    /// From easting and northing to the directions of x and y.
    axes: DMat2,
    /// The unit of x and y, in metres or in radians.
    unit: f64,
    /// East of Greenwich, in radians.
    prime_meridian: f64,
    modified_krovak_apex: Option<DVec2>,
}

impl Definition {
    fn of(crs: &Crs) -> Result<(Self, Datum)> {
        let Some((text, is_registered)) = crs.horizontal_wkt() else {
            refuse!("its definition is not known; give its EPSG code or its WKT as the source's CRS")
        };
        let Some((system, datum)) = wkt::horizontal(&text).zip(Datum::of(&text, is_registered)) else {
            refuse!("its definition has no ellipsoid; give its EPSG code as the source's CRS")
        };
        let ellipsoid = datum.ellipsoid.proj_terms();
        let mut definition = Self {
            proj_string: String::new(),
            axes: DMat2::IDENTITY,
            unit: system.metres_per_unit(),
            prime_meridian: system.prime_meridian(),
            modified_krovak_apex: None,
        };
        if wkt::is_geographic(&text) {
            definition.proj_string = format!("+proj=longlat {ellipsoid}");
            definition.unit = system.angular_unit().radians();
        } else if wkt::is_geocentric(&text) {
            definition.proj_string = format!("+proj=geocent {ellipsoid}");
        } else if crs.is_web_mercator() {
            definition.proj_string = format!("+proj=merc +R={}", datum.ellipsoid.radius);
        } else {
            let method = Method::of(system, datum.ellipsoid)?;
            definition.proj_string = format!("{} {ellipsoid}", method.proj_terms);
            definition.axes = method.axes;
            definition.modified_krovak_apex = method.modified_krovak_apex;
        }
        Ok((definition, datum))
    }

    /// What is added to the easting and northing that `proj4rs` gives.
    fn correction(&self, on_map: DVec2) -> DVec2 {
        self.modified_krovak_apex.map_or(DVec2::ZERO, |apex| modified_krovak::correction(on_map - apex))
    }
}

impl Crs {
    /// Whether the two systems give each place the same x and y, however they are written and whatever their height
    /// units.
    pub fn is_same_as(&self, other: &Crs) -> bool {
        if let Some((one, other)) = self.epsg.zip(other.epsg) {
            return one == other;
        }
        let agree = || {
            let (one, datum) = Definition::of(self).ok()?;
            let (other, other_datum) = Definition::of(other).ok()?;
            Some(one == other && datum.shift_to(&other_datum) == DatumShift::None)
        };
        self == other || agree() == Some(true)
    }
}

/// A system that is ready to transform coordinates.
pub struct Projection {
    definition: Definition,
    datum: Datum,
    /// None of these three has a datum, so `proj4rs` applies no shift between them.
    map: Proj,
    geographic: Proj,
    geocentric: Proj,
}

impl Projection {
    /// `unit` is that of the dataset's coordinates, which may differ from the system's own.
    pub fn new(crs: &Crs, unit: Option<Unit>) -> Result<Self> {
        Self::prepare(crs, unit).map_err(|error| error.at(format!("{} cannot be transformed", crs.title())))
    }

    fn prepare(crs: &Crs, unit: Option<Unit>) -> Result<Self> {
        let (mut definition, datum) = Definition::of(crs)?;
        if let Some(unit) = unit.filter(|_| !crs.is_geographic && unit != Unit::of_metres(definition.unit)) {
            definition.unit = unit.metres();
        }
        let proj = |text: &str| Proj::from_proj_string(text).map_err(|cause| Error::input(cause.to_string()));
        let ellipsoid = datum.ellipsoid.proj_terms();
        Ok(Self {
            map: proj(&definition.proj_string)?,
            geographic: proj(&format!("+proj=longlat {ellipsoid}"))?,
            geocentric: proj(&format!("+proj=geocent {ellipsoid}"))?,
            definition,
            datum,
        })
    }

    pub fn is_geocentric(&self) -> bool {
        self.map.is_geocent()
    }

    pub fn shift_to(&self, other: &Projection) -> DatumShift {
        self.datum.shift_to(&other.datum)
    }

    /// `shift` is the shift from this system to `to`, and z is in metres. A height is unchanged, unless one of the
    /// systems is Earth-centred: then it is a height above the ellipsoid. Returns NaN outside either projection.
    pub fn transform(&self, to: &Projection, shift: DatumShift, position: DVec3) -> DVec3 {
        let has_heights = self.is_geocentric() || to.is_geocentric();
        let mut place = self.unproject(if has_heights { position } else { position.with_z(0.0) });
        if shift == DatumShift::Helmert {
            place = self.shift_datum(to, place);
        }
        let moved = to.project(place);
        if has_heights { moved } else { moved.with_z(position.z) }
    }

    /// Gives longitude from Greenwich and latitude, in radians.
    fn unproject(&self, position: DVec3) -> DVec3 {
        let Definition { axes, unit, prime_meridian, .. } = self.definition;
        let on_map = axes.transpose() * position.truncate() * unit;
        let on_map = on_map - self.definition.correction(on_map);
        step(&self.map, &self.geographic, on_map.extend(position.z)) + DVec3::X * prime_meridian
    }

    fn project(&self, place: DVec3) -> DVec3 {
        let Definition { axes, unit, prime_meridian, .. } = self.definition;
        let on_map = step(&self.geographic, &self.map, place - DVec3::X * prime_meridian);
        let corrected = on_map.truncate() + self.definition.correction(on_map.truncate());
        (axes * corrected / unit).extend(on_map.z)
    }

    /// Longitude and latitude are unchanged where either datum has no valid shift, as in PROJ's ballpark
    /// transformation.
    fn shift_datum(&self, to: &Projection, place: DVec3) -> DVec3 {
        let degrees = place.truncate() * 1f64.to_degrees();
        let Some((own, other)) = self.datum.shift_at(degrees).zip(to.datum.shift_at(degrees)) else { return place };
        let centred = step(&self.geographic, &self.geocentric, place);
        let centred = other.from_wgs_84.transform_point3(own.to_wgs_84.transform_point3(centred));
        step(&to.geocentric, &to.geographic, centred)
    }
}

fn step(from: &Proj, to: &Proj, position: DVec3) -> DVec3 {
    let mut point: (f64, f64, f64) = position.into();
    let is_identity = from.is_latlong() && to.is_latlong();
    let is_placed =
        position.is_finite() && (is_identity || proj4rs::transform::transform(from, to, &mut point).is_ok());
    if is_placed { point.into() } else { DVec3::NAN }
}
