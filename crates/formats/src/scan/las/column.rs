//! Encodes one attribute into a field of the LAS point records.

use super::extra_bytes::{Scaling, scalar_of};
use super::no_data::NoDataValues;
use crate::scan::records::RecordField;
use crate::values::{Scalar, as_bytes};
use octant_data::Array;

#[derive(Clone)]
pub struct LasColumn<'a> {
    pub field: RecordField,
    pub array: &'a Array,
    /// One scaling for each component. Empty if the array has the field's type, so that its bytes are copied.
    scalings: Vec<Scaling>,
    no_data_values: Option<NoDataValues>,
}

impl<'a> LasColumn<'a> {
    /// Pairs an array with its field. With no `scalings`, the values are stored unchanged.
    pub fn new(field: RecordField, array: &'a Array, mut scalings: Vec<Scaling>) -> Self {
        if scalings.is_empty() && scalar_of(&array.values) != Some(field.scalar) {
            scalings = vec![Scaling::NONE; field.components];
        }
        Self { field, array, scalings, no_data_values: None }
    }

    pub fn with_no_data_values(self, no_data_values: Option<NoDataValues>) -> Self {
        Self { no_data_values, ..self }
    }

    /// Whether the values are converted, so that only some values may fit the field.
    pub fn converts_values(&self) -> bool {
        !self.scalings.is_empty()
    }

    /// Whether reading the field would give every value back.
    pub fn is_lossless(&self) -> bool {
        let values = &self.array.values;
        let survives = |index: usize| {
            let scaling = self.scalings[index % self.scalings.len()];
            let value = values.number(index);
            let back = scaling.value(representable(self.field.scalar, scaling.stored(value)));
            let rounding = 4.0 * f64::EPSILON * value.abs().max(scaling.offset.abs());
            back == value || (back - value).abs() <= rounding || back.is_nan() && value.is_nan()
        };
        !self.converts_values() || (0..values.len()).all(survives)
    }

    /// Writes one point's value into `record`. The field's bytes in `record` must be zero beforehand.
    pub fn encode(&self, point: usize, record: &mut [u8]) {
        self.encode_values(point, record);
        if let Some(no_data_values) = &self.no_data_values {
            no_data_values.swap(&mut record[self.field.start..self.field.end()]);
        }
    }

    fn encode_values(&self, point: usize, record: &mut [u8]) {
        let Self { field, array, scalings, .. } = self;
        if let Some((shift, _)) = field.bits {
            record[field.start] |= (array.values.number(point) as u8) << shift;
            return;
        }
        let target = &mut record[field.start..field.end()];
        if scalings.is_empty() {
            return target.copy_from_slice(&as_bytes(&array.values)[point * field.size()..][..field.size()]);
        }
        for (component, target) in target.chunks_exact_mut(field.scalar.size() as usize).enumerate() {
            let stored = representable(field.scalar, scalings[component].stored(array.get(point, component)));
            let bits = match field.scalar {
                Scalar::F32 => (stored as f32).to_bits().into(),
                Scalar::F64 => stored.to_bits(),
                Scalar::U64 => stored as u64,
                _ => stored as i64 as u64,
            };
            target.copy_from_slice(&bits.to_le_bytes()[..target.len()]);
        }
    }
}

/// The nearest number of a type. For an integer type, NaN becomes 0.
fn representable(scalar: Scalar, number: f64) -> f64 {
    let whole = number.round();
    match scalar {
        Scalar::U8 => (whole as u8).into(),
        Scalar::I8 => (whole as i8).into(),
        Scalar::U16 => (whole as u16).into(),
        Scalar::I16 => (whole as i16).into(),
        Scalar::U32 => (whole as u32).into(),
        Scalar::I32 => (whole as i32).into(),
        Scalar::U64 => whole as u64 as f64,
        Scalar::I64 => whole as i64 as f64,
        Scalar::F32 => (number as f32).into(),
        Scalar::F64 => number,
    }
}
