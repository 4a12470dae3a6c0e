//! Named arrays of attributes, which keep the number type that their file had.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::room_for;
use crate::error::Result;

/// `components` values for each point, cell, line or row, interleaved. A missing number is NaN.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Array {
    pub name: String,
    pub components: usize,
    pub values: Values,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Values {
    U8(#[serde(with = "super::bulk")] Vec<u8>),
    I8(#[serde(with = "super::bulk")] Vec<i8>),
    U16(#[serde(with = "super::bulk")] Vec<u16>),
    I16(#[serde(with = "super::bulk")] Vec<i16>),
    U32(#[serde(with = "super::bulk")] Vec<u32>),
    I32(#[serde(with = "super::bulk")] Vec<i32>),
    U64(#[serde(with = "super::bulk")] Vec<u64>),
    I64(#[serde(with = "super::bulk")] Vec<i64>),
    F32(#[serde(with = "super::bulk")] Vec<f32>),
    F64(#[serde(with = "super::bulk")] Vec<f64>),
    Text(Vec<String>),
}

/// Evaluates one expression for whichever numeric vector `Values` holds, and another for text.
#[doc(hidden)]
#[macro_export]
macro_rules! __with_numbers {
    ($values:expr, $numbers:ident => $body:expr, $text:pat => $other:expr) => {
        match $values {
            $crate::Values::U8($numbers) => $body,
            $crate::Values::I8($numbers) => $body,
            $crate::Values::U16($numbers) => $body,
            $crate::Values::I16($numbers) => $body,
            $crate::Values::U32($numbers) => $body,
            $crate::Values::I32($numbers) => $body,
            $crate::Values::U64($numbers) => $body,
            $crate::Values::I64($numbers) => $body,
            $crate::Values::F32($numbers) => $body,
            $crate::Values::F64($numbers) => $body,
            $crate::Values::Text($text) => $other,
        }
    };
}
pub use __with_numbers as with_numbers;

macro_rules! values_from {
    ($($number:ty => $variant:ident),*) => {$(
        impl From<Vec<$number>> for Values {
            fn from(numbers: Vec<$number>) -> Self {
                Values::$variant(numbers)
            }
        }
    )*};
}
values_from!(u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32, u64 => U64, i64 => I64, f32 => F32, f64 => F64);

impl Values {
    pub fn len(&self) -> usize {
        with_numbers!(self, numbers => numbers.len(), text => text.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Values::Text(_))
    }

    /// Whether this is text that holds 64-bit integers, with empty cells for those that are missing. An f64 would round
    /// such integers, and the integer types cannot mark a missing value.
    pub fn is_long_integer_text(&self) -> bool {
        let Values::Text(cells) = self else { return false };
        let is_long = |integer: i128| integer.abs() >= 1 << f64::MANTISSA_DIGITS;
        let is_plain_integer = |cell: &String| {
            let is_padded = cell.len() > 1 && cell.starts_with('0');
            !is_padded && (cell.parse::<i64>().is_ok() || cell.parse::<u64>().is_ok())
        };
        cells.iter().all(|cell| cell.is_empty() || is_plain_integer(cell))
            && cells.iter().any(|cell| cell.parse().is_ok_and(is_long))
    }

    /// The exact value at this index, if the values are 64-bit integers or the text there is an integer.
    pub fn long_integer(&self, index: usize) -> Option<i128> {
        match self {
            Values::U64(integers) => Some(integers[index].into()),
            Values::I64(integers) => Some(integers[index].into()),
            Values::Text(cells) => cells[index].parse().ok(),
            _ => None,
        }
    }

    /// Returns the value at this index as an f64. Text reads as NaN.
    #[inline]
    #[allow(clippy::unnecessary_cast, reason = "one arm of the macro is f64 already")]
    pub fn number(&self, index: usize) -> f64 {
        with_numbers!(self, numbers => numbers[index] as f64, _ => f64::NAN)
    }
}

impl Array {
    pub fn new(name: impl Into<String>, components: usize, values: Values) -> Self {
        Self { name: name.into(), components, values }
    }

    /// The number of points, cells, lines or rows that the array covers.
    pub fn len(&self) -> usize {
        self.values.len() / self.components
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, item: usize, component: usize) -> f64 {
        self.values.number(item * self.components + component)
    }

    /// Returns the array as numbers, parsing text if necessary: a column with leading zeros is stored as text. Returns
    /// `None` if the text is not numeric.
    pub fn as_numbers(&self) -> Option<Cow<'_, Array>> {
        let Values::Text(words) = &self.values else { return Some(Cow::Borrowed(self)) };
        let numbers = words.iter().map(|word| if word.is_empty() { Some(f64::NAN) } else { word.parse().ok() });
        Some(Cow::Owned(Array::new(&self.name, self.components, Values::F64(numbers.collect::<Option<_>>()?))))
    }

    /// Returns the items at these indices, in the given order.
    pub fn select(&self, items: &[u32]) -> Result<Array> {
        fn pick<T: Clone>(values: &[T], width: usize, items: &[u32]) -> Result<Vec<T>> {
            let mut picked = room_for(items.len().saturating_mul(width))?;
            items.iter().for_each(|&item| picked.extend_from_slice(&values[item as usize * width..][..width]));
            Ok(picked)
        }
        let values = with_numbers!(&self.values, numbers => pick(numbers, self.components, items)?.into(),
            text => Values::Text(pick(text, self.components, items)?));
        Ok(Array::new(&self.name, self.components, values))
    }

    pub fn magnitude(&self, item: usize) -> f64 {
        (0..self.components).map(|component| self.get(item, component).powi(2)).sum::<f64>().sqrt()
    }
}
