//! Converts coordinates from one frame to another, in f64: units, map projections and datums.

use std::hash::{Hash, Hasher};

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::crs::{DatumShift, Projection};
use super::geodesy::geocentric;
use super::wrap::LongitudeWrap;
use super::{Bounds, Crs, Dataset, Frame, Length, Points, Unit, axis_name};
use crate::error::{Result, refuse};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversion {
    pub from: Frame,
    pub to: Frame,
    /// If set, longitude, latitude and height are finally converted to Earth-centred coordinates in metres.
    is_geocentric: bool,
    /// On a map of the whole world, each position is wrapped to within 180 degrees of longitude of this x.
    middle: Option<f64>,
}

impl Eq for Conversion {}

impl Hash for Conversion {
    fn hash<H: Hasher>(&self, state: &mut H) {
        serde_json::to_string(self).ok().hash(state);
    }
}

/// A [`Conversion`] that is ready to run.
pub struct Converter {
    /// The source and target projections, or `None` if only the units differ.
    projections: Option<[Projection; 2]>,
    shift: DatumShift,
    horizontal_factor: f64,
    vertical_factor: f64,
    /// The units of z before and after, in metres.
    height_units: [f64; 2],
    is_geocentric: bool,
    wrap: Option<LongitudeWrap>,
}

fn factor(from: Option<Unit>, to: Option<Unit>) -> f64 {
    from.zip(to).map_or(1.0, |(unit, to)| Length { value: 1.0, unit }.in_unit(to))
}

impl Conversion {
    /// Returns `None` if the coordinates need no change. Anything that `from` does not state is taken from `to`.
    pub fn between(from: &Frame, to: &Frame) -> Option<Self> {
        let conversion = Self::new(from.sharing(to), to.clone());
        let changes = conversion.systems().is_some()
            || conversion.from.is_geographic() != to.is_geographic()
            || conversion.factors() != [1.0; 2];
        changes.then_some(conversion)
    }

    /// Like [`Self::between`], for data within `own` that must overlay data within `target`. Longitudes are wrapped to
    /// the range that the target uses, such as 0 to 360, or 170 to 190 across the antimeridian.
    pub fn onto(from: &Frame, own: Option<Bounds>, to: &Frame, target: Option<Bounds>) -> Option<Self> {
        let plain = Self::between(from, to);
        let Some(wrap) = target.and_then(|target| LongitudeWrap::around(to, target.centre().x)) else { return plain };
        let wrapped = |conversion| Self { middle: Some(wrap.middle), ..conversion };
        let is_in_place = |own: Bounds| wrap.offset(own.min.x) == 0.0 && wrap.offset(own.max.x) == 0.0;
        match plain {
            None if own.is_none_or(is_in_place) || own == target => None,
            None => Some(wrapped(Self::new(from.sharing(to), to.clone()))),
            Some(conversion) => Some(wrapped(conversion)),
        }
    }

    fn new(from: Frame, to: Frame) -> Self {
        Self { from, to, is_geocentric: false, middle: None }
    }

    /// Converts from a frame to longitude and latitude on WGS 84.
    pub fn to_degrees(from: &Frame) -> Self {
        Self::new(from.clone(), Frame::of_crs(Some(Crs::from_epsg(Crs::WGS_84))))
    }

    /// Converts to Earth-centred coordinates, in which distances need no scale factor.
    pub fn to_globe(from: &Frame) -> Self {
        Self { is_geocentric: true, ..Self::to_degrees(from) }
    }

    /// The frame of the converted coordinates.
    pub fn target(&self) -> Frame {
        if self.is_geocentric { Frame::in_unit(Some(Unit::METRE)) } else { self.to.clone() }
    }

    pub fn inverse(self) -> Self {
        Self { from: self.to, to: self.from, middle: None, ..self }
    }

    /// The source and target systems, if they differ.
    fn systems(&self) -> Option<[&Crs; 2]> {
        let [from, to] = [self.from.georeference()?, self.to.georeference()?];
        (!from.is_same_as(to)).then_some([from, to])
    }

    fn factors(&self) -> [f64; 2] {
        [factor(self.from.unit, self.to.unit), factor(self.from.height_unit(), self.to.height_unit())]
    }

    pub fn prepare(&self) -> Result<Converter> {
        let projections = match self.systems() {
            Some([from, to]) => Some([Projection::new(from, self.from.unit)?, Projection::new(to, self.to.unit)?]),
            None if self.from.is_geographic() != self.to.is_geographic() => {
                refuse!("longitude and latitude cannot be related to data that names no coordinate system; set its CRS")
            }
            None => None,
        };
        let [horizontal_factor, vertical_factor] = self.factors();
        Ok(Converter {
            shift: projections.as_ref().map_or(DatumShift::None, |[from, to]| from.shift_to(to)),
            projections,
            horizontal_factor,
            vertical_factor,
            height_units: [&self.from, &self.to].map(|frame| frame.height_unit().map_or(1.0, Unit::metres)),
            is_geocentric: self.is_geocentric,
            wrap: self.middle.and_then(|middle| LongitudeWrap::around(&self.to, middle)),
        })
    }

