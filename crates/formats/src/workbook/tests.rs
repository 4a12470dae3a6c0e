//! Tests of reading and sharing workbooks.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use crate::archive::Archive;
use crate::tests::{assert_refused, load, load_with, numbers, zipped};
use crate::{File, Options, sharing};
use octant_data::error::ErrorKind;
use octant_data::{Dataset, Values};

const ROWS: &str = r#"<row r="1"><c r="B1" t="inlineStr"><is><t>Survey</t></is></c></row>
    <row r="3"><c r="B3" t="s"><v>0</v></c><c r="C3" t="str"><f>A1</f><v>y</v></c><c r="D3" t="s"><v>1</v></c></row>
    <row r="4"><c r="B4"><v>1.234</v></c><c><v>2E-3</v></c><c t="s"><v>1</v></c></row>
    <row><c r="B5" t="n"><f>1+2</f><v>3</v></c><c r="C5" t="e"><v>#DIV/0!</v></c><c r="F5" s="1"/></row>"#;

fn relationships(role: &str, targets: &[(&str, &str)]) -> String {
    let link = |(id, target): &(&str, &str)| {
        format!(r#"<Relationship Id="{id}" Type="a/relationships/{role}" Target="{target}"/>"#)
    };
    format!("<Relationships>{}</Relationships>", targets.iter().map(link).collect::<String>())
}

fn workbook(rows: &str) -> Vec<u8> {
    let sheets = r#"<workbook><sheet name="Empty" r:id="a"/><sheet name="R&amp;D" r:id="b"/></workbook>"#;
    let strings = r#"<sst><si><t>x</t></si>
        <si><r><t>a &amp;</t></r><r><t xml:space="preserve"> &#233;</t></r><rPh><t>e</t></rPh></si></sst>"#;
    let styles = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0 m"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>"#;
    let parts = [
        ("_rels/.rels", relationships("officeDocument", &[("a", "xl/workbook.xml")])),
        ("xl/workbook.xml", sheets.to_owned()),
        ("xl/_rels/workbook.xml.rels", relationships("worksheet", &[("a", "1.xml"), ("b", "/xl/2.xml")])),
        ("xl/sharedStrings.xml", strings.to_owned()),
        ("xl/styles.xml", styles.to_owned()),
        ("xl/1.xml", "<worksheet/>".to_owned()),
        ("xl/2.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ];
    zipped(&parts.map(|(name, text)| File::from_bytes(name, text.into_bytes())))
}

pub fn samples() -> Vec<Vec<u8>> {
    vec![workbook(ROWS), xls(&xls_stream(&[])), xlsb(&xlsb_sheet()), ods(ODS_ROWS)]
}

/// The same table in each further format: a hidden column of costs, a hidden last row, and a hidden first sheet.
const HEADINGS: [&str; 4] = ["x", "cost", "y", "built"];
const NUMBERS: [[f64; 4]; 2] = [[1.5, 777.0, 2.0, 45351.0], [888.0, 777.0, 4.0, 45352.0]];
const SECRET: &str = "Prices";

fn words(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn xls_record(kind: u16, data: &[u8]) -> Vec<u8> {
    [&words(&[kind, data.len() as u16]), data].concat()
}

/// `extra` goes at the end of the sheet that is shown.
fn xls_stream(extra: &[u8]) -> Vec<u8> {
    let substream =
        |kind, body: &[u8]| [&xls_record(0x809, &words(&[0x600, kind])), body, &xls_record(10, &[])].concat();
    let mut cells = xls_record(0x7d, &words(&[1, 1, 0, 0, 1, 0]));
    cells.extend(xls_record(0x208, &words(&[2, 0, 4, 0, 0, 0, 0x120, 0])));
    for column in 0..4 {
        cells.extend(xls_record(0xfd, &words(&[0, column, 0, column, 0])));
        for (numbers, row) in NUMBERS.iter().zip(1..) {
            let place = words(&[row, column, u16::from(column == 3)]);
            cells.extend(xls_record(0x203, &[&place[..], &numbers[usize::from(column)].to_le_bytes()].concat()));
        }
    }
    let sheets = [substream(16, &[]), substream(16, &[&cells, extra].concat())];
    let string = |text: &str| [&[text.len() as u8, 0, 0], text.as_bytes()].concat();
    // The last string is long, and goes on in a second record with wider characters.
    let strings = [vec![0; 8], HEADINGS.map(string).concat(), words(&[6000]), vec![0], vec![b'a'; 5000]].concat();
    let globals = |start: usize| {
        let entry = |start: usize, is_hidden: u8, name: &str| {
            let head = [is_hidden, 0, name.len() as u8, 0];
            xls_record(0x85, &[&(start as u32).to_le_bytes(), &head, name.as_bytes()].concat())
        };
        let records = [
            xls_record(0xe0, &words(&[0, 0])),
            xls_record(0xe0, &words(&[0, 14])),
            entry(start, 1, SECRET),
            entry(start + sheets[0].len(), 0, "Towers"),
            xls_record(0xfc, &strings),
            xls_record(0x3c, &[vec![1], words(&[98; 1000])].concat()),
        ];
        substream(5, &records.concat())
    };
    [globals(globals(0).len()), sheets.concat()].concat()
}

fn xls(stream: &[u8]) -> Vec<u8> {
    let mut container = cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    container.create_stream("Workbook").unwrap().write_all(stream).unwrap();
    container.into_inner().into_inner()
}

fn xlsb_record(kind: u16, data: &[u8]) -> Vec<u8> {
    let kind = if kind < 128 { vec![kind as u8] } else { vec![kind as u8 | 0x80, (kind >> 7) as u8] };
    [&kind[..], &[data.len() as u8], data].concat()
}

fn xlsb_string(text: &str) -> Vec<u8> {
    [words(&[text.len() as u16, 0]), words(&Vec::from_iter(text.encode_utf16()))].concat()
}

fn xlsb_sheet() -> Vec<u8> {
    let row = |row, flags| xlsb_record(0, &words(&[row, 0, 0, 0, 0, flags, 0, 0]));
    let cell = |kind, column: u16, value: &[u8]| {
        xlsb_record(kind, &[&words(&[column, 0, u16::from(column == 3), 0]), value].concat())
    };
    let hidden_column = xlsb_record(60, &words(&[1, 0, 1, 0, 0, 0, 0, 0, 1]));
    let mut records = vec![xlsb_record(148, &[0; 16]), hidden_column, xlsb_record(145, &[]), row(0, 0)];
    records.extend(HEADINGS.iter().zip(0..).map(|(text, column)| cell(6, column, &xlsb_string(text))));
    for (numbers, header) in NUMBERS.iter().zip([row(1, 0), row(2, 0x1000)]) {
        records.push(header);
        records.extend(numbers.iter().zip(0..).map(|(number, column)| cell(5, column, &number.to_le_bytes())));
    }
    records.push(xlsb_record(146, &[]));
    records.concat()
}

fn xlsb(sheet: &[u8]) -> Vec<u8> {
    let entry = |is_hidden, id, name| {
        xlsb_record(156, &[words(&[is_hidden, 0, 0, 0]), xlsb_string(id), xlsb_string(name)].concat())
    };
    let list = [entry(1, "a", SECRET), entry(0, "b", "Towers"), xlsb_record(144, &[]), xlsb_record(132, &[])];
    let styles = [(617, [2, 0]), (47, [0, 0]), (47, [0, 14])].map(|(kind, data)| xlsb_record(kind, &words(&data)));
    let links = relationships("worksheet", &[("a", "worksheets/1.bin"), ("b", "worksheets/2.bin")]);
    let parts = [
        ("xl/workbook.bin", list.concat()),
        ("xl/_rels/workbook.bin.rels", links.into_bytes()),
        ("xl/styles.bin", styles.concat()),
        ("xl/worksheets/2.bin", sheet.to_vec()),
    ];
    zipped(&parts.map(|(name, bytes)| File::from_bytes(name, bytes)))
}

const ODS_ROWS: &str = r#"<table:table-column/><table:table-column table:visibility="collapse"/>
    <table:table-row table:number-rows-repeated="3"><table:table-cell table:number-columns-repeated="16384"/>
    </table:table-row><table:table-row>
    <table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>
    <table:table-cell office:string-value="cost"/><table:table-cell office:string-value="y"/>
    <table:table-cell office:string-value="built"/></table:table-row><table:table-row>
    <table:table-cell office:value="1.5"/><table:table-cell office:value="777"/><table:table-cell office:value="2"/>
    <table:table-cell office:date-value="2024-02-29"/></table:table-row><table:table-row table:visibility="filter">
    <table:table-cell office:value="888"/><table:table-cell office:value="777"/><table:table-cell office:value="4"/>
    <table:table-cell office:date-value="2024-03-01"/></table:table-row>
    <table:table-row table:number-rows-repeated="1048570"><table:table-cell/></table:table-row>"#;

fn ods(rows: &str) -> Vec<u8> {
    let content = format!(
        r#"<c><style:style style:name="off"><style:table-properties table:display="false"/></style:style>
        <style:style style:name="flat"><style:table-row-properties style:row-height="0in"/></style:style>
        <style:style style:name="low"><style:table-row-properties style:row-height="0.01in"/></style:style>
        <style:style style:name="fitted">
        <style:table-row-properties style:row-height="0in" style:use-optimal-row-height="true"/></style:style>
        <style:style style:name="thin"><style:table-column-properties style:column-width="0.000cm"/></style:style>
        <table:table table:name="{SECRET}" table:style-name="off"/><table:table table:name="Towers">{rows}</table:table></c>"#
    );
    let media_type = "application/vnd.oasis.opendocument.spreadsheet";
    let parts = [("mimetype", media_type), ("META-INF/manifest.xml", "<m/>"), ("content.xml", &content)];
    zipped(&parts.map(|(name, text)| File::from_bytes(name, text.into())))
}

fn columns_of(bytes: &[u8], options: &Options) -> Vec<String> {
    let Dataset::Table(table) = load_with("a", bytes, options.clone()).unwrap().dataset else { panic!("not a table") };
    let listed = |column: &octant_data::Array| match &column.values {
        Values::Text(text) => format!("{} {text:?}", column.name),
        _ => format!("{} {:?}", column.name, numbers(column)),
    };
    table.columns.iter().map(listed).collect()
}

#[test]
fn every_format_gives_the_same_table_and_shares_only_what_is_read() {
    let shown = ["x [1.5]", "y [2.0]", r#"built ["2024-02-29"]"#];
    let all = ["x [1.5, 888.0]", "cost [777.0, 777.0]", "y [2.0, 4.0]", r#"built ["2024-02-29", "2024-03-01"]"#];
    for bytes in &samples()[1..] {
        for (hidden_cells, expected) in [(false, &shown[..]), (true, &all[..])] {
            let options = Options { hidden_cells, ..Options::default() };
            assert_eq!(columns_of(bytes, &options), expected);
            let file = File::from_bytes("a", bytes.clone());
            assert!(sharing::is_workbook(&file) && sharing::is_container(&file));
            let excerpt = sharing::used_part(&file, &options).unwrap().unwrap().file.bytes().unwrap();
            assert_eq!(columns_of(&excerpt, &options), expected);
            let again = sharing::used_part(&File::from_bytes("a", excerpt.clone()), &options).unwrap().unwrap();
            assert_eq!(again.file.bytes().unwrap(), excerpt);
            let parts = Archive::list(&File::from_bytes("a", excerpt)).unwrap().entries;
            let sent = parts.iter().flat_map(|part| part.file().unwrap().bytes().unwrap()).collect();
            let sent = String::from_utf8(sent).unwrap();
            assert_eq!(
                ["cost", "777", "888", SECRET].map(|text| sent.contains(text)),
                [hidden_cells, hidden_cells, hidden_cells, false]
            );
        }
    }
}

#[test]
fn odd_cells_are_read_and_shared_alike() {
    let rows = r#"<row><c><v>1</v></c><c s="2"><v>2.5</v></c><c t="str"><v>a_x005F_x0041__x000B_b</v></c></row>
        <row><c><f>A1</f></c><c><v>1E+300</v></c><c t="str"><v>c</v></c></row>"#;
    let file = File::from_bytes("a", workbook(rows));
    let excerpt = sharing::used_part(&file, &Options::default()).unwrap().unwrap().file.bytes().unwrap();
    for bytes in [workbook(rows), excerpt] {
        let loaded = load("a", bytes).unwrap();
        let Dataset::Table(table) = loaded.dataset else { panic!("not a table") };
        assert_eq!(numbers(&table.columns[1]), [2.5, 1e300]);
        assert_eq!(table.columns[2].values, Values::Text(vec!["a_x0041_\x0bb".into(), "c".into()]));
        assert!(loaded.warnings.concat().contains("no stored result are missing values: 1"));
    }
    assert_eq!(super::dates::duration_as_clock("PT13H30M00.25S"), "13:30:00.250");
}

#[test]
fn text_that_is_named_xls_is_a_table() {
    assert_eq!(load("a.xls", "x\ty\n1\t2\n3\t4\n").unwrap().reads, "table");
    assert_refused("a.xls", "<html><table></table></html>", "save it as .xlsx");
}

#[test]
fn declared_sizes_are_checked_before_calamine_trusts_them() {
    let repeated = r#"<table:table-row table:number-rows-repeated="90000">
        <table:table-cell table:number-columns-repeated="1000" office:value="1"/></table:table-row>"#;
    assert_refused("a.ods", ods(repeated), "unpack");
    let long_text = xls_record(0xfd, &words(&[5, 0, 0, 4, 0]));
    assert_refused("a.xls", xls(&xls_stream(&long_text.repeat(90_000))), "unpack");
    let far_cell = xls_record(0xfd, &words(&[65_535, 1000, 0, 0, 0]));
    assert_refused("a.xls", xls(&xls_stream(&far_cell)), "limit");
    assert_refused("a.xls", xls(&xls_stream(&xls_record(0x2f, &[0, 0]))), "password");
    let short_list_of_merged_cells = xls_record(0xe5, &words(&[9]));
    assert!(load("a.xls", xls(&xls_stream(&short_list_of_merged_cells))).is_ok());
    assert_refused("a.xlsb", xlsb(&[5, 0xff, 0xff, 0xff, 0x7f]), "too short");
    assert_refused("a.xlsb", xlsb(&xlsb_record(6, &[0xff; 12])), "too short");
}

#[test]
fn the_first_sheet_with_data_is_read_as_a_table() {
    let loaded = load("a.xlsx", workbook(ROWS)).unwrap();
    let Dataset::Table(table) = loaded.dataset else { panic!("not a table") };
    assert_eq!(Vec::from_iter(table.columns.iter().map(|column| &column.name)), ["x", "y", "a & é"]);
    assert_eq!(format!("{:?}", [0, 1].map(|at| numbers(&table.columns[at]))), "[[1.234, 3.0], [0.002, NaN]]");
    assert_eq!(table.columns[2].values, Values::Text(vec!["a & é".into(), String::new()]));
    assert!(loaded.warnings[0].contains("line 4") && loaded.warnings[1].contains("\"R&D\""), "{:?}", loaded.warnings);
}

#[test]
fn dates_stay_dates() {
    let rows = r#"<row><c><v>1.5</v></c><c s="0"><v>2</v></c><c s="1"><v>45351</v></c></row>"#;
    let Dataset::Table(table) = load("a.xlsx", workbook(rows)).unwrap().dataset else { panic!("not a table") };
    assert_eq!(table.columns[2].values, Values::Text(vec!["2024-02-29".into()]));
}

#[test]
fn hidden_cells_stay_out_unless_they_are_a_coordinate() {
    let text = |text| format!(r#"<c t="str"><v>{text}</v></c>"#);
    let row = |numbers: [u8; 5]| numbers.map(|number| format!("<c><v>{number}</v></c>")).concat();
    let rows = format!(
        r#"<col min="2" max="2" hidden="1"/><col min="4" max="4" hidden="1"/><row>{}</row>
        <row>{}</row><row hidden="1">{}</row><row>{}</row>"#,
        ["x", "cost", "y", "z", "range"].map(text).concat(),
        row([1, 2, 3, 4, 5]),
        row([6, 7, 8, 9, 10]),
        row([11, 12, 13, 14, 15]),
    );
    let columns = |hidden_cells| {
        let loaded = load_with("a.xlsx", workbook(&rows), Options { hidden_cells, ..Options::default() }).unwrap();
        let Dataset::Table(table) = loaded.dataset else { panic!("not a table") };
        Vec::from_iter(table.columns.iter().map(|column| format!("{} {:?}", column.name, numbers(column))))
    };
    assert_eq!(columns(false), ["x [1.0, 11.0]", "y [3.0, 13.0]", "z [4.0, 14.0]", "range [5.0, 15.0]"]);
    assert_eq!(columns(true)[1], "cost [2.0, 7.0, 12.0]");
}

#[test]
fn a_wholly_hidden_position_and_cells_of_no_size_stay_out() {
    let headings = ["sales", "cost", "home_lat", "home_lon"].map(|text| format!(r#"<c t="str"><v>{text}</v></c>"#));
    let headings = headings.concat();
    let cells = "<c><v>1</v></c><c><v>2</v></c><c><v>51</v></c><c><v>4</v></c>";
    for (column, row) in [(r#"hidden="1""#, r#"ht="0""#), (r#"width="0""#, r#"customHeight="1""#)] {
        let bytes = workbook(&format!(
            r#"<col min="3" max="4" {column}/><row>{headings}</row><row {row}>{cells}</row>
            <row ht="0.5" customHeight="1">{cells}</row><row customHeight="1" spans="1:4">{cells}</row>"#
        ));
        assert_eq!(columns_of(&bytes, &Options::default()), ["sales [1.0, 1.0]", "cost [2.0, 2.0]"]);
    }
}

#[test]
fn ods_cells_of_no_size_are_neither_read_nor_shared() {
    for shown in ["low", "fitted", "thin"] {
        let rows = ODS_ROWS
            .replace(r#"table:visibility="collapse""#, r#"table:style-name="thin""#)
            .replace(r#"table:visibility="filter""#, r#"table:style-name="flat""#)
            .replace("<table:table-row>", &format!(r#"<table:table-row table:style-name="{shown}">"#));
        let file = File::from_bytes("a", ods(&rows));
        let excerpt = sharing::used_part(&file, &Options::default()).unwrap().unwrap();
        let expected = ["x [1.5]", "y [2.0]", r#"built ["2024-02-29"]"#];
        assert_eq!(columns_of(&ods(&rows), &Options::default()), expected);
        assert_eq!(
            columns_of(&excerpt.file.bytes().unwrap(), &Options { hidden_cells: true, ..Options::default() }),
            expected
        );
    }
}

#[test]
fn faults_are_named() {
    let sheet = |name: &str| load_with("a", workbook(ROWS), Options { sheet: Some(name.into()), ..Options::default() });
    assert!(sheet("r&d").is_ok() && sheet("Empty").is_err());
    let failure = sheet("Empty").err().unwrap();
    assert!(failure.kind == ErrorKind::NeedsSheet && failure.message.contains("R&D"), "{failure}");
    assert_eq!(sheet("R&D").unwrap().reads, "workbook");
    assert!(sheet("Emty").err().unwrap().message.contains("did you mean"));
    assert_refused("a.xlsx", workbook(r#"<row r="99999999"/>"#), "past the last");
    assert_refused("a.xlsx", workbook(r#"<row r="1000000"><c r="XFD1000000"><v>1</v></c></row>"#), "unpack");
    assert_refused("a.xlsx", &workbook(ROWS)[..300], "cut short");
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Damage to the zip itself is caught by its checksums, and would never reach the sheet.
    #[test]
    fn damaged_sheets_never_panic(edits in prop::collection::vec((any::<Index>(), any::<Index>()), 1..4)) {
        let mut rows = ROWS.as_bytes().to_vec();
        for (place, source) in edits {
            *place.get_mut(&mut rows) = *source.get(ROWS.as_bytes());
        }
        let loaded = load("a.xlsx", workbook(&String::from_utf8_lossy(&rows)));
        prop_assert!(loaded.err().is_none_or(|error| error.is_bad_input()));
    }

    #[test]
    fn damaged_records_never_panic(edits in prop::collection::vec((any::<Index>(), any::<Index>()), 1..4)) {
        // The middle of the XLS stream is one long string, so the damage goes near the ends.
        let damaged = |mut bytes: Vec<u8>| {
            let places = Vec::from_iter((0..bytes.len()).filter(|&at| at < 150 || at + 1000 > bytes.len()));
            for (place, source) in &edits {
                bytes[*place.get(&places)] = bytes[*source.get(&places)];
            }
            bytes
        };
        let ods_rows = String::from_utf8_lossy(&damaged(ODS_ROWS.into())).into_owned();
        for bytes in [xls(&damaged(xls_stream(&[]))), xlsb(&damaged(xlsb_sheet())), ods(&ods_rows)] {
            prop_assert!(load("a", bytes).err().is_none_or(|error| error.is_bad_input()));
        }
    }
}
