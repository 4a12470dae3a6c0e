//! Geodetic datums, and the seven-parameter Helmert transformations that relate them through WGS 84. Shift grids are
//! not used.

use glam::{DAffine3, DMat3, DVec2, DVec3};
use proj_core::OperationStepDirection::{self, Forward, Reverse};
use proj_core::{AreaOfUse, CoordinateOperation, CrsDef, GeographicCrsDef, OperationMethod};

use super::epsg_tables;
use super::wkt::{self, Node};

const WGS_84_RADIUS: f64 = 6_378_137.0;
/// In metres. A datum on the WGS 84 ellipsoid whose centre is shifted by no more than this counts as a realisation of
/// WGS 84.
const MAX_NEGLECTED_SHIFT: f64 = 5.0;
/// In degrees. A shift is still used this far outside its area, so that data which crosses a coast or a border is not
/// torn apart there.
const AREA_MARGIN: f64 = 1.0;
/// WGS 84, followed by ETRS89, NAD83, GDA94, SIRGAS 2000 and NZGD2000, which substitute for WGS 84 if a datum has no
/// shift to it.
const TARGETS_OF_SHIFTS: [u32; 6] = [4326, 4258, 4269, 4283, 4674, 4167];

/// How well two systems' datums can be related.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DatumShift {
    /// The two systems have the same datum.
    None,
    /// Both are realisations of WGS 84, such as NAD83 and ETRS89, and are taken as equal.
    Neglected,
    Helmert,
    /// No shift is known for one of the two datums.
    Unknown,
}