    /// Describes the transformation and its accuracy for the user.
    pub fn describe(&self, converter: &Converter) -> String {
        let units = |from: Option<Unit>, to: Option<Unit>| Some(format!("from {} to {}", from?, to?));
        let shift = converter.datum_shift();
        let horizontal = match self.systems() {
            Some([from, to]) => Some(format!("from {} to {}, {}", from.title(), to.title(), shift.method())),
            None => units(self.from.unit, self.to.unit).filter(|_| converter.horizontal_factor != 1.0),
        };
        let heights_differ =
            converter.vertical_factor != if self.systems().is_some() { 1.0 } else { converter.horizontal_factor };
        let vertical = units(self.from.height_unit(), self.to.height_unit()).filter(|_| heights_differ);
        let vertical = vertical.map(|step| format!("heights {step}"));
        let mut steps: Vec<String> = horizontal.into_iter().chain(vertical).collect();
        if converter.geocentric_projections().is_some() {
            steps.push("heights are taken to be above the ellipsoid".into());
        }
        if steps.is_empty() {
            steps.push("longitudes are moved by whole turns".into());
        }
        format!("{}: {}", steps.join("; "), shift.accuracy())
    }
}

/// Projecting this many points takes a few milliseconds, which is far longer than starting a thread.
#[cfg(not(target_arch = "wasm32"))]
const BATCH_POINTS: usize = 1 << 13;

/// Returns the number of threads that were used, which includes the calling thread.
#[cfg(not(target_arch = "wasm32"))]
fn on_all_cores(positions: &mut [DVec3], convert: &(dyn Fn(&mut [DVec3]) + Sync)) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let wanted = cores.min(positions.len().div_ceil(BATCH_POINTS));
    let batches = std::sync::Mutex::new(positions.chunks_mut(BATCH_POINTS));
    let next_batch = || batches.lock().ok()?.next();
    let work = || std::iter::from_fn(next_batch).for_each(convert);
    std::thread::scope(|scope| {
        // If a thread cannot be started, the others take its batches.
        let helpers = (1..wanted).filter(|_| std::thread::Builder::new().spawn_scoped(scope, work).is_ok()).count();
        work();
        helpers + 1
    })
}

impl Converter {
    /// Converts one position. Returns NaN for a position outside a projection's domain.
    pub fn convert(&self, position: DVec3) -> DVec3 {
        let converted = self.transform(position);
        let converted = self.wrap.map_or(converted, |wrap| wrap.apply(converted));
        if self.is_geocentric { geocentric(converted) } else { converted }
    }

    /// Converts positions in place, and returns the number of threads that did so. Outside a browser, many positions are
    /// projected on all cores.
    pub fn convert_all(&self, positions: &mut [DVec3]) -> usize {
        let convert = |batch: &mut [DVec3]| batch.iter_mut().for_each(|position| *position = self.convert(*position));
        #[cfg(not(target_arch = "wasm32"))]
        if positions.len() > BATCH_POINTS && (self.projections.is_some() || self.is_geocentric) {
            return on_all_cores(positions, &convert);
        }
        convert(positions);
        1
    }

    fn transform(&self, position: DVec3) -> DVec3 {
        if let Some([from, to]) = self.geocentric_projections() {
            let [before, after] = self.height_units;
            let moved = from.transform(to, self.shift, position.with_z(position.z * before));
            return moved.with_z(moved.z / after);
        }
        let place = match &self.projections {
            Some([from, to]) => from.transform(to, self.shift, position),
            None => position * self.horizontal_factor,
        };
        place.with_z(position.z * self.vertical_factor)
    }

    /// The source and target projections, if either system is Earth-centred.
    fn geocentric_projections(&self) -> Option<&[Projection; 2]> {
        self.projections.as_ref().filter(|both| both.iter().any(Projection::is_geocentric))
    }

    /// Converts points, lines or a mesh in place. `frame` is the conversion's target.
    pub fn convert_dataset(mut self, dataset: &mut Dataset, frame: &Frame) {
        // The points of lines and meshes cannot be wrapped individually, because that would tear the edges between
        // them.
        let wrap = self.wrap.take_if(|_| matches!(dataset, Dataset::Lines(_) | Dataset::Mesh(_)));
        if let Some(points) = dataset.points_mut() {
            self.convert_points(points, frame);
        }
        match (dataset, wrap) {
            (Dataset::Lines(lines), Some(wrap)) => {
                for ends in lines.offsets.windows(2) {
                    let line = &mut lines.points.position[ends[0] as usize..ends[1] as usize];
                    let edges = (1..line.len()).map(|point| [point - 1, point]);
                    wrap.apply_to_joined(line, edges);
                }
            }
            (Dataset::Mesh(mesh), Some(wrap)) => {
                let edges = mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
                wrap.apply_to_joined(&mut mesh.points.position, edges.map(|ends| ends.map(|point| point as usize)));
            }
            _ => {}
        }
    }

