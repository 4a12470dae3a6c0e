//! Text with a point on each row: XYZ, and Leica's PTS, which puts a count before each scan.
//!
//! Neither has a standard for a crate to follow. The work is in inferring the separator, the decimal mark and what the
//! columns mean, and the `csv` crate does not split at runs of blanks.

mod dialect;
mod write;

use self::dialect::{XyzDialect, comment, is_missing, unquoted};
use super::columns::drop_unplaced;
use super::lines::for_each_line;
use crate::encoding;
use crate::format::{Capabilities, ReadContext, Reader, Writer, no_companions, points_of};
use crate::text::{self, quoted};
use crate::values::{push, tabulate};
use crate::{File, csv, long_integers, point_list};
use octant_data::axis_name::{self, Axis};
use octant_data::error::{ErrorKind, Result, refuse};
use octant_data::{Array, Dataset, Frame, Kind, Table, Values, grouped, numbered_heading};

const SAMPLE_BYTES: usize = 16 << 10;
const MAX_COLUMNS: usize = 4096;

pub const READER: Reader = Reader {
    name: "XYZ",
    extensions: &["xyz", "pts", "xyzn", "xyzrgb"],
    recognises: |_, _| false,
    read,
    companions: no_companions,
};

pub const WRITER: Writer = Writer {
    name: "XYZ",
    extensions: &["xyz"],
    kinds: &[Kind::Points],
    holds: Capabilities::USUAL,
    write: |dataset, out| write::write(points_of(dataset)?, out),
};

/// Rows of plain numbers are streamed. A list that someone typed, with a row of totals or with degrees and minutes, is
/// read by the CSV reader.
fn read(input: &mut ReadContext) -> Result<Dataset> {
    const MAX_TYPED_LIST_BYTES: u64 = 16 << 20;
    match read_streamed(input) {
        Err(error) if error.kind == ErrorKind::Input && input.file.size() <= MAX_TYPED_LIST_BYTES => {
            input.warnings.clear();
            let Ok(Dataset::Table(table)) = (csv::READER.read)(input) else { return Err(error) };
            let Ok(axes) = point_list::position_columns(&table, input.options.columns.as_deref()) else {
                return Err(error);
            };
            to_dataset(table, axes)
        }
        streamed => streamed,
    }
}

fn read_streamed(input: &mut ReadContext) -> Result<Dataset> {
    let head = input.file.head(SAMPLE_BYTES)?;
    if text::is_binary(&head) {
        refuse!("byte 0: expected rows of numbers, found binary data");
    }
    let sample = encoding::decode(&head);
    let dialect = XyzDialect::of(&sample, input.options.decimal);
    let mut list = XyzParser::new(&sample, dialect);
    for_each_line(input.file, 0, |line| list.add(line))?;
    let Some(rows) = list.columns.first().map(|column| column.len() as u64) else {
        refuse!("{}: the file ends with no row of two or more numbers", text::place(input.file, input.file.size()));
    };
    if let Some(stated) = list.stated.filter(|&stated| stated != rows) {
        let doubt = if rows < stated { "; it may be cut short" } else { "" };
        input.warnings.push(format!("it states {} points and holds {}{doubt}", grouped(stated), grouped(rows)));
    }
    if list.skipped > 0 {
        input.warnings.push(format!("rows of text that are left out: {}", grouped(list.skipped)));
    }
    if list.columns.iter().any(|column| long_integers::may_be_rounded(&column.values)) {
        restore_integers(&mut list.columns, input.file, XyzParser::new(&sample, dialect))?;
    }
    let chosen = input.options.columns.as_deref();
    let mut table = Table { columns: list.columns, frame: Frame::default() };
    point_list::supply_headings(&mut table, chosen);
    let axes = point_list::position_columns(&table, chosen)?;
    if let Some(axes) = axes.as_ref().filter(|axes| axes.iter().any(|&axis| !list.stray_texts[axis].is_empty())) {
        // A second reading stops at the line that is at fault.
        let mut strict = XyzParser { position: axes.clone(), ..XyzParser::new(&sample, dialect) };
        for_each_line(input.file, 0, |line| strict.add(line))?;
    }
    for (column, texts) in table.columns.iter_mut().zip(list.stray_texts).filter(|(_, texts)| !texts.is_empty()) {
        input.warnings.push(format!(
            "{} has {} among its numbers, so it is kept as text",
            quoted(&column.name),
            quoted(&texts[0].1)
        ));
        column.values = as_text(column, texts)?;
    }
    csv::apply_hemispheres(&mut table.columns);
    to_dataset(table, axes)
}

