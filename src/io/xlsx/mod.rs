//! Excel workbooks. A sheet is spelled out as text, so that the rules of CSV find its header and its gaps.

mod dates;
#[cfg(test)]
pub mod tests;

use std::io::{BufReader, Read};

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};

use self::dates::Dates;
use super::archive::{self, Archive};
use super::csv::{self, Dialect};
use super::format::{Reader, Reading, no_companions};
use super::inflate::check_expansion;
use super::options::Decimal;
use super::text::quoted;
use super::values::push;
use crate::data::Dataset;
use crate::error::{At, Error, ErrorKind, Result, refuse, unknown};

const WORKBOOK: &str = "xl/workbook.xml";
const MOST_ROWS: usize = 1 << 20;
const MOST_COLUMNS: usize = 1 << 14;

pub const READER: Reader = Reader {
    name: "XLSX",
    extensions: &["xlsx", "xlsm"],
    recognises: |file, head| {
        archive::recognises(head) && Archive::list(file).is_ok_and(|zip| zip.entry(WORKBOOK).is_some())
    },
    read,
    companions: no_companions,
};

struct Sheet {
    name: String,
    is_hidden: bool,
    part: String,
}

/// What the cells of every sheet refer to.
struct Book {
    strings: Vec<String>,
    dates: Dates,
}

fn read(&mut Reading { file, options, ref mut warnings, .. }: &mut Reading) -> Result<Dataset> {
    if file.head(4)? == [0xd0, 0xcf, 0x11, 0xe0] {
        refuse!("it has a password, or is in the older XLS format; save it as .xlsx with no password");
    }
    let zip = Archive::list(file)?;
    let sheets = sheets(&zip)?;
    let book = Book { strings: shared_strings(&zip)?, dates: Dates::of(&zip)? };
    let names = || sheets.iter().map(|sheet| sheet.name.as_str());
    let with_choice = |error: Error| match (&sheets[..], error.is_bad_input()) {
        ([_, _, ..], true) => {
            let all: Vec<String> = names().map(quoted).collect();
            Error::new(
                ErrorKind::NeedsSheet,
                format!("{error}. For another sheet, set \"sheet\" to one of {}", all.join(", ")),
            )
        }
        _ => error,
    };
    let wanted = options.sheet.as_deref().filter(|name| !name.is_empty());
    let is_candidate = |sheet: &&Sheet| wanted.map_or(!sheet.is_hidden, |name| sheet.name.eq_ignore_ascii_case(name));
    let (decimal, mut first_error) = (options.decimal.unwrap_or(Decimal::Point), None);
    for sheet in sheets.iter().filter(is_candidate) {
        let place = format!("sheet {}", quoted(&sheet.name));
        let cells = Cells::read(&zip, &sheet.part, &book, decimal, file.size()).at(&place).map_err(with_choice)?;
        let (dialect, mut notes) = (Dialect { separator: Some(b'\t'), decimal: Some(decimal) }, Vec::new());
        match csv::parse(&cells.text(file.size())?, dialect, options.columns.as_deref(), &mut notes).at(&place) {
            Err(error) if !cells.has_numbers => first_error = first_error.or(Some(error)),
            table => {
                warnings.extend(notes.iter().map(|note| format!("{place}: {note}")));
                if wanted.is_none() && sheets.len() > 1 {
                    let all: Vec<String> = names().map(quoted).collect();
                    warnings.push(format!("only {place} is read; set \"sheet\" to any of {}", all.join(", ")));
                }
                if cells.uncomputed > 0 {
                    let count = cells.uncomputed;
                    warnings
                        .push(format!("formulas with no stored result are missing values: {count}; save it in Excel"));
                }
                return table.map(Dataset::Table).map_err(with_choice);
            }
        }
    }
    Err(first_error.map(with_choice).unwrap_or_else(|| match wanted {
        Some(name) => Error { kind: ErrorKind::NeedsSheet, ..unknown("sheet", name, names()) },
        None => Error::input("the workbook shows no sheet of cells"),
    }))
}

