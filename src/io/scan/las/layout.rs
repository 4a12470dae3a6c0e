//! Where each attribute lies in a point record. The names are laspy's.

use super::header::{EXTRA_BYTES, Header, padded_text};
use crate::data::{Array, Values};
use crate::error::{Result, refuse};
use crate::io::scan::columns::COLOURS;
use crate::io::scan::records::{Field, number_at};
use crate::io::text::quoted;
use crate::io::values::Scalar::{self, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
use crate::io::values::tabulate;

pub const FIRST_MODERN_FORMAT: u8 = 6;
pub const DESCRIPTOR_BYTES: usize = 192;
/// Extra bytes number their types from 1 in this order, then again for pairs and for triples.
pub const EXTRA_TYPES: [Scalar; 10] = [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64];
const NO_DATA_BIT: u8 = 0x01;
const SCALE_BIT: u8 = 0x08;
const OFFSET_BIT: u8 = 0x10;

/// Names, and how many bits each takes, from byte 14 on.
const LEGACY_BITS: &[(&str, u8)] = &[
    ("return_number", 3),
    ("number_of_returns", 3),
    ("scan_direction_flag", 1),
    ("edge_of_flight_line", 1),
    ("classification", 5),
    ("synthetic", 1),
    ("key_point", 1),
    ("withheld", 1),
];
const MODERN_BITS: &[(&str, u8)] = &[
    ("return_number", 4),
    ("number_of_returns", 4),
    ("synthetic", 1),
    ("key_point", 1),
    ("withheld", 1),
    ("overlap", 1),
    ("scanner_channel", 2),
    ("scan_direction_flag", 1),
    ("edge_of_flight_line", 1),
];
const LEGACY_REST: &[(&str, Scalar)] = &[("scan_angle_rank", I8), ("user_data", U8), ("point_source_id", U16)];
const MODERN_REST: &[(&str, Scalar)] =
    &[("classification", U8), ("user_data", U8), ("scan_angle", I16), ("point_source_id", U16)];
const WAVE_PACKET: &[(&str, Scalar)] = &[
    ("wavepacket_index", U8),
    ("wavepacket_offset", U64),
    ("wavepacket_size", U32),
    ("return_point_wave_location", F32),
    ("x_t", F32),
    ("y_t", F32),
    ("z_t", F32),
];

#[derive(Clone)]
pub struct Layout {
    pub fields: Vec<Field>,
    pub calibrations: Vec<Calibration>,
}

/// How the stored numbers of an extra field become its values.
#[derive(Clone)]
pub struct Calibration {
    pub field: usize,
    scale: [f64; 3],
    offset: [f64; 3],
    no_data: [f64; 3],
}

/// The fields that follow x, y and z in a point format from 0 to 10.
pub fn standard_fields(format: u8) -> Vec<Field> {
    let (bits, rest) =
        if format < FIRST_MODERN_FORMAT { (LEGACY_BITS, LEGACY_REST) } else { (MODERN_BITS, MODERN_REST) };
    let (mut fields, mut bit) = (vec![Field::new("intensity", 12, U16)], 0);
    for &(name, width) in bits {
        fields
            .push(Field { bits: Some((bit % 8, (1 << width) - 1)), ..Field::new(name, 14 + usize::from(bit / 8), U8) });
        bit += width;
    }
    let groups: [(bool, &[(&str, Scalar)]); 5] = [
        (true, rest),
        (!matches!(format, 0 | 2), &[("gps_time", F64)]),
        (matches!(format, 2 | 3 | 5 | 7 | 8 | 10), &COLOURS.map(|name| (name, U16))),
        (matches!(format, 8 | 10), &[("nir", U16)]),
        (matches!(format, 4 | 5 | 9 | 10), WAVE_PACKET),
    ];
    for &(name, scalar) in groups.iter().filter(|(is_there, _)| *is_there).flat_map(|(_, group)| *group) {
        fields.push(Field::new(name, end_of(&fields), scalar));
    }
    fields
}

pub fn end_of(fields: &[Field]) -> usize {
    fields.last().map_or(0, Field::end)
}

pub fn colours_start(format: u8) -> Option<usize> {
    standard_fields(format).iter().find(|field| field.name == COLOURS[0]).map(|red| red.start)
}

impl Layout {
    pub fn of(header: &Header, warnings: &mut Vec<String>) -> Result<Self> {
        let (format, length) = (header.format, header.record_length);
        if format > 10 {
            refuse!("byte 104: point format {format} is not one of LAS's, which are 0 to 10");
        }
        let mut layout = Self { fields: standard_fields(format), calibrations: Vec::new() };
        if length < end_of(&layout.fields) {
            refuse!("byte 105: records of {length} bytes are too short for point format {format}");
        }
        let descriptors = header.records.get(&EXTRA_BYTES).map_or(&[][..], |bytes| bytes.as_chunks().0);
        for descriptor in descriptors {
            if !layout.add_extra(descriptor, length) {
                let name = quoted(&padded_text(&descriptor[4..36]));
                warnings.push(format!("the extra bytes from {name} on are not as the header describes them"));
                break;
            }
        }
        let start = end_of(&layout.fields);
        if start < length {
            layout.fields.push(Field { components: length - start, ..Field::new("ExtraBytes", start, U8) });
        }
        Ok(layout)
    }

    /// Whether its type is known and it fits in the record.
    fn add_extra(&mut self, descriptor: &[u8; DESCRIPTOR_BYTES], length: usize) -> bool {
        let (scalar, components, options) = match usize::from(descriptor[2]) {
            0 => (U8, usize::from(descriptor[3]), 0),
            code @ 1..=30 => (EXTRA_TYPES[(code - 1) % 10], (code - 1) / 10 + 1, descriptor[3]),
            _ => return false,
        };
        let name = Some(padded_text(&descriptor[4..36])).filter(|name| !name.is_empty());
        let field =
            Field { components, ..Field::new(name.as_deref().unwrap_or("extra"), end_of(&self.fields), scalar) };
        if components == 0 || field.end() > length {
            return false;
        }
        let is_float = matches!(scalar, F32 | F64);
        if options & (SCALE_BIT | OFFSET_BIT) != 0 || is_float && options & NO_DATA_BIT != 0 {
            let stated = |bit: u8, values, default| if options & bit != 0 { values } else { [default; 3] };
            let no_data = match scalar {
                F32 => number_at::<[f64; 3]>(descriptor, 40).map(|value| f64::from(value as f32)),
                F64 => number_at(descriptor, 40),
                U64 => number_at::<[u64; 3]>(descriptor, 40).map(|value| value as f64),
                _ => number_at::<[i64; 3]>(descriptor, 40).map(|value| value as f64),
            };
            self.calibrations.push(Calibration {
                field: self.fields.len(),
                scale: stated(SCALE_BIT, number_at(descriptor, 112), 1.0),
                offset: stated(OFFSET_BIT, number_at(descriptor, 136), 0.0),
                no_data: stated(NO_DATA_BIT, no_data, f64::NAN),
            });
        }
        self.fields.push(field);
        true
    }
}

impl Calibration {
    pub fn apply(&self, array: &mut Array) -> Result<()> {
        array.values = Values::F64(tabulate(array.values.len(), |index| {
            let (stored, axis) = (array.values.number(index), index % array.components);
            if stored == self.no_data[axis] { f64::NAN } else { stored * self.scale[axis] + self.offset[axis] }
        })?);
        Ok(())
    }
}
