//! Reads and writes delimited text (CSV and TSV) as people save it. The first rows settle the delimiter, the header and
//! each column's likely type.
//!
//! The `csv` crate splits only at one given byte, not at runs of blanks. Splitting is also the small part of the work,
//! beside finding the header, the decimal mark and the types.

mod angle;
mod cell;
mod column;
mod layout;
mod rows;
#[cfg(test)]
pub mod tests;
mod totals;
mod wkt;
mod wkt_column;
mod write;

use std::collections::HashSet;

pub use angle::apply_hemispheres;
pub use cell::unit_length;
use column::{ColumnType, CsvColumn, NumericColumn};
pub use layout::CsvDialect;
use layout::CsvLayout;
use rows::{CsvRow, CsvRows, Delimiter};
use totals::Candidate;
pub use write::{WRITERS, state_frame};

use super::encoding;
use super::format::{ReadContext, Reader, no_companions};
use super::long_integers::{clear_gaps, may_be_rounded};
use super::options::Decimal;
use super::text::{quoted, unique_name};
use super::values::{push, tabulate};
use super::{File, point_list};
use octant_data::error::{Error, ErrorKind, Result, refuse};
use octant_data::{Array, Dataset, Frame, Table, Values, numbered_heading};

/// Delimited text has no signature by which to recognise it.
pub const READER: Reader = Reader {
    name: "CSV",
    extensions: &["csv", "tsv", "tab", "txt", "dat"],
    recognises: |_, _| false,
    read,
    companions: no_companions,
};

fn read(input: &mut ReadContext) -> Result<Dataset> {
    let bytes = input.file.head(usize::MAX)?;
    // DOS ended its files with a control character.
    let text = encoding::decode(bytes.strip_suffix(b"\x1a").unwrap_or(&bytes));
    let dialect = CsvDialect { separator: None, decimal: input.options.decimal };
    parse(&text, dialect, input.options.columns.as_deref(), &mut input.warnings).map(Dataset::Table)
}

/// Whether the file's first lines are rows of a table rather than prose.
pub fn opens_as_table(file: &File) -> bool {
    const OPENING_BYTES: usize = 16 << 10;
    let bytes = file.head(OPENING_BYTES).unwrap_or_default();
    let text = encoding::decode(&bytes);
    let whole_lines = text.rsplit_once(['\n', '\r']).filter(|_| bytes.len() == OPENING_BYTES);
    let table = parse(whole_lines.map_or(&text, |(lines, _)| lines), CsvDialect::default(), None, &mut Vec::new());
    table.is_ok_and(|table| table.rows() > 1)
}

/// `chosen` is the option `columns`. Stray text is an error in the position, and makes any other column text.
pub fn parse(text: &str, dialect: CsvDialect, chosen: Option<&str>, warnings: &mut Vec<String>) -> Result<Table> {
    let layout = CsvLayout::of(text, dialect, warnings)?;
    if layout.has_unmatched_header && chosen.is_none_or(|names| names.trim().is_empty()) {
        let doubt = "the line above the data names a latitude and a longitude, but its words do not match the columns; \
                     set --read-columns (in a scene, \"columns\" under \"read\") to the numbers of the longitude, the \
                     latitude and any height";
        return Err(Error::new(ErrorKind::Ambiguous, doubt));
    }
    let marks = match dialect.decimal {
        Some(mark) => vec![mark; layout.types.len()],
        None => decimal_marks(&layout, warnings)?,
    };
    let empty_columns = |types: &[ColumnType]| -> Vec<CsvColumn> {
        (0..types.len()).map(|index| CsvColumn::new(types[index], marks[index], layout.name(index))).collect()
    };
    let mut types = layout.types.clone();
    let (mut columns, candidates) = read_columns(empty_columns(&types), &layout, &[], warnings)?;
    // A workbook's sheet comes with its separator, and without its hidden rows.
    let kept = totals::data_rows(&candidates, &columns, dialect.separator.is_some());
    warnings.extend(totals::warnings(&candidates, &kept, |row| layout.body.place(row)));
    let read_as = |types: &[ColumnType]| {
        read_columns(empty_columns(types), &layout, &kept, &mut Vec::new()).map(|(columns, _)| columns)
    };
    if !kept.is_empty() {
        columns.clear();
        columns = read_as(&types)?;
    }
    let texts = columns_of_text(&columns, &layout);
    if !texts.is_empty() {
        texts.into_iter().for_each(|index| types[index] = ColumnType::Text);
        columns.clear();
        columns = read_as(&types)?;
    }
    let strays = stray_texts(&columns, &layout);
    let mut table = name_columns(columns, &layout, chosen)?;
    if !strays.is_empty() {
        let has_wkt = wkt_column::position_column(&table).is_some();
        let axes = if has_wkt { Vec::new() } else { table.position_columns(chosen).unwrap_or_default() };
        for StrayText { index, table_index, message } in strays {
            if axes.contains(&table_index) {
                refuse!("{message}; correct it, or leave the cell empty");
            }
            warnings.push(format!("{message}, so the column is kept as text"));
            types[index] = ColumnType::Text;
        }
        table.columns.clear();
        table = name_columns(read_as(&types)?, &layout, chosen)?;
    }
    table.columns.iter_mut().for_each(|column| clear_gaps(&mut column.values, cell::is_missing));
    wkt_column::expand(&mut table)?;
    apply_hemispheres(&mut table.columns);
    warnings.extend(table.columns.iter().filter(|column| may_be_rounded(&column.values)).map(|column| {
        format!("column {} has whole numbers of over 15 digits, whose last digits may be rounded", quoted(&column.name))
    }));
    Ok(table)
}