    /// Converts points in place. `frame` is the conversion's target.
    pub fn convert_points(&self, points: &mut Points, frame: &Frame) {
        self.convert_all(&mut points.position);
        points.lattice = None;
        points.map_segment_ends(|end| self.convert(end));
        points.frame = frame.clone();
        points.planar &= !self.is_geocentric && self.geocentric_projections().is_none();
        // A table's headings named its old frame, so they are reset. A sensor's height above the ground keeps its
        // meaning.
        for ((_, heading), axis) in points.headings.iter_mut().zip(["x", "y", "z"]) {
            *heading = if axis_name::is_height_above_ground(heading) { "height" } else { axis }.into();
        }
    }

    pub fn datum_shift(&self) -> DatumShift {
        self.shift
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec3;

    use super::*;
    use crate::{GeoKeys, Kind, TrueShape};

    fn epsg(code: u32) -> Frame {
        Frame::of_crs(Some(Crs::from_epsg(code)))
    }

    fn converter(from: &Frame, to: &Frame) -> Converter {
        Conversion::between(from, to).unwrap().prepare().unwrap()
    }

    /// The expected coordinates were computed with PROJ.
    #[test]
    fn longitude_and_latitude_are_placed_on_projections() {
        for (code, degrees, wanted, margin, shift) in [
            (32612, [-113.02, 43.4], [336_423.239, 4_807_217.318], 0.002, DatumShift::None),
            (32756, [151.2, -33.86], [333_491.230, 6_251_909.206], 0.002, DatumShift::None),
            (27700, [-1.5, 53.8], [433_030.084, 433_859.955], 5.0, DatumShift::Helmert),
            (2263, [-73.98, 40.75], [989_791.457, 212_522.519], 0.01, DatumShift::Neglected),
            (21781, [8.54, 47.37], [683_186.286, 247_156.744], 2.0, DatumShift::Helmert),
            (27572, [2.35, 48.85], [600_990.892, 2_427_961.512], 3.0, DatumShift::Helmert),
            (2046, [15.2, -28.5], [-19_580.845, 3_153_869.803], 0.01, DatumShift::Neglected),
            (3857, [10.0, 60.0], [1_113_194.908, 8_399_737.890], 0.002, DatumShift::None),
            (26717, [-81.0, 35.0], [499_982.879, 3_872_833.282], 15.0, DatumShift::Helmert),
        ] {
            let place = dvec3(degrees[0], degrees[1], 0.0);
            let to_map = converter(&epsg(4326), &epsg(code));
            let on_map = to_map.convert(place);
            assert!(on_map.truncate().distance(wanted.into()) < margin, "{code}: {on_map}");
            assert_eq!(to_map.datum_shift(), shift, "{code}");
            assert!(converter(&epsg(code), &epsg(4326)).convert(on_map).distance(place) < 1e-7, "{code}");
        }
    }

    #[test]
    fn many_points_are_converted_as_each_would_be_alone() {
        let to_map = converter(&epsg(4326), &epsg(32633));
        let places = (0..2 * BATCH_POINTS + 7).map(|index| dvec3(13.0 + index as f64 * 1e-4, 45.0, index as f64));
        let mut together: Vec<DVec3> = places.clone().collect();
        to_map.convert_all(&mut together);
        assert!(places.map(|place| to_map.convert(place)).eq(together));
    }

    #[test]
    fn a_system_with_no_code_is_placed_by_its_wkt_or_its_keys() {
        let esri = r#"PROJCS["Local_RD",GEOGCS["GCS_Amersfoort",DATUM["D_Amersfoort",SPHEROID["Bessel_1841",6377397.155,
            299.1528128]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Double_Stereographic"],
            PARAMETER["False_Easting",155000.0],PARAMETER["False_Northing",463000.0],
            PARAMETER["Central_Meridian",5.38763888888889],PARAMETER["Scale_Factor",0.9999079],
            PARAMETER["Latitude_Of_Origin",52.1561605555556],UNIT["Meter",1.0]]"#;
        let entries = [[1, 1, 0, 4], [1024, 0, 1, 1], [2048, 0, 1, 4326], [3074, 0, 1, 16031], [3076, 0, 1, 9001]];
        let keys = GeoKeys { directory: entries.concat(), ..GeoKeys::default() };
        for (crs, code) in [(Crs::from_wkt(esri), 28992), (Crs::from_geo_keys(keys), 32631)] {
            assert_eq!(crs.epsg, None);
            let place = |frame: &Frame| converter(&epsg(4326), frame).convert(dvec3(4.9, 52.37, 0.0));
            assert!(place(&Frame::of_crs(Some(crs))).distance(place(&epsg(code))) < 0.01, "{code}");
        }
    }

    #[test]
    fn units_come_from_the_code_and_from_every_kind_of_wkt() {
        let units = |crs: Crs| {
            let frame = Frame::of_crs(Some(crs));
            (frame.unit, frame.z_unit)
        };
        let feet = Some(Unit::US_SURVEY_FOOT);
        let metres = Some(Unit::METRE);
        assert_eq!(units(Crs::from_epsg(2263)), (feet, None));
        assert_eq!(units(Crs::from_epsg(4326)), (None, None));
        let second = r#"COMPOUNDCRS["a (b, c)",PROJCRS["a",BASEGEOGCRS["b",DATUM["c",ELLIPSOID["d",6378137,298.25,
            LENGTHUNIT["metre",1]]]],CS[Cartesian,2],AXIS["easting (X)",east,LENGTHUNIT["US survey foot",0.304800609601219]]],
            VERTCRS["e",CS[vertical,1],AXIS["up",up,LENGTHUNIT["metre",1]]]]"#;
        assert_eq!(units(Crs::from_wkt(second)), (feet, metres));
        let esri = r#"PROJCS["a",GEOGCS["b",UNIT["Degree",0.01745]],UNIT["Meter",1.0]],VERTCS["c",UNIT["Foot_US",0.3048006096]]"#;
        assert_eq!(units(Crs::from_wkt(esri)), (metres, feet));
    }

    #[test]
    fn corrected_units_survive_in_geo_keys() {
        for frame in [Frame { z_unit: Some(Unit::FOOT), ..epsg(32633) }, Frame::in_unit(Unit::of_metres(0.037))] {
            let back = Frame::of_crs(frame.to_geo_keys().map(Crs::from_geo_keys));
            assert_eq!((back.unit, back.z_unit), (frame.unit, frame.z_unit));
            assert_eq!(Conversion::between(&back, &frame), None);
        }
    }

    #[test]
    fn a_bare_foot_on_a_grid_is_the_grids_foot() {
        assert_eq!(Conversion::between(&Frame::in_unit(Some(Unit::FOOT)), &epsg(2263)), None);
    }

    #[test]
    fn a_datum_on_grs_80_keeps_its_shift_in_esri_wkt() {
        let esri = r#"PROJCS["Local",GEOGCS["GCS_GGRS_1987",DATUM["D_GGRS_1987",SPHEROID["GRS_1980",6378137.0,
            298.257222101]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],
            PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",500000.0],PARAMETER["False_Northing",0.0],
            PARAMETER["Central_Meridian",24.0],PARAMETER["Scale_Factor",0.9996],PARAMETER["Latitude_Of_Origin",0.0],
            UNIT["Meter",1.0]]"#;
        let place = |frame: &Frame| converter(&epsg(4326), frame).convert(dvec3(23.7, 38.0, 0.0));
        assert!(place(&Frame::of_crs(Some(Crs::from_wkt(esri)))).distance(place(&epsg(2100))) < 0.01);
    }

    #[test]
    fn every_world_map_is_scaled_to_the_ground() {
        let ends = [dvec3(10.0, 55.0, 0.0), dvec3(10.01, 55.01, 0.0)];
        let on_ground = geocentric(ends[0]).distance(geocentric(ends[1]));
        for code in [3857, 3395, 4087] {
            let on_map = ends.map(|end| converter(&epsg(4326), &epsg(code)).convert(end));
            let scale = TrueShape::new(epsg(code), Kind::Points, Bounds::around(on_map)).scale;
            assert!((((on_map[1] - on_map[0]) * scale).length() / on_ground - 1.0).abs() < 1e-4, "{code}");
        }
    }

    #[test]
    fn what_a_frame_leaves_unsaid_is_shared() {
        let map = epsg(26917);
        assert_eq!(Conversion::between(&Frame::default(), &map), None);
        let in_feet = converter(&Frame::in_unit(Some(Unit::FOOT)), &map);
        assert_eq!(in_feet.convert(DVec3::splat(1000.0)), DVec3::splat(304.8));
        let heights_in_feet = converter(&Frame { z_unit: Some(Unit::FOOT), ..Frame::default() }, &map);
        assert_eq!(heights_in_feet.convert(DVec3::splat(1000.0)), dvec3(1000.0, 1000.0, 304.8));
        assert!(Conversion::between(&epsg(4326), &Frame::in_unit(Some(Unit::METRE))).unwrap().prepare().is_err());
    }
}
