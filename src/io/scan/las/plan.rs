//! Decides how points go into LAS: the lattice, the point format, and a place for each attribute.

use std::collections::HashSet;

use glam::DVec3;

use super::compression::LONGEST_RECORD;
use super::layout::{DESCRIPTOR_BYTES, EXTRA_TYPES, FIRST_MODERN_FORMAT, end_of, standard_fields};
use crate::data::{Array, Bounds, Lattice, Points, Values, short};
use crate::io::scan::columns::{is_colour, is_whole_up_to, numbers};
use crate::io::scan::records::Field;
use crate::io::text::quoted;
use crate::io::values::Scalar;

/// Steps of the lattice as powers of ten: 0.1 mm in metres, and about that in degrees.
const COARSEST_STEP: i32 = -4;
const COARSEST_STEP_IN_DEGREES: i32 = -9;
const FINEST_STEP: i32 = -30;
const LONGEST_NAME: usize = 32;
const MOST_EXTRAS: usize = u16::MAX as usize / DESCRIPTOR_BYTES;

pub struct Plan<'a> {
    pub format: u8,
    pub record_length: usize,
    pub standard: Vec<Standard<'a>>,
    pub extras: Vec<Extra<'a>>,
}

pub struct Standard<'a> {
    pub field: Field,
    pub values: &'a Values,
    /// Brings colours to 16 bits.
    pub factor: f64,
}

pub struct Extra<'a> {
    pub field: Field,
    pub array: &'a Array,
    pub first_component: usize,
}

impl<'a> Plan<'a> {
    pub fn new(points: &'a Points, warnings: &mut Vec<String>) -> Self {
        let format = choose_format(points);
        let fields = standard_fields(format);
        let mut taken: HashSet<String> = fields.iter().map(|field| field.name.clone()).collect();
        taken.extend(["X", "Y", "Z", "x", "y", "z"].map(String::from));
        let mut plan = Self { format, record_length: end_of(&fields), standard: Vec::new(), extras: Vec::new() };
        for array in &points.attributes {
            match fields.iter().find_map(|field| Standard::new(field, array)) {
                Some(standard) => plan.standard.push(standard),
                None => plan.add_extra(array, &mut taken, warnings),
            }
        }
        plan
    }

    fn add_extra(&mut self, array: &'a Array, taken: &mut HashSet<String>, warnings: &mut Vec<String>) {
        let shown = quoted(&array.name);
        let kind = std::mem::discriminant(&array.values);
        let Some(scalar) = EXTRA_TYPES.into_iter().find(|scalar| std::mem::discriminant(&scalar.no_values()) == kind)
        else {
            return warnings.push(format!("LAS holds no text, so {shown} is left out"));
        };
        let (parts, components) = if array.components > 3 { (array.components, 1) } else { (1, array.components) };
        let size = array.components * scalar.size() as usize;
        if self.extras.len() + parts > MOST_EXTRAS || self.record_length + size > LONGEST_RECORD {
            return warnings.push(format!("a LAS record has no room for {shown}, so it is left out"));
        }
        for part in 0..parts {
            let name = free_name(&array.name, (parts > 1).then_some(part), taken);
            if part == 0 && parts > 1 {
                warnings.push(format!("{shown} is saved as {parts} attributes, from {} on", quoted(&name)));
            } else if part == 0 && name != array.name {
                let cause = if array.name.len() > LONGEST_NAME {
                    "its name is too long"
                } else {
                    "LAS's own field cannot hold it"
                };
                warnings.push(format!("{shown} is saved as {}: {cause}", quoted(&name)));
            }
            let field = Field { components, ..Field::new(&name, self.record_length, scalar) };
            self.record_length = field.end();
            self.extras.push(Extra { field, array, first_component: part });
        }
    }
}

fn free_name(name: &str, part: Option<usize>, taken: &mut HashSet<String>) -> String {
    let with = |suffix: String| {
        let end = (0..=LONGEST_NAME - suffix.len()).rfind(|&end| name.is_char_boundary(end)).unwrap_or(0);
        format!("{}{suffix}", &name[..end])
    };
    let first = with(part.map_or(String::new(), |part| format!("_{part}")));
    let mut candidates = std::iter::once(first).chain((2u32..).map(|number| with(format!("_{number}"))));
    candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
}