/// Reads the file again, with the columns that an f64 may have rounded as text, and makes those 64-bit integers.
fn restore_integers(columns: &mut [Array], file: &File, mut parser: XyzParser) -> Result<()> {
    for (leaning, column) in parser.leaning_to_text.iter_mut().zip(&*columns) {
        *leaning = i32::from(column.values.is_text() || long_integers::may_be_rounded(&column.values));
    }
    for_each_line(file, 0, |line| parser.add(line))?;
    let is_missing = |cell: &str| !cell.contains(|letter: char| letter.is_ascii_digit());
    for (index, (column, mut reread)) in columns.iter_mut().zip(parser.columns).enumerate() {
        let (false, Values::Text(cells)) = (column.values.is_text(), &reread.values) else { continue };
        if let Some(integers) = long_integers::collect(cells.iter().map(|cell| cell.parse().ok()))? {
            column.values = integers;
            continue;
        }
        long_integers::clear_gaps(&mut reread.values, is_missing);
        // The first three columns may be the position, which must be numbers.
        if index >= 3 && reread.values.is_long_integer_text() {
            column.values = reread.values;
        }
    }
    Ok(())
}

/// With no `axes`, the data stays a table until the user has chosen its position columns.
fn to_dataset(table: Table, axes: Option<Vec<usize>>) -> Result<Dataset> {
    let Some(axes) = axes else { return Ok(Dataset::Table(table)) };
    let mut points = point_list::into_points(table, &axes)?;
    drop_unplaced(&mut points);
    Ok(Dataset::Points(points))
}

fn as_text(numbers: &Array, texts: Vec<(usize, String)>) -> Result<Values> {
    let spelled = |row| Some(numbers.get(row, 0)).filter(|number| !number.is_nan()).map(|number| number.to_string());
    let mut cells = tabulate(numbers.len(), |row| spelled(row).unwrap_or_default())?;
    texts.into_iter().for_each(|(row, text)| cells[row] = text);
    Ok(Values::Text(cells))
}

struct XyzParser {
    dialect: XyzDialect,
    /// How many numbers mark the first row of data: a title may hold two, where the points have three.
    min_numbers: usize,
    /// For each column, how many more of its first cells hold text than numbers.
    leaning_to_text: Vec<i32>,
    /// The lines above the data, of which one may name the columns, and whether each is a comment.
    preamble: Vec<(String, bool)>,
    columns: Vec<Array>,
    /// For each column of numbers, the rows that hold text instead, with that text.
    stray_texts: Vec<Vec<(usize, String)>>,
    /// The columns in which stray text is an error.
    position: Vec<usize>,
    stated: Option<u64>,
    skipped: u64,
}

impl XyzParser {
    fn new(sample: &str, dialect: XyzDialect) -> Self {
        let count = |row| dialect.cells(row).filter_map(|cell| dialect.number(cell)).count();
        let rows = || sample.split(['\n', '\r']).filter(|line| comment(line).is_none());
        let min_numbers = if rows().map(count).max() == Some(2) { 2 } else { 3 };
        let mut leaning_to_text = vec![0; MAX_COLUMNS];
        for row in rows().filter(|row| count(row) >= 2) {
            for (leaning, cell) in leaning_to_text.iter_mut().zip(dialect.cells(row)) {
                *leaning += if dialect.number(cell).is_some() { -1 } else { i32::from(!is_missing(cell)) };
            }
        }
        Self {
            dialect,
            min_numbers,
            leaning_to_text,
            preamble: Vec::new(),
            columns: Vec::new(),
            stray_texts: Vec::new(),
            position: Vec::new(),
            stated: None,
            skipped: 0,
        }
    }

    fn add(&mut self, line: &str) -> Result<()> {
        let dialect = self.dialect;
        if let Some(comment) = comment(line) {
            return if self.columns.is_empty() { push(&mut self.preamble, (comment.to_owned(), true)) } else { Ok(()) };
        }
        let mut filled = dialect.cells(line).filter(|cell| !cell.is_empty());
        let Some(first) = filled.next() else { return Ok(()) };
        if let (None, Ok(count)) = (filled.next(), first.parse::<u64>()) {
            self.stated = Some(count.saturating_add(self.stated.unwrap_or(0)));
            return Ok(());
        }
        let numbers = || dialect.cells(line).filter_map(|cell| dialect.number(cell));
        if self.columns.is_empty() {
            let texts = dialect.cells(line).filter(|cell| self.is_text(cell)).count();
            let has_gaps_only =
                texts == 0 && numbers().next().is_some() && dialect.cells(line).count() >= self.min_numbers;
            if numbers().count() < self.min_numbers && !has_gaps_only {
                return push(&mut self.preamble, (line.to_owned(), false));
            }
            self.start(line)?;
        } else if self.is_text(first) && numbers().next().is_none() {
            self.skipped += 1;
            return Ok(());
        }
        self.add_row(line)
    }

