//! Writes a table or points as CSV or TSV.

use std::fmt::Write;

use glam::DVec3;

use super::angle;
use crate::convert::{column_names, lost_crs};
use crate::format::{Capabilities, Sink, Writer};
use crate::io_error::write_error;
use octant_data::axis_name::{self, Axis, System};
use octant_data::error::{Result, refuse};
use octant_data::{Array, Crs, Dataset, Frame, Kind, Table, Unit, grouped, with_numbers};

const KINDS: &[Kind] = &[Kind::Table, Kind::Points];
const BLOCK_BYTES: usize = 1 << 16;

pub const WRITERS: &[Writer] = &[
    Writer {
        name: "CSV",
        extensions: &["csv"],
        kinds: KINDS,
        holds: Capabilities::USUAL,
        write: |dataset, out| write(dataset, ',', out),
    },
    Writer {
        name: "TSV",
        extensions: &["tsv"],
        kinds: KINDS,
        holds: Capabilities::USUAL,
        write: |dataset, out| write(dataset, '\t', out),
    },
];

fn write(dataset: &Dataset, separator: char, out: &mut dyn Sink) -> Result<Vec<String>> {
    match dataset {
        Dataset::Table(table) => {
            let axes = table.position_by_headings().ok().flatten().unwrap_or_default();
            write_table(table, &axes, separator, out)
        }
        Dataset::Points(points) if !points.headings.is_empty() => {
            let (table, axes) = points.to_table();
            write_table(&table, &axes, separator, out)
        }
        Dataset::Points(points) => {
            let axes = if points.planar { 2 } else { 3 };
            let mut names = column_names(axes, &points.attributes);
            state_unit(&mut names, axes, &points.frame);
            let warning = state_frame(&mut names, &[0, 1, 2][..axes], &points.frame);
            let body =
                TableBody { rows: points.position.len(), position: &points.position, axes, arrays: &points.attributes };
            Ok(write_rows(&names, &body, separator, out)?.into_iter().chain(warning).collect())
        }
        other => refuse!("a {} cannot be written as a table", other.kind().name()),
    }
}

fn write_table(table: &Table, axes: &[usize], separator: char, out: &mut dyn Sink) -> Result<Vec<String>> {
    let mut names = column_names(0, &table.columns);
    let cell_of = |&axis: &usize| table.columns[..axis].iter().map(|column| column.components).sum();
    let warning = state_frame(&mut names, &axes.iter().map(cell_of).collect::<Vec<usize>>(), &table.frame);
    let body = TableBody { rows: table.rows(), position: &[], axes: 0, arrays: &table.columns };
    Ok(write_rows(&names, &body, separator, out)?.into_iter().chain(warning).collect())
}

/// Names the columns of degrees longitude and latitude, and adds units to the headings if heights have their own unit,
/// so that the table reads back unchanged. Returns a warning if the headings cannot express the CRS.
pub fn state_frame(names: &mut [String], axes: &[usize], frame: &Frame) -> Option<String> {
    state_two_units(names, axes, frame);
    let crs = frame.crs.as_ref()?;
    let &[x, y, ref rest @ ..] = axes else { return Some(lost_crs(crs)) };
    if frame.is_in_degrees() && axis_name::system_of(&names[x], &names[y]) != Some(System::Degrees) {
        if names.iter().any(|name| angle::axis_of(name).is_some()) {
            return Some(lost_crs(crs));
        }
        names[x] = "longitude".to_owned();
        names[y] = "latitude".to_owned();
    }
    // Beside degrees, a z with no unit is read as metres.
    let z_symbol = frame.z_unit.filter(|unit| crs.is_geographic && *unit != Unit::METRE).and_then(Unit::symbol);
    if let (&[z], Some(symbol)) = (rest, z_symbol)
        && axis_name::unit_text(&names[z]).is_none()
    {
        names[z] = format!("{} ({symbol})", names[z]);
    }
    (crs.epsg != Some(Crs::WGS_84))
        .then(|| lost_frame(crs, frame.unit.filter(|_| axis_name::length_unit(&names[x]).is_none())))
}

/// A warning that a CRS is not saved, and neither is `unit`, with the flags that restore them.
fn lost_frame(crs: &Crs, unit: Option<Unit>) -> String {
    let lost = lost_crs(crs);
    let Some(unit) = unit else { return lost };
    let crs_flag = crs.epsg.map_or(String::new(), |code| format!("--read-crs EPSG:{code} "));
    let symbol = unit.to_string().replace(' ', "");
    format!("{lost}, and so is the unit, {}; read the file back with {crs_flag}--read-unit {symbol}", unit.name())
}

/// Adds the unit to the first `axes` headings. Metres keep the plain `x`, `y` and `z` that scripts expect.
fn state_unit(names: &mut [String], axes: usize, frame: &Frame) {
    let Some(symbol) = frame.unit.filter(|unit| *unit != Unit::METRE).and_then(Unit::symbol) else { return };
    // Beside an x with a unit, a column such as `height` would be read back as z.
    let is_height = |name: &String| axis_name::role(name).is_some_and(|role| role.axis == Axis::Z);
    let is_unambiguous = if axes == 2 { !names.iter().any(is_height) } else { frame.height_unit() == frame.unit };
    if is_unambiguous {
        names[..axes].iter_mut().for_each(|name| *name = format!("{name} ({symbol})"));
    }
}