/// The first text in a column that otherwise holds numbers.
struct StrayText {
    /// The column's index in the file.
    index: usize,
    /// The column's index once the empty columns are dropped.
    table_index: usize,
    message: String,
}

fn stray_texts(columns: &[CsvColumn], layout: &CsvLayout) -> Vec<StrayText> {
    let kept = (0..columns.len()).filter(|&index| !is_empty_column(&columns[index], layout.name(index)));
    let stray = |(table_index, index): (usize, usize)| {
        Some(StrayText { index, table_index, message: columns[index].numbers()?.first_text.clone()? })
    };
    kept.enumerate().filter_map(stray).collect()
}

/// Whether the column has neither a name nor a value.
fn is_empty_column(column: &CsvColumn, name: &str) -> bool {
    matches!(column, CsvColumn::Blank(..)) && name.is_empty()
}

/// The columns that were read as numbers and turned out to be text. Identifiers stay numbers if the position needs
/// them.
fn columns_of_text(columns: &[CsvColumn], layout: &CsvLayout) -> Vec<usize> {
    let name = |index: usize| layout.name(index);
    let numeric = columns.iter().enumerate().filter_map(|(index, column)| Some((index, column.numbers()?)));
    let (mut texts, others): (Vec<_>, Vec<_>) = numeric.partition(|(index, numbers)| numbers.are_text(name(*index)));
    let (identifiers, quantities): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|(index, numbers)| numbers.are_identifiers(name(*index)));
    if quantities.len() >= 2 {
        texts.extend(identifiers);
    }
    texts.into_iter().map(|(index, _)| index).collect()
}

/// Sets aside the rows that are labelled as totals, except those that start at the offsets in `kept`.
fn read_columns<'a>(
    mut columns: Vec<CsvColumn>,
    layout: &CsvLayout<'a>,
    kept: &[usize],
    warnings: &mut Vec<String>,
) -> Result<(Vec<CsvColumn>, Vec<Candidate<'a>>)> {
    let mut candidates = Vec::new();
    let mut rows = layout.body.clone();
    let mut row = CsvRow::default();
    loop {
        add_plain_rows(&mut columns, &mut rows)?;
        if !rows.next(&mut row)? {
            break;
        } else if let Some(label) = totals::label_of(&row).filter(|_| kept.binary_search(&row.start).is_err()) {
            let rows_above = columns.first().map_or(0, CsvColumn::rows);
            push(&mut candidates, Candidate { row: row.clone(), label, rows_above })?;
            continue;
        }
        if layout.ends_in_free_text {
            fit_description(&mut row, columns.len(), &rows);
        }
        check_width(&row, columns.len(), layout).map_err(|error| error.at(rows.place(&row)))?;
        for (index, column) in columns.iter_mut().enumerate() {
            column.add(row.cell(index), || format!("{}: {}", rows.place(&row), layout.column_label(index)))?;
        }
    }
    if rows.commented_rows > 0 {
        warnings.push(format!("rows left out as comments: {}", rows.commented_rows));
    }
    Ok((columns, candidates))
}

/// The fast path, which continues while the rows hold only numbers with decimal points.
fn add_plain_rows(columns: &mut [CsvColumn], rows: &mut CsvRows) -> Result<()> {
    const MAX_COLUMNS: usize = 64;
    let is_plain =
        |column: &CsvColumn| matches!(column, CsvColumn::Numbers(NumericColumn { mark: Decimal::Point, .. }));
    if columns.len() > MAX_COLUMNS || !columns.iter().all(is_plain) {
        return Ok(());
    }
    let row = &mut [0.0; MAX_COLUMNS][..columns.len()];
    while rows.next_plain(row) {
        for (column, &number) in columns.iter_mut().zip(&*row) {
            if let CsvColumn::Numbers(numbers) = column {
                push(&mut numbers.values, number)?;
            }
        }
    }
    Ok(())
}