impl<'a> Standard<'a> {
    /// `None` unless the array has the field's name and fits in it.
    fn new(field: &Field, array: &'a Array) -> Option<Self> {
        let values = &array.values;
        if field.name != array.name || array.components != 1 || values.is_text() {
            return None;
        }
        let is_float = matches!(values, Values::F32(_) | Values::F64(_));
        let is_whole_within =
            |half: f64| numbers(values).all(|value| (-half..half).contains(&value) && value.fract() == 0.0);
        let (fits, factor) = match (field.scalar, field.bits) {
            _ if is_colour(array) && is_float && numbers(values).all(|value| (0.0..=1.0).contains(&value)) => {
                (true, 65535.0)
            }
            _ if is_colour(array) && !matches!(values, Values::U16(_)) && is_whole_up_to(values, 255.0) => {
                (true, 257.0)
            }
            (_, Some((_, mask))) => (is_whole_up_to(values, mask.into()), 1.0),
            (Scalar::U8, _) => (is_whole_up_to(values, 255.0), 1.0),
            (Scalar::U16, _) => (is_whole_up_to(values, 65535.0), 1.0),
            (Scalar::I8, _) => (is_whole_within(128.0), 1.0),
            (Scalar::I16, _) => (is_whole_within(32768.0), 1.0),
            _ => (true, 1.0),
        };
        fits.then(|| Self { field: field.clone(), values, factor })
    }
}

/// Formats from 6 on call for WKT and have no `scan_angle_rank`, so the older ones are used where they serve better.
fn choose_format(points: &Points) -> u8 {
    let has = |name: &str| points.attributes.iter().any(|array| array.name == name);
    let has_colours = points.attributes.iter().any(is_colour);
    let legacy = u8::from(has("gps_time")) + 2 * u8::from(has_colours);
    let modern = FIRST_MODERN_FORMAT + if has("nir") { 2 } else { u8::from(has_colours) };
    let placed = |format| {
        let fields = standard_fields(format);
        points
            .attributes
            .iter()
            .filter(|array| fields.iter().any(|field| Standard::new(field, array).is_some()))
            .count()
    };
    let prefers_legacy = has("scan_angle_rank") || points.frame.crs.as_ref().is_some_and(|crs| crs.wkt.is_none());
    if prefers_legacy && u32::try_from(points.position.len()).is_ok() && placed(legacy) >= placed(modern) {
        legacy
    } else {
        modern
    }
}

pub fn steps(lattice: &Lattice, point: DVec3) -> DVec3 {
    (point - lattice.offset) / lattice.scale
}

pub fn choose_lattice(points: &Points, bounds: Bounds, warnings: &mut Vec<String>) -> Lattice {
    let holds = |lattice: &Lattice| {
        points.position.iter().filter(|point| point.is_finite()).map(|&point| steps(lattice, point)).all(|steps| {
            let whole = steps.round();
            whole.as_ivec3().as_dvec3() == whole && (steps - whole).abs().max_element() < 0.01
        })
    };
    if let Some(lattice) = points.lattice.filter(holds) {
        return lattice;
    }
    let is_geographic = points.frame.crs.as_ref().is_some_and(|crs| crs.is_geographic);
    let mut lattice = Lattice { scale: DVec3::ONE, offset: bounds.min / 2.0 + bounds.max / 2.0 };
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let wanted = if is_geographic && axis < 2 { COARSEST_STEP_IN_DEGREES } else { COARSEST_STEP };
        let half = bounds.max[axis] / 2.0 - bounds.min[axis] / 2.0;
        // Two thousand million steps each way leave an i32 room for the rounding of the offset.
        let finest = ((half / 2e9).log10().ceil() as i32).max(FINEST_STEP);
        let power = if half > 0.0 { finest.max(wanted.min(finest + 1)) } else { wanted };
        lattice.scale[axis] = power_of_ten(power);
        let unit = power_of_ten(power + 8);
        if half > 0.0 {
            lattice.offset[axis] = (lattice.offset[axis] / unit).round() * unit;
        }
        if power > wanted {
            let step = short(lattice.scale[axis], 1);
            warnings.push(format!("{name} spans so much that LAS's 32 bits round it to steps of {step}"));
        }
    }
    lattice
}

/// The nearest float, which `powi` may miss.
fn power_of_ten(power: i32) -> f64 {
    format!("1e{power}").parse().unwrap_or(1.0)
}
