//! What one cell says: a number in some country's spelling, a gap, or text.

use crate::io::scanner;

/// What stands between a number's whole part and its fraction.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

const MISSING: [&str; 12] = ["", "na", "n/a", "n.a.", "<na>", "null", "none", "missing", "-", "–", "—", "?"];
const SPREADSHEET_ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"];

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().chain(&SPREADSHEET_ERRORS).any(|word| word.eq_ignore_ascii_case(cell))
}

pub fn is_number(cell: &str) -> bool {
    number(cell, Mark::Point).or_else(|| number(cell, Mark::Comma)).is_some()
}

pub fn is_text(cell: &str) -> bool {
    !is_missing(cell) && !is_number(cell)
}

#[inline]
pub fn number(cell: &str, mark: Mark) -> Option<f64> {
    let plain = if mark == Mark::Point || !cell.contains(['.', ',']) { cell.parse().ok() } else { None };
    plain.or_else(|| spelled_number(cell, mark))
}

/// Allows a decimal comma, a typographic minus, and thousands set apart in threes.
fn spelled_number(cell: &str, mark: Mark) -> Option<f64> {
    let (decimal, grouping) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (sign, unsigned) = match cell.strip_prefix(['-', '−', '–']) {
        Some(rest) => (-1.0, rest),
        None => (1.0, cell.strip_prefix('+').unwrap_or(cell)),
    };
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == decimal) {
        return None;
    }
    let (whole, fraction) = unsigned.split_at(unsigned.find(decimal).unwrap_or(unsigned.len()));
    let mut groups = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']);
    let mut digits = String::with_capacity(cell.len());
    digits += groups.next()?;
    let may_be_grouped = (1..=3).contains(&digits.len()) && !digits.starts_with('0');
    for group in groups {
        if !may_be_grouped || group.len() != 3 || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        digits += group;
    }
    digits.extend(fraction.strip_prefix(decimal).into_iter().flat_map(|fraction| [".", fraction]));
    // A label such as 3D4 is not a number, though Fortran's 3.0D4 is.
    let size: f64 = if fraction.is_empty() { digits.parse().ok() } else { scanner::parse(&digits) }?;
    Some(sign * size)
}

/// Whether it reads like an entry in a row of units under the header.
pub fn is_unit(cell: &str) -> bool {
    const UNITS: [&str; 20] = [
        "m", "mm", "cm", "km", "um", "µm", "nm", "ft", "in", "s", "ms", "kg", "g", "deg", "rad", "%", "Pa", "K",
        "unit", "-",
    ];
    let is_marked = cell.strip_prefix(['(', '[', '°']).is_some_and(|rest| !is_number(rest.trim_end_matches(')')));
    is_marked || cell.split('/').all(|part| UNITS.contains(&part))
}