impl DatumShift {
    pub fn method(self) -> &'static str {
        match self {
            DatumShift::None => "on the same datum",
            DatumShift::Neglected => "taking the two datums as equal",
            DatumShift::Helmert => "by a Helmert shift between the datums",
            DatumShift::Unknown => "with no shift between the datums, since none is known",
        }
    }

    pub fn accuracy(self) -> &'static str {
        match self {
            DatumShift::None => "exact",
            DatumShift::Neglected => "good to about 2 m",
            DatumShift::Helmert => "usually good to about 10 m, within the shift's area of use",
            DatumShift::Unknown => "possibly hundreds of metres off",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Ellipsoid {
    /// The semi-major axis, in metres.
    pub radius: f64,
    pub flattening: f64,
}

impl Ellipsoid {
    pub fn of(system: Node) -> Option<Self> {
        let node = system.find(&["SPHEROID", "ELLIPSOID"])?;
        let inverse_flattening = node.number(2)?;
        Some(Self {
            radius: node.number(1)? * node.own_unit().unwrap_or(1.0),
            flattening: if inverse_flattening == 0.0 { 0.0 } else { inverse_flattening.recip() },
        })
    }

    pub fn proj_terms(self) -> String {
        match self.flattening == 0.0 {
            true => format!("+R={}", self.radius),
            false => format!("+a={} +rf={}", self.radius, self.flattening.recip()),
        }
    }

    /// The radius of the parallel at a latitude in degrees.
    pub fn parallel_radius(self, latitude: f64) -> f64 {
        let (sine, cosine) = latitude.to_radians().sin_cos();
        let eccentricity_squared = self.flattening * (2.0 - self.flattening);
        self.radius * cosine / (1.0 - eccentricity_squared * sine * sine).sqrt()
    }
}

/// A shift of Earth-centred coordinates onto WGS 84.
pub struct Shift {
    pub to_wgs_84: DAffine3,
    pub from_wgs_84: DAffine3,
    /// Empty for a shift that is valid everywhere.
    areas: Vec<AreaOfUse>,
}

impl Shift {
    const IDENTITY: &Self = &Self { to_wgs_84: DAffine3::IDENTITY, from_wgs_84: DAffine3::IDENTITY, areas: Vec::new() };

    fn new(to_wgs_84: DAffine3, areas: Vec<AreaOfUse>) -> Self {
        Self { to_wgs_84, from_wgs_84: to_wgs_84.inverse(), areas }
    }

    /// Whether a longitude and latitude lie within `margin` of an area of use. All are in degrees.
    fn is_valid_at(&self, place: DVec2, margin: f64) -> bool {
        let holds = |area: &AreaOfUse| {
            let width = area.east - area.west + if area.east < area.west { 360.0 } else { 0.0 };
            (place.x - area.west + margin).rem_euclid(360.0) <= width + 2.0 * margin
                && (area.south - margin..=area.north + margin).contains(&place.y)
        };
        self.areas.is_empty() || self.areas.iter().any(holds)
    }
}

pub struct Datum {
    pub ellipsoid: Ellipsoid,
    code: Option<u32>,
    names: Vec<String>,
    /// The most accurate shift comes first. The list is empty for a realisation of WGS 84.
    shifts: Vec<Shift>,
    relation_to_wgs_84: DatumShift,
}

impl Datum {
    /// `is_registered` says that the WKT is the registry's. A shift in any other WKT is its author's choice, and is
    /// kept.
    pub fn of(text: &str, is_registered: bool) -> Option<Self> {
        let system = wkt::horizontal(text)?;
        let ellipsoid = Ellipsoid::of(system)?;
        let code = code_of(system);
        let stated = stated_shift(text).map(|shift| Shift::new(shift, Vec::new()));
        let is_chosen = !is_registered && stated.as_ref().is_some_and(|shift| shift.to_wgs_84 != DAffine3::IDENTITY);
        let mut shifts = code.filter(|_| !is_chosen).map(registered_shifts).unwrap_or_default();
        if shifts.is_empty() {
            shifts.extend(stated);
        }
        let is_small = |shift: &Shift| shift.to_wgs_84.translation.length() <= MAX_NEGLECTED_SHIFT;
        let has_the_ellipsoid = (ellipsoid.radius - WGS_84_RADIUS).abs() <= 1.0;
        let relation_to_wgs_84 = if has_the_ellipsoid && shifts.iter().all(is_small) {
            shifts.clear();
            DatumShift::Neglected
        } else if shifts.is_empty() {
            DatumShift::Unknown
        } else {
            DatumShift::Helmert
        };
        Some(Self { ellipsoid, code, names: wkt::datum_names(text), shifts, relation_to_wgs_84 })
    }

    pub fn shift_to(&self, other: &Datum) -> DatumShift {
        let has_same_code = self.code.is_some() && self.code == other.code;
        let has_same_name = self.names.iter().any(|name| other.names.contains(name));
        if has_same_code || has_same_name {
            DatumShift::None
        } else {
            self.relation_to_wgs_84.max(other.relation_to_wgs_84)
        }
    }

    /// The most accurate shift that is valid at a longitude and latitude in degrees, or else near there.
    pub fn shift_at(&self, place: DVec2) -> Option<&Shift> {
        let within = |margin| self.shifts.iter().find(|shift| shift.is_valid_at(place, margin));
        if self.shifts.is_empty() { Some(Shift::IDENTITY) } else { within(0.0).or_else(|| within(AREA_MARGIN)) }
    }
}

/// The EPSG code of the datum. A datum with the meridian of Paris or Ferro gets the code of its Greenwich equivalent.
fn code_of(system: Node) -> Option<u32> {
    let datum = system.find(&wkt::DATUM)?;
    let name = datum.argument(0);
    let meridian = system.find(&wkt::PRIME_MERIDIAN).map_or("", |node| node.argument(0));
    let twin = name.trim_end_matches(')').strip_suffix(meridian).filter(|_| !meridian.is_empty());
    let twin = twin.map(|name| name.trim_end_matches(['(', ' ', '_']));
    (twin.and_then(epsg_tables::lookup_datum_code_for_name))
        .or_else(|| datum.epsg_code())
        .or_else(|| epsg_tables::lookup_datum_code_for_name(name))
        .or_else(|| epsg_tables::lookup_datum_code_for_name(name.strip_suffix(" ensemble")?))
}

fn registered_shifts(datum_code: u32) -> Vec<Shift> {
    let Some(datum) = epsg_tables::lookup_datum_epsg(datum_code) else { return Vec::new() };
    let source = CrsDef::Geographic(GeographicCrsDef::new(0, datum, ""));
    let shifts_to = |target: CrsDef| {
        let forward = epsg_tables::operations_between(&source, &target).into_iter().map(|it| (it, Forward));
        let reverse = epsg_tables::operations_between(&target, &source).into_iter().map(|it| (it, Reverse));
        let mut operations: Vec<_> = forward.chain(reverse).collect();
        operations.retain(|(operation, _)| !operation.deprecated && !operation.superseded);
        let error = |operation: &CoordinateOperation| operation.accuracy.map_or(f64::INFINITY, |it| it.meters);
        operations.sort_by(|(a, _), (b, _)| error(a).total_cmp(&error(b)));
        let shift = |(operation, direction): (CoordinateOperation, OperationStepDirection)| {
            Some(Shift::new(directed(affine_of(&operation.method)?, direction), operation.areas_of_use.to_vec()))
        };
        operations.into_iter().filter_map(shift).collect::<Vec<_>>()
    };
    let targets = TARGETS_OF_SHIFTS.into_iter().filter_map(epsg_tables::lookup_epsg);
    targets.map(shifts_to).find(|shifts| !shifts.is_empty()).unwrap_or_default()
}

fn directed(shift: DAffine3, direction: OperationStepDirection) -> DAffine3 {
    if direction == Forward { shift } else { shift.inverse() }
}

/// The method as an affine transformation of Earth-centred coordinates. Returns `None` if the method needs a grid.
fn affine_of(method: &OperationMethod) -> Option<DAffine3> {
    match method {
        OperationMethod::Identity => Some(DAffine3::IDENTITY),
        OperationMethod::Helmert { params: it } => {
            Some(helmert([it.dx(), it.dy(), it.dz(), it.rx(), it.ry(), it.rz(), it.ds()]))
        }
        OperationMethod::GeocentricAffine { params } => {
            let matrix = DMat3::from_cols_array(&params.matrix()).transpose();
            Some(DAffine3::from_mat3_translation(matrix, params.translation().into()))
        }
        OperationMethod::Concatenated { steps } => steps.iter().try_fold(DAffine3::IDENTITY, |earlier, step| {
            let shift = affine_of(&epsg_tables::lookup_operation(step.operation_id)?.method)?;
            Some(directed(shift, step.direction) * earlier)
        }),
        _ => None,
    }
}

/// `TOWGS84` of WKT 1, or the transformation of a bound system in WKT 2.
fn stated_shift(text: &str) -> Option<DAffine3> {
    let node = wkt::find(text, &["TOWGS84", "ABRIDGEDTRANSFORMATION"])?;
    if node.is_any(&["TOWGS84"]) {
        return Some(helmert(std::array::from_fn(|index| node.number(index).unwrap_or(0.0))));
    }
    let value = |name: &str| node.parameter(&[name])?.number(1);
    let method = wkt::plain_name(node.child(&["METHOD"])?.argument(0));
    let sense = if method.starts_with("coordinateframe") { -1.0 } else { 1.0 };
    let [x, y, z] = ["xaxistranslation", "yaxistranslation", "zaxistranslation"].map(value);
    let [rx, ry, rz] = ["xaxisrotation", "yaxisrotation", "zaxisrotation"].map(|it| sense * value(it).unwrap_or(0.0));
    let scale = value("scaledifference").unwrap_or(1.0);
    Some(helmert([x?, y?, z?, rx, ry, rz, (scale - 1.0) * 1e6]))
}

/// A Helmert transformation in the position vector convention. Translations are in metres, rotations in seconds of arc,
/// and the scale in parts per million.
fn helmert([x, y, z, rx, ry, rz, scale]: [f64; 7]) -> DAffine3 {
    let rotation = DVec3::new(rx, ry, rz) * (1.0f64 / 3600.0).to_radians();
    let [a, b, c] = DVec3::AXES.map(|axis| (axis + rotation.cross(axis)) * (1.0 + scale * 1e-6));
    DAffine3::from_cols(a, b, c, DVec3::new(x, y, z))
}
