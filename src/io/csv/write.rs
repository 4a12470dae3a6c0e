//! Writes a table, or points as one.

use std::fmt::Write;

use crate::data::{Dataset, Kind, grouped, with_numbers};
use crate::error::{Result, refuse};
use crate::io::convert::{column_names, lost_crs};
use crate::io::file::write_error;
use crate::io::format::{Sink, Writer};

const KINDS: &[Kind] = &[Kind::Table, Kind::Points];
const BLOCK_BYTES: usize = 1 << 16;

pub const WRITERS: &[Writer] = &[
    Writer { name: "CSV", extensions: &["csv"], kinds: KINDS, write: |dataset, out| write(dataset, ',', out) },
    Writer { name: "TSV", extensions: &["tsv"], kinds: KINDS, write: |dataset, out| write(dataset, '\t', out) },
];

fn write(dataset: &Dataset, separator: char, out: &mut dyn Sink) -> Result<Vec<String>> {
    let (rows, position, axes, arrays, crs) = match dataset {
        Dataset::Table(table) => (table.rows(), &[][..], 0, &table.columns, None),
        Dataset::Points(points) if !points.headings.is_empty() => {
            return write(&Dataset::Table(points.to_table().0), separator, out);
        }
        Dataset::Points(points) => {
            let axes = if points.planar { 2 } else { 3 };
            (points.position.len(), &points.position[..], axes, &points.attributes, points.frame.crs.as_ref())
        }
        other => refuse!("a {} cannot be written as a table", other.kind().name()),
    };
    let mut lines = Lines { text: String::new(), separator, is_at_start: true, defused: 0 };
    column_names(axes, arrays).iter().for_each(|name| lines.words(name));
    lines.end_line();
    for row in 0..rows {
        if let Some(point) = position.get(row) {
            point.to_array()[..axes].iter().for_each(|&coordinate| lines.number(coordinate, coordinate));
        }
        for array in arrays {
            for index in row * array.components..(row + 1) * array.components {
                with_numbers!(&array.values,
                    numbers => lines.number(numbers[index], array.values.number(index)),
                    text => lines.words(&text[index]));
            }
        }
        lines.end_line();
        if lines.text.len() >= BLOCK_BYTES {
            out.write_all(lines.text.as_bytes()).map_err(write_error)?;
            lines.text.clear();
        }
    }
    out.write_all(lines.text.as_bytes()).map_err(write_error)?;
    let defused = (lines.defused > 0).then(|| {
        format!("cells that a spreadsheet would run as formulas now begin with ': {}", grouped(lines.defused))
    });
    Ok(defused.into_iter().chain(crs.map(lost_crs)).collect())
}

struct Lines {
    text: String,
    separator: char,
    is_at_start: bool,
    /// How many cells would have been formulas.
    defused: u64,
}

impl Lines {
    /// Returns whether it is the first of its line.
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

    /// With the fewest digits that give `stored` back. `value` is the same number.
    fn number(&mut self, stored: impl std::fmt::Display + std::fmt::Debug, value: f64) {
        let is_first = self.begin_cell();
        // Writing to a String cannot fail.
        let _ = match value.abs() {
            // A row of empty cells would be no row.
            size if size.is_nan() && !is_first => Ok(()),
            0.0 | 1e-4..1e16 => write!(self.text, "{stored}"),
            _ => write!(self.text, "{stored:?}"),
        };
    }

    fn words(&mut self, words: &str) {
        let is_first = self.begin_cell();
        let opens_formula =
            |text: &str| text.trim_start_matches([' ', '\t', '\r', '\n', '"']).starts_with(FORMULA_SIGNS);
        let needs_quotes = words.contains([',', ';', '\t', '|', '"', '\n', '\r'])
            || is_first && (words.is_empty() || words.starts_with(['#', '/', '%']));
        let quote = if needs_quotes { "\"" } else { "" };
        self.text += quote;
        // A spreadsheet that expects another separator ignores the quotes, and begins a cell after each of these.
        let mut is_defused = false;
        for part in words.split_inclusive([';', '\t', '\n', '\r']) {
            if opens_formula(part) {
                self.text.push('\'');
                is_defused = true;
            }
            self.text
                .extend(part.chars().flat_map(|letter| std::iter::repeat_n(letter, 1 + usize::from(letter == '"'))));
        }
        self.text += quote;
        self.defused += u64::from(is_defused);
    }
}

const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