/// Joins the description that ends a row into one cell. A short last row without a line break may have been cut short,
/// so it is not padded.
fn fit_description(row: &mut CsvRow, width: usize, rows: &CsvRows) {
    if row.filled() > width {
        let delimiter = if let Delimiter::Byte(byte) = rows.delimiter { char::from(byte) } else { ' ' };
        let description = row.cells[width - 1..row.filled()].join(&delimiter.to_string());
        row.cells.truncate(width - 1);
        row.cells.push(description.into());
    } else if row.cells.len() + 1 == width && rows.is_after_line_break() {
        row.cells.push("".into());
    }
}

fn check_width(row: &CsvRow, width: usize, layout: &CsvLayout) -> Result<()> {
    let found = row.cells.len();
    let expected = layout.fewest_cells;
    if found < expected {
        refuse!("it has {found} of {expected} values; complete the row, or begin it with # if it is a note");
    } else if row.filled() > width {
        refuse!("it has {found} values, not {expected}; put quotes around any value that holds the separator");
    }
    Ok(())
}

/// Finds each column's decimal mark: from its own numbers, else from the other columns, else by convention.
fn decimal_marks(layout: &CsvLayout, warnings: &mut Vec<String>) -> Result<Vec<Decimal>> {
    let mut rows = layout.body.clone();
    let mut row = CsvRow::default();
    let delimiter = rows.delimiter;
    let width = layout.types.len();
    let is_semicolon = delimiter == Delimiter::Byte(b';');
    if !is_semicolon && !rows.rest().contains(if delimiter == Delimiter::Byte(b',') { '"' } else { ',' }) {
        return Ok(vec![Decimal::Point; width]);
    }
    let mut marks = vec![None; width];
    let mut doubts = vec![None; width];
    let mut open: Vec<usize> = (0..width).filter(|&index| layout.types[index] != ColumnType::Text).collect();
    while !open.is_empty() && rows.next(&mut row)? {
        open.retain(|&index| {
            let cell = row.cell(index);
            if cell.contains(['.', ',']) {
                let cell = cell::split_length(cell).map_or(cell, |(digits, _)| digits);
                match (cell::number(cell, Decimal::Point), cell::number(cell, Decimal::Comma)) {
                    (Some(_), None) => marks[index] = Some(Decimal::Point),
                    (None, Some(_)) => marks[index] = Some(Decimal::Comma),
                    (Some(_), Some(_)) if angle::has_degree_sign(cell) => {}
                    (Some(_), Some(_)) if doubts[index].is_none() => doubts[index] = Some(row.clone()),
                    _ => {}
                }
            }
            marks[index].is_none()
        });
    }
    let shared = marks.iter().flatten().next().filter(|&first| marks.iter().flatten().all(|mark| mark == first));
    let settle = |index: usize| {
        let (None, Some(row)) = (marks[index].or(shared.copied()), &doubts[index]) else {
            return Ok(marks[index].or(shared.copied()).unwrap_or(Decimal::Point));
        };
        let cell = row.cell(index);
        let place = || format!("{}: {}", rows.place(row), layout.column_label(index));
        if let Some(mark) = cell::mark_of_money(cell) {
            return Ok(mark);
        }
        match (cell.contains(','), is_semicolon) {
            (true, true) => return Ok(Decimal::Comma),
            (true, false) => {
                let fraction = cell.replace(',', ".");
                let whole = cell.replace(',', "");
                let doubt = format!(
                    "{} could be {fraction} or {whole}; set \"decimal\" to comma or point to say which",
                    quoted(cell)
                );
                return Err(Error::new(ErrorKind::NeedsDecimal, doubt).at(place()));
            }
            (false, true) => warnings.push(format!(
                "{}: the point in {} is read as decimal; if it sets thousands apart, set \"decimal\" to comma",
                place(),
                quoted(cell)
            )),
            (false, false) => {}
        }
        Ok(Decimal::Point)
    };
    (0..width).map(settle).collect()
}

/// Drops the columns that have neither a name nor a value.
fn name_columns(columns: Vec<CsvColumn>, layout: &CsvLayout, chosen: Option<&str>) -> Result<Table> {
    let mut table = Table { frame: Frame::default(), columns: Vec::new() };
    let mut taken = HashSet::new();
    for (index, column) in columns.into_iter().enumerate() {
        let name = layout.name(index);
        if is_empty_column(&column, name) {
            continue;
        }
        let values = match column {
            CsvColumn::Blank(count, _) => Values::F64(tabulate(count, |_| f64::NAN)?),
            CsvColumn::Numbers(numbers) => numbers.into_values()?,
            CsvColumn::Text(strings) => Values::Text(strings),
        };
        let name = if name.is_empty() { numbered_heading(index) } else { name.to_owned() };
        table.columns.push(Array::new(unique_name(&name, |name| taken.insert(name.to_owned())), 1, values));
    }
    point_list::supply_headings(&mut table, chosen);
    Ok(table)
}
