//! Text helpers for the readers: quoting and line numbers for error messages.

use super::File;

/// Beyond this offset, counting lines would delay the error message.
const MAX_LINE_COUNT_OFFSET: u64 = 64 << 20;

/// What a spreadsheet saves for a formula that has no result.
pub const SPREADSHEET_ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"];

/// Whether the bytes hold more than a stray control character.
pub fn is_binary(bytes: &[u8]) -> bool {
    let controls = bytes.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count();
    controls > 1 + bytes.len() / 100
}

/// Quotes and shortens a piece of a file for a message.
pub fn quoted(text: &str) -> String {
    let mut letters = text.chars().map(|letter| if letter.is_control() { '?' } else { letter });
    let shown: String = letters.by_ref().take(40).collect();
    format!("\"{shown}{}\"", if letters.next().is_some() { "..." } else { "" })
}

/// Splits text into lines, which may end in LF, CR or CRLF.
pub fn text_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

/// The number of the line that follows this text. Lines may end in LF, CR or CRLF.
pub fn line_after(text: &[u8]) -> usize {
    let ends_line = |&at: &usize| text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n');
    1 + (0..text.len()).filter(ends_line).count()
}

/// "line 12", or "byte 345" in binary data. This reads the file again, so use it only for errors.
pub fn place(file: &File, offset: u64) -> String {
    match (offset <= MAX_LINE_COUNT_OFFSET).then(|| file.head(offset as usize)) {
        Some(Ok(before)) if !is_binary(&before) => format!("line {}", line_after(&before)),
        _ => format!("byte {offset}"),
    }
}

/// `name`, or the first of "name 2", "name 3" and so on that `claim` accepts.
pub fn unique_name(name: &str, mut claim: impl FnMut(&str) -> bool) -> String {
    let mut candidates = std::iter::once(name.to_owned()).chain((2u64..).map(|number| format!("{name} {number}")));
    candidates.find(|candidate| claim(candidate)).unwrap_or_default()
}

/// A row of numbers up to its comment. A `#` with no space before it may be part of a number, as in `1.#INF`.
pub fn before_comment(row: &[u8]) -> &[u8] {
    let start = row.windows(2).position(|pair| pair[0].is_ascii_whitespace() && pair[1] == b'#');
    &row[..start.unwrap_or(row.len())]
}

/// A row that ends in a name, up to its comment. There a `#` starts a comment only between spaces.
pub fn before_spaced_comment(row: &[u8]) -> &[u8] {
    &row[..memchr::memmem::find(row, b" # ").unwrap_or(row.len())]
}