fn state_two_units(names: &mut [String], axes: &[usize], frame: &Frame) {
    let symbols = frame.unit.and_then(Unit::symbol).zip(frame.z_unit.and_then(Unit::symbol));
    let Some((across, up)) = symbols.filter(|(across, up)| across != up && axes.len() == 3) else { return };
    for (&axis, symbol) in axes.iter().zip([across, across, up]) {
        if axis_name::unit_text(&names[axis]).is_none() {
            names[axis] = format!("{} ({symbol})", names[axis]);
        }
    }
}

/// Each row has `axes` coordinates of its position, and then the arrays.
struct TableBody<'a> {
    rows: usize,
    position: &'a [DVec3],
    axes: usize,
    arrays: &'a [Array],
}

/// Returns a warning if any cell had to be changed.
fn write_rows(names: &[String], body: &TableBody, separator: char, out: &mut dyn Sink) -> Result<Option<String>> {
    let &TableBody { rows, position, axes, arrays } = body;
    let mut lines = RowWriter { text: String::new(), separator, is_at_start: true, escaped_formulas: 0 };
    names.iter().for_each(|name| lines.words(name));
    lines.end_line();
    let are_integer_texts: Vec<bool> = arrays.iter().map(|array| array.values.is_long_integer_text()).collect();
    for row in 0..rows {
        if let Some(point) = position.get(row) {
            point.to_array()[..axes].iter().for_each(|&coordinate| lines.number(coordinate, coordinate));
        }
        for (array, &is_integer_text) in arrays.iter().zip(&are_integer_texts) {
            for index in row * array.components..(row + 1) * array.components {
                with_numbers!(&array.values,
                    numbers => lines.number(numbers[index], array.values.number(index)),
                    text => if is_integer_text { lines.digits(&text[index]) } else { lines.words(&text[index]) });
            }
        }
        lines.end_line();
        if lines.text.len() >= BLOCK_BYTES {
            out.write_all(lines.text.as_bytes()).map_err(write_error)?;
            lines.text.clear();
        }
    }
    out.write_all(lines.text.as_bytes()).map_err(write_error)?;
    Ok((lines.escaped_formulas > 0).then(|| {
        format!("cells that a spreadsheet would run as formulas now begin with ': {}", grouped(lines.escaped_formulas))
    }))
}

struct RowWriter {
    text: String,
    separator: char,
    is_at_start: bool,
    /// How many cells would have been formulas.
    escaped_formulas: u64,
}

impl RowWriter {
    /// Returns whether the cell is the first of its line.
    fn begin_cell(&mut self) -> bool {
        if !self.is_at_start {
            self.text.push(self.separator);
        }
        std::mem::take(&mut self.is_at_start)
    }

    fn end_line(&mut self) {
        self.text.push('\n');
        self.is_at_start = true;
    }

    /// Writes the fewest digits that read back as `stored`. `value` is the same number as an f64.
    fn number(&mut self, stored: impl std::fmt::Display + std::fmt::Debug, value: f64) {
        let is_first = self.begin_cell();
        // Writing to a String cannot fail.
        let _ = match value.abs() {
            // NaN is an empty cell, except in the first column, since readers skip a row of empty cells.
            size if size.is_nan() && !is_first => Ok(()),
            0.0 | 1e-4..1e16 => write!(self.text, "{stored}"),
            _ => write!(self.text, "{stored:?}"),
        };
    }

    /// Writes an integer that is held as text. Its minus sign opens no formula.
    fn digits(&mut self, digits: &str) {
        let is_first = self.begin_cell();
        self.text += if digits.is_empty() && is_first { "NaN" } else { digits };
    }

    fn words(&mut self, words: &str) {
        let is_first = self.begin_cell();
        let opens_formula =
            |text: &str| text.trim_start_matches([' ', '\t', '\r', '\n', '"']).starts_with(FORMULA_SIGNS);
        let needs_quotes = words.contains([',', ';', '\t', '|', '"', '\n', '\r'])
            || is_first && (words.is_empty() || words.starts_with(['#', '/', '%']));
        let quote = if needs_quotes { "\"" } else { "" };
        self.text += quote;
        // A spreadsheet that expects another separator ignores the quotes, and begins a cell after each of these
        // characters.
        let mut is_escaped = false;
        for part in words.split_inclusive([';', '\t', '\n', '\r']) {
            if opens_formula(part) {
                self.text.push('\'');
                is_escaped = true;
            }
            self.text
                .extend(part.chars().flat_map(|letter| std::iter::repeat_n(letter, 1 + usize::from(letter == '"'))));
        }
        self.text += quote;
        self.escaped_formulas += u64::from(is_escaped);
    }
}

const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
