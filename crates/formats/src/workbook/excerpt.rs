//! Copies the values of one sheet of any workbook into a new XLSX file, for a link or a bundle.
//!
//! The copy is built from the values that the reader sees, so nothing else can come along: no other sheet or its text,
//! no hidden cells that were not read, no formulas, comments, defined names, pivot caches, macros or document properties.

use std::collections::HashMap;
use std::io::Cursor;

use quick_xml::escape::escape;

use super::book::Workbook;
use super::sheet::{Cell, CellKind, Sheet};
use super::xlsx::WORKBOOK;
use super::{ChosenSheet, choose_sheet};
use crate::excerpt::Excerpt;
use crate::inflate::check_expansion;
use crate::text::quoted;
use crate::{File, Options, archive};
use octant_data::error::Result;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const CONTENT_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";

/// The sheet that is read with these options.
pub fn chosen_sheet(file: &File, options: &Options) -> Result<Excerpt> {
    let ChosenSheet { name, sheet, selection, .. } =
        choose_sheet(&mut Workbook::open(file)?, options, &mut Vec::new())?;
    let mut writer = SheetWriter::default();
    for column in selection.hidden_columns_read(&sheet) {
        writer.columns += &format!(r#"<col min="{0}" max="{0}" hidden="1"/>"#, column + 1);
    }
    for cell in selection.cells(&sheet) {
        writer.add(&sheet, cell);
        check_expansion(file.size(), (writer.rows.len() + writer.strings.len()) as u64)?;
    }
    let mut bytes = Cursor::new(Vec::new());
    archive::pack(&writer.into_parts(&name), &mut bytes)?;
    let hidden = selection.read_in_words(&sheet).map_or(String::new(), |hidden| format!(", with its {hidden}"));
    let contents = format!("only the values of sheet {}{hidden}", quoted(&name));
    Ok(Excerpt::new(bytes.into_inner(), contents))
}

/// The XML of a sheet and of its shared strings, as it grows.
#[derive(Default)]
struct SheetWriter {
    columns: String,
    rows: String,
    /// The row that is open, counted from 1.
    row: u32,
    strings: String,
    string_numbers: HashMap<String, usize>,
}

impl SheetWriter {
    fn add(&mut self, sheet: &Sheet, cell: &Cell) {
        if self.row != cell.row + 1 {
            self.end_row();
            self.row = cell.row + 1;
            let hidden = if sheet.hidden.has_row(cell.row) { r#" hidden="1""# } else { "" };
            self.rows += &format!(r#"<row r="{}"{hidden}>"#, self.row);
        }
        let content = match cell.kind {
            CellKind::Number => format!("><v>{}</v>", sheet.text(cell)),
            CellKind::Date | CellKind::Text => format!(r#" t="s"><v>{}</v>"#, self.string_number(sheet.text(cell))),
            CellKind::Uncomputed => "><f>NA()</f>".to_owned(),
        };
        self.rows += &format!(r#"<c r="{}{}"{content}</c>"#, column_letters(cell.column), self.row);
    }

    fn end_row(&mut self) {
        if self.row > 0 {
            self.rows += "</row>";
        }
    }

    fn string_number(&mut self, text: &str) -> usize {
        let next = self.string_numbers.len();
        *self.string_numbers.entry(text.to_owned()).or_insert_with(|| {
            self.strings += &format!(r#"<si><t xml:space="preserve">{}</t></si>"#, escape_cell_text(text));
            next
        })
    }

    /// The fewest parts that make a workbook which a spreadsheet opens.
    fn into_parts(mut self, sheet_name: &str) -> Vec<File> {
        self.end_row();
        let Self { columns, rows, strings, .. } = self;
        let main = format!(r#"xmlns="{SCHEMAS}/spreadsheetml/2006/main""#);
        let roles = format!("{SCHEMAS}/officeDocument/2006/relationships");
        let relationships = |targets: &[(&str, &str)]| {
            let link = |(role, target): &(&str, &str)| {
                format!(r#"<Relationship Id="{role}" Type="{roles}/{role}" Target="{target}"/>"#)
            };
            let links: String = targets.iter().map(link).collect();
            format!(r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>"#)
        };
        let types = [("workbook", "sheet.main"), ("sheet", "worksheet"), ("sharedStrings", "sharedStrings")]
            .map(|(part, kind)| {
                format!(r#"<Override PartName="/xl/{part}.xml" ContentType="{CONTENT_TYPE}.{kind}+xml"/>"#)
            })
            .concat();
        let default_type =
            r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>"#;
        let sheet = format!(r#"<sheet name="{}" sheetId="1" r:id="worksheet"/>"#, escape(sheet_name));
        let columns = if columns.is_empty() { columns } else { format!("<cols>{columns}</cols>") };
        let parts = [
            (
                "[Content_Types].xml",
                format!(r#"<Types xmlns="{SCHEMAS}/package/2006/content-types">{default_type}{types}</Types>"#),
            ),
            ("_rels/.rels", relationships(&[("officeDocument", WORKBOOK)])),
            (WORKBOOK, format!(r#"<workbook {main} xmlns:r="{roles}"><sheets>{sheet}</sheets></workbook>"#)),
            (
                "xl/_rels/workbook.xml.rels",
                relationships(&[("worksheet", "sheet.xml"), ("sharedStrings", "sharedStrings.xml")]),
            ),
            ("xl/sheet.xml", format!("<worksheet {main}>{columns}<sheetData>{rows}</sheetData></worksheet>")),
            ("xl/sharedStrings.xml", format!("<sst {main}>{strings}</sst>")),
        ];
        parts.map(|(name, xml)| File::from_bytes(name, xml.into_bytes())).into()
    }
}

/// XML cannot hold most control characters, so XLSX spells them as `_x000D_`, and an underscore before an x likewise.
fn escape_cell_text(text: &str) -> String {
    let mut escaped = String::new();
    for letter in escape(text).replace("_x", "_x005F_x").chars() {
        match letter {
            '\0'..'\t' | '\x0b'..' ' => escaped += &format!("_x{:04X}_", u32::from(letter)),
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// A column's name in letters: "A" for 0, and "AB" for 27.
fn column_letters(column: u32) -> String {
    let mut letters = if column < 26 { String::new() } else { column_letters(column / 26 - 1) };
    letters.push(char::from(b'A' + (column % 26) as u8));
    letters
}