fn sheets(zip: &Archive) -> Result<Vec<Sheet>> {
    let (mut parts, mut sheets) = (std::collections::HashMap::new(), Vec::new());
    walk(zip, "xl/_rels/workbook.xml.rels", &mut |step| {
        if let Step::Open(b"Relationship", tag) = step
            && attribute(tag, "Type").ends_with("/worksheet")
        {
            let target = attribute(tag, "Target");
            parts.insert(attribute(tag, "Id"), target.strip_prefix('/').map_or(format!("xl/{target}"), str::to_owned));
        }
        Ok(())
    })?;
    walk(zip, WORKBOOK, &mut |step| {
        if let Step::Open(b"sheet", tag) = step
            && let Some(part) = parts.remove(&attribute(tag, "id"))
        {
            let is_hidden = matches!(attribute(tag, "state").as_str(), "hidden" | "veryHidden");
            sheets.push(Sheet { name: attribute(tag, "name"), is_hidden, part });
        }
        Ok(())
    })?;
    Ok(sheets)
}

fn shared_strings(zip: &Archive) -> Result<Vec<String>> {
    const PART: &str = "xl/sharedStrings.xml";
    let mut strings = Vec::new();
    if zip.entry(PART).is_some() {
        walk(zip, PART, &mut |step| match step {
            Step::Close(b"si", text) => push(&mut strings, text.to_owned()),
            _ => Ok(()),
        })?;
    }
    Ok(strings)
}

/// A sheet as lines of cells with tabs between them.
#[derive(Default)]
struct Cells {
    spelled: String,
    /// Where each row's text ends, and how many tabs it has.
    rows: Vec<(usize, usize)>,
    has_numbers: bool,
    uncomputed: usize,
}

