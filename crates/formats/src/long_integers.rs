//! Columns of text whose whole numbers are too long for an f64, such as 64-bit keys and times in nanoseconds.

use super::values::reserve;
use octant_data::Values;
use octant_data::error::Result;

/// From here on an f64 skips whole numbers.
pub const FIRST_INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Whether these are floats of which some may have been 64-bit integers.
pub fn may_be_rounded(values: &Values) -> bool {
    let is_long = |number: &f64| (FIRST_INEXACT..=u64::MAX as f64).contains(&number.abs());
    matches!(values, Values::F64(numbers) if numbers.iter().any(is_long))
}

/// Whether these are integers that an f64 would round.
pub fn needs_64_bits(values: &Values) -> bool {
    matches!(values, Values::I64(_) | Values::U64(_))
        && (0..values.len()).any(|index| values.number(index).abs() >= FIRST_INEXACT)
}

/// The cells as signed 64-bit integers, or else as unsigned ones. None if a cell is no integer, or neither type fits.
pub fn collect(cells: impl ExactSizeIterator<Item = Option<i128>> + Clone) -> Result<Option<Values>> {
    let are_signed = cells.clone().all(|cell| cell.is_some_and(|cell| i64::try_from(cell).is_ok()));
    if !are_signed && !cells.clone().all(|cell| cell.is_some_and(|cell| u64::try_from(cell).is_ok())) {
        return Ok(None);
    }
    let mut bits = Vec::new();
    reserve(&mut bits, cells.len() as u64)?;
    bits.extend(cells.flatten().map(|cell| cell as u64));
    Ok(Some(if are_signed { Values::I64(bits.into_iter().map(u64::cast_signed).collect()) } else { Values::U64(bits) }))
}

/// Empties the cells of a text column that `is_missing` picks, if that makes it a column of long integers with gaps.
pub fn clear_gaps(values: &mut Values, is_missing: fn(&str) -> bool) {
    let Values::Text(cells) = &*values else { return };
    if !cells.iter().all(|cell| is_missing(cell) || cell.parse::<i128>().is_ok()) {
        return;
    }
    let cleared = cells.iter().map(|cell| if is_missing(cell) { String::new() } else { cell.clone() });
    let cleared = Values::Text(cleared.collect());
    if cleared.is_long_integer_text() {
        *values = cleared;
    }
}