    fn is_text(&self, cell: &str) -> bool {
        self.dialect.number(cell).is_none() && !is_missing(cell)
    }

    fn start(&mut self, row: &str) -> Result<()> {
        let cells: Vec<&str> = self.dialect.cells(row).collect();
        if cells.len() > MAX_COLUMNS {
            refuse!("the row has over {MAX_COLUMNS} values; each point needs a line of its own");
        }
        let header = self.header(cells.len());
        let is_left_out = |(index, (_, is_comment)): &(usize, &(String, bool))| {
            !is_comment && header.as_ref().is_none_or(|header| header.0 != *index)
        };
        self.skipped += self.preamble.iter().enumerate().filter(is_left_out).count() as u64;
        let mut names = header.map(|(_, names)| names).unwrap_or_default().into_iter();
        for index in 0..names.len().max(cells.len()) {
            let name = names.next().filter(|name| !name.is_empty()).unwrap_or_else(|| numbered_heading(index));
            let is_text = self.leaning_to_text.get(index).is_some_and(|&leaning| leaning > 0);
            self.columns.push(Array::new(
                name,
                1,
                if is_text { Values::Text(Vec::new()) } else { Values::F64(Vec::new()) },
            ));
        }
        self.stray_texts.resize(self.columns.len(), Vec::new());
        Ok(())
    }

    /// The line of the preamble that names the columns, and its names. A title or a comment may have as many words as
    /// there are columns, so a line that names x is preferred, and a comment counts only if it names x.
    fn header(&self, width: usize) -> Option<(usize, Vec<String>)> {
        let names = |index: usize| self.headings(&self.preamble[index].0);
        let lines = || (0..self.preamble.len()).rev().map(|index| (index, names(index)));
        let is_wide_enough =
            |names: &[String]| names.len() == width || names.len() == width + 1 && !self.dialect.is_blank();
        let has_x = |names: &[String]| {
            names.iter().filter_map(|name| axis_name::role(name)).any(|role| role.axis == Axis::X && role.is_customary)
        };
        let naming_x = lines().find(|(_, names)| is_wide_enough(names) && has_x(names));
        naming_x.or_else(|| lines().find(|(index, names)| names.len() == width && !self.preamble[*index].1))
    }

    /// Between blanks, a heading keeps the unit that follows it: `X [m]`.
    fn headings(&self, line: &str) -> Vec<String> {
        if !self.dialect.is_blank() {
            return self.dialect.cells(line).map(unquoted).collect();
        }
        let mut headings = Vec::new();
        let mut rest = line.trim_start();
        while let Some(word) = self.dialect.cells(rest).next().filter(|word| !word.is_empty() && rest.starts_with(word))
        {
            let end = word.len() + csv::unit_length(&rest[word.len()..]);
            headings.push(unquoted(&rest[..end]));
            rest = rest[end..].trim_start();
        }
        headings
    }

    fn add_row(&mut self, row: &str) -> Result<()> {
        let dialect = self.dialect;
        let width = self.columns.len();
        let mut cells = dialect.cells(row);
        for (index, column) in self.columns.iter_mut().enumerate() {
            // The last column may be a description, which some points lack.
            let may_be_absent = || index + 1 == width && (column.values.is_text() || dialect.ends_in_gap(row));
            let Some(cell) = cells.next().or_else(|| may_be_absent().then_some("")) else {
                refuse!(
                    "the row has {index} of its {width} values; the file is cut short, or its rows differ in length"
                );
            };
            match &mut column.values {
                Values::F64(numbers) => match dialect.number(cell) {
                    Some(number) => push(numbers, number)?,
                    None if is_missing(cell) => push(numbers, f64::NAN)?,
                    None if self.position.contains(&index) => {
                        refuse!("value {} is {}, not a number like those above it", index + 1, quoted(cell))
                    }
                    None => {
                        push(&mut self.stray_texts[index], (numbers.len(), unquoted(cell)))?;
                        push(numbers, f64::NAN)?;
                    }
                },
                Values::Text(texts) if index + 1 == width => {
                    let words: Vec<String> = std::iter::once(cell).chain(cells.by_ref()).map(unquoted).collect();
                    push(texts, words.join(" ").trim_end().to_owned())?;
                }
                Values::Text(texts) => push(texts, unquoted(cell))?,
                _ => {}
            }
        }
        if cells.any(|cell| !cell.is_empty()) {
            refuse!("the row has more than the {width} values of the first");
        }
        Ok(())
    }
}