impl Cells {
    fn read(zip: &Archive, part: &str, book: &Book, decimal: Decimal, packed: u64) -> Result<Self> {
        let mut cells = Self::default();
        let (mut column, mut next_column, mut kind, mut is_formula) = (0, 0, String::new(), false);
        let mut style = None;
        walk(zip, part, &mut |step| {
            match step {
                Step::Open(b"row", tag) => {
                    let number = attribute(tag, "r").parse().unwrap_or(0).max(cells.rows.len() + 1);
                    if number > MOST_ROWS {
                        refuse!("row {number} is past the last that a sheet can have");
                    }
                    cells.rows.resize(number, (cells.spelled.len(), 0));
                    next_column = 0;
                }
                Step::Open(b"c", tag) => {
                    column = column_number(&attribute(tag, "r")).unwrap_or(next_column);
                    if !(next_column..MOST_COLUMNS).contains(&column) {
                        refuse!("row {}: its cells are out of order, or past the last column", cells.rows.len());
                    }
                    (next_column, kind, is_formula) = (column + 1, attribute(tag, "t"), false);
                    style = attribute(tag, "s").parse().ok();
                }
                Step::Open(b"f", _) => is_formula = true,
                Step::Close(b"c", "") => cells.uncomputed += usize::from(is_formula && kind != "str"),
                Step::Close(b"c", value) => {
                    match kind.as_str() {
                        "s" => match value.trim().parse().ok().and_then(|index: usize| book.strings.get(index)) {
                            Some(text) => cells.add(column, text),
                            None => refuse!("row {}: a cell's text is not in the workbook", cells.rows.len()),
                        },
                        "" | "n" => match book.dates.text(style, value) {
                            Some(date) => cells.add(column, &date),
                            None if decimal == Decimal::Comma => cells.add(column, &value.replace('.', ",")),
                            None => cells.add(column, value),
                        },
                        "e" => cells.add(column, "#N/A"),
                        _ => cells.add(column, value),
                    }
                    cells.has_numbers |= matches!(kind.as_str(), "" | "n");
                    check_expansion(packed, cells.spelled.len() as u64)?;
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(cells)
    }

    fn add(&mut self, column: usize, text: &str) {
        let Some((end, tabs)) = self.rows.last_mut() else { return };
        self.spelled.extend(std::iter::repeat_n('\t', column.saturating_sub(*tabs)));
        if text.contains(['\t', '\n', '\r', '"']) {
            self.spelled.extend(["\"", &text.replace('"', "\"\""), "\""]);
        } else {
            self.spelled += text;
        }
        (*end, *tabs) = (self.spelled.len(), column.max(*tabs));
    }

    /// With every row that has a cell as wide as the widest.
    fn text(&self, packed: u64) -> Result<String> {
        let most_tabs = self.rows.iter().map(|&(_, tabs)| tabs).max().unwrap_or(0);
        // Each cell becomes a number of eight bytes.
        check_expansion(packed, 8 * most_tabs as u64 * self.rows.len() as u64)?;
        let (mut text, mut start) = (String::new(), 0);
        for &(end, tabs) in &self.rows {
            text += &self.spelled[start..end];
            text.extend(std::iter::repeat_n('\t', if end > start { most_tabs - tabs } else { 0 }));
            text.push('\n');
            start = end;
        }
        Ok(text)
    }
}

/// 0 for "A1", 27 for "AB12".
fn column_number(reference: &str) -> Option<usize> {
    let letters = reference.bytes().take_while(u8::is_ascii_uppercase).take(4);
    letters.fold(0, |number, letter| 26 * number + usize::from(letter - b'A') + 1).checked_sub(1)
}

enum Step<'a> {
    Open(&'a [u8], &'a BytesStart<'a>),
    /// With the text of the `t` and `v` elements since the last cell or shared string opened.
    Close(&'a [u8], &'a str),
}

fn walk(zip: &Archive, part: &str, visit: &mut dyn FnMut(Step) -> Result<()>) -> Result<()> {
    let Some(entry) = zip.entry(part) else { refuse!("the workbook lacks its part {}", quoted(part)) };
    entry.read(|stream, _| walk_stream(stream, visit)).at(part)
}

fn walk_stream(stream: &mut dyn Read, visit: &mut dyn FnMut(Step) -> Result<()>) -> Result<()> {
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(stream));
    xml.config_mut().expand_empty_elements = true;
    let (mut buffer, mut text) = (Vec::new(), String::new());
    // `rPh` holds how Japanese text is pronounced, which is no part of it.
    let (mut depth, mut is_value, mut is_phonetic) = (0usize, false, false);
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) => {
                let name = tag.local_name().into_inner();
                if matches!(name, b"c" | b"si") {
                    text.clear();
                }
                is_phonetic |= name == b"rPh";
                (depth, is_value) = (depth + 1, matches!(name, b"t" | b"v") && !is_phonetic);
                visit(Step::Open(name, &tag))?;
            }
            Ok(Event::End(tag)) => {
                let name = tag.local_name().into_inner();
                is_phonetic &= name != b"rPh";
                (depth, is_value) = (depth.saturating_sub(1), false);
                visit(Step::Close(name, &text))?;
            }
            Ok(Event::Text(piece)) if is_value => text += &String::from_utf8_lossy(&piece),
            Ok(Event::CData(piece)) if is_value => text += &String::from_utf8_lossy(&piece),
            Ok(Event::GeneralRef(entity)) if is_value => {
                text.extend(entity.resolve_char_ref().ok().flatten());
                text.extend(resolve_predefined_entity(&String::from_utf8_lossy(&entity)));
            }
            Ok(Event::Eof) if depth == 0 => return Ok(()),
            Ok(Event::Eof) => refuse!("byte {}: the XML is cut short", xml.buffer_position()),
            Ok(_) => {}
            Err(quick_xml::Error::Io(error)) => {
                let own = error.get_ref().and_then(|inner| inner.downcast_ref::<Error>()).cloned();
                return Err(own.unwrap_or_else(|| Error::input(format!("the data is damaged ({error})"))));
            }
            Err(error) => refuse!("byte {}: the XML is damaged ({error})", xml.error_position()),
        }
    }
}

/// In any namespace, and empty if it is absent.
fn attribute(tag: &BytesStart, name: &str) -> String {
    let mut all = tag.attributes();
    let found = all.with_checks(false).map_while(Result::ok).find(|it| it.key.local_name().as_ref() == name.as_bytes());
    found.and_then(|it| it.decode_and_unescape_value(tag.decoder()).ok()).unwrap_or_default().into_owned()
}
