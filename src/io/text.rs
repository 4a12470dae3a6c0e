//! Text in whatever encoding it was saved, and places in it.

use std::borrow::Cow;

use super::File;
use super::values::reserve;
use crate::error::{Result, refuse};

/// Beyond this, counting lines would delay the error that it is for.
const FURTHEST_COUNTED_LINE: u64 = 64 << 20;
/// Where Windows-1252 differs from Latin-1: bytes 0x80 to 0x9f.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// What a spreadsheet saves for a formula that has no result.
pub const SPREADSHEET_ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"];

/// Drops a byte-order mark and transcodes UTF-16. Any other file stays as it is.
pub fn as_utf8(file: &File) -> Result<File> {
    let (start, unit): (u64, fn([u8; 2]) -> u16) = match file.head(4)?[..] {
        [0xef, 0xbb, 0xbf, ..] => return Ok(file.window(3..file.size())),
        [0xff, 0xfe, ..] => (2, u16::from_le_bytes),
        [0xfe, 0xff, ..] => (2, u16::from_be_bytes),
        [b'\t'..=b'~', 0, b'\t'..=b'~', 0] => (0, u16::from_le_bytes),
        [0, b'\t'..=b'~', 0, b'\t'..=b'~'] => (0, u16::from_be_bytes),
        _ => return Ok(file.clone()),
    };
    let bytes = file.window(start..file.size()).head(usize::MAX)?;
    let (pairs, odd) = bytes.as_chunks();
    if !odd.is_empty() {
        refuse!("its UTF-16 text ends in the middle of a character; the file is cut short");
    }
    let letters = char::decode_utf16(pairs.iter().copied().map(unit));
    Ok(File::from_bytes(&file.name, encode(letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)))?))
}

/// UTF-8 if it is valid as that, else Windows-1252, which covers Latin-1.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let letter = |&byte: &u8| match byte {
        0x80..=0x9f => WINDOWS_1252.chars().nth(usize::from(byte - 0x80)).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ => char::from(byte),
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().map(letter).collect(), Cow::Borrowed)
}

fn encode(letters: impl Iterator<Item = char> + Clone) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reserve(&mut bytes, letters.clone().map(|letter| letter.len_utf8() as u64).sum())?;
    letters.for_each(|letter| bytes.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()));
    Ok(bytes)
}

/// Turns "%20" back into a space, and so on.
pub fn percent_decoded(escaped: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), escaped.as_bytes());
    while let [first, after @ ..] = rest {
        let digit = |index: usize| char::from(*after.get(index)?).to_digit(16);
        let (byte, length) = match (first, digit(0), digit(1)) {
            (b'%', Some(high), Some(low)) => ((high << 4 | low) as u8, 3),
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    decode(&bytes).into_owned()
}

/// Whether it has more than a stray control character.
pub fn is_binary(bytes: &[u8]) -> bool {
    let controls = bytes.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count();
    controls > 1 + bytes.len() / 100
}

/// A piece of a file, fit to be shown in a message.
pub fn quoted(text: &str) -> String {
    let mut letters = text.chars().map(|letter| if letter.is_control() { '?' } else { letter });
    let shown: String = letters.by_ref().take(40).collect();
    format!("\"{shown}{}\"", if letters.next().is_some() { "..." } else { "" })
}

/// The number of the line that follows this text, whichever way its lines end.
pub fn line_after(text: &[u8]) -> usize {
    let ends_line = |&at: &usize| text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n');
    1 + (0..text.len()).filter(ends_line).count()
}

/// "line 12", or "byte 345" where lines mean nothing. It reads the file again, so it is for errors only.
pub fn place(file: &File, offset: u64) -> String {
    match (offset <= FURTHEST_COUNTED_LINE).then(|| file.head(offset as usize)) {
        Some(Ok(before)) if !is_binary(&before) => format!("line {}", line_after(&before)),
        _ => format!("byte {offset}"),
    }
}

/// `name`, or the first of "name 2", "name 3" and so on that `claim` accepts.
pub fn unique_name(name: &str, mut claim: impl FnMut(&str) -> bool) -> String {
    let mut candidates = std::iter::once(name.to_owned()).chain((2u64..).map(|number| format!("{name} {number}")));
    candidates.find(|candidate| claim(candidate)).unwrap_or_default()
}
