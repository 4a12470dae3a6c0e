//! What one cell says: a number in some country's spelling, a gap, or text.

use crate::io::options::Decimal;
use crate::io::scanner;
use crate::io::text::SPREADSHEET_ERRORS;

const MISSING: [&str; 12] = ["", "na", "n/a", "n.a.", "<na>", "null", "none", "missing", "-", "–", "—", "?"];

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().chain(&SPREADSHEET_ERRORS).any(|word| word.eq_ignore_ascii_case(cell))
}

pub fn is_number(cell: &str) -> bool {
    number(cell, Decimal::Point).or_else(|| number(cell, Decimal::Comma)).is_some()
}

pub fn is_text(cell: &str) -> bool {
    !is_missing(cell) && !is_number(cell)
}

/// Whether it opens as "007" does.
#[inline]
pub fn has_leading_zero(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
}

#[inline]
pub fn number(cell: &str, mark: Decimal) -> Option<f64> {
    let plain = if mark == Decimal::Point || !cell.contains(['.', ',']) { cell.parse().ok() } else { None };
    plain.or_else(|| spelled_number(cell, mark))
}

/// The number that `text` opens with, if it is spelled as programs do, and its length.
#[inline]
pub fn leading_number(text: &str) -> Option<(f64, usize)> {
    const POWERS: [f64; 16] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let bytes = text.as_bytes();
    let sign_length = usize::from(bytes.first() == Some(&b'-'));
    let (mut end, mut digits) = (sign_length, 0u64);
    let mut take_digits = |end: &mut usize| {
        let start = *end;
        while let Some(byte) = bytes.get(*end).filter(|byte| byte.is_ascii_digit()) {
            digits = digits.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
            *end += 1;
        }
        *end - start
    };
    let whole = take_digits(&mut end);
    end += usize::from(bytes.get(end) == Some(&b'.'));
    let decimals = take_digits(&mut end);
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        end += 1 + bytes[end + 1..].iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+')).count();
    } else if (1..POWERS.len()).contains(&(whole + decimals)) {
        // Both are exact, so the quotient is rounded correctly.
        let size = digits as f64 / POWERS[decimals];
        return Some((if sign_length == 1 { -size } else { size }, end));
    }
    Some((text[..end].parse().ok()?, end))
}

/// Allows a decimal comma, a typographic minus, and thousands set apart in threes.
fn spelled_number(cell: &str, mark: Decimal) -> Option<f64> {
    let (decimal, grouping) = if mark == Decimal::Point { ('.', ',') } else { (',', '.') };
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
