//! Finds the comments and titles of formats that are text, or that have a header of text.
//!
//! Every line keeps its number, so that an error in the copy names the right line of the original.

use std::io::BufRead;

use super::edits::{self, Edit};
use crate::io_error::read_error;
use crate::{File, mesh, plan, text};
use octant_data::error::Result;

const HEAD_BYTES: usize = 1024;

/// Cuts each line to the length that `kept_length` gives for it, until that returns None.
fn cut_lines(file: &File, mut kept_length: impl FnMut(&[u8]) -> Option<usize>) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    let mut reader = file.reader_at(0);
    let mut line = Vec::new();
    let mut follows_return = false;
    loop {
        let block = reader.fill_buf().map_err(read_error)?;
        let length = memchr::memchr2(b'\n', b'\r', block).unwrap_or(block.len());
        let ending = block.get(length).copied();
        line.extend_from_slice(&block[..length]);
        reader.consume(length);
        if ending.is_none() && length > 0 {
            continue;
        }
        let is_within_crlf = follows_return && line.is_empty() && ending == Some(b'\n');
        if !is_within_crlf {
            let Some(kept) = kept_length(&line) else { return Ok(edits) };
            if kept < line.len() {
                edits.push(Edit::removing(reader.position - (line.len() - kept) as u64..reader.position));
            }
        }
        if ending.is_none() {
            return Ok(edits);
        }
        follows_return = ending == Some(b'\r');
        reader.consume(1);
        line.clear();
    }
}

/// The line up to the end of its first word.
fn through_keyword(line: &[u8]) -> &[u8] {
    let rest = line.trim_ascii_start().iter().skip_while(|byte| !byte.is_ascii_whitespace()).count();
    &line[..line.len() - rest]
}

fn starts_with_keyword(line: &[u8], keywords: &[&str]) -> bool {
    let word = line.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
    keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword.as_bytes()))
}

fn is_comment(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"#")
}

/// The length of a row of numbers without its comment. A backslash may join the next row to this one.
fn without_comment(row: &[u8]) -> usize {
    match is_comment(row) {
        true => 0,
        false if !row.contains(&b'#') || row.trim_ascii_end().ends_with(b"\\") => row.len(),
        false => text::before_comment(row).len(),
    }
}

pub fn obj(file: &File) -> Result<Vec<Edit>> {
    if text::is_binary(&file.head(HEAD_BYTES)?) {
        return Ok(Vec::new());
    }
    cut_lines(file, |line| {
        Some(match line.contains(&b'#') && starts_with_keyword(line, &["o", "g", "usemtl", "mtllib"]) {
            true => text::before_spaced_comment(line).len(),
            false => without_comment(line),
        })
    })
}

pub fn off(file: &File) -> Result<Vec<Edit>> {
    cut_lines(file, |line| Some(without_comment(line)))
}

pub fn ply(file: &File) -> Result<Vec<Edit>> {
    let mut is_text = false;
    let mut is_in_body = false;
    cut_lines(file, |line| {
        if is_in_body {
            return Some(without_comment(line));
        }
        if starts_with_keyword(line, &["end_header"]) {
            is_in_body = true;
            return is_text.then_some(line.len());
        }
        let text = String::from_utf8_lossy(line);
        is_text |= starts_with_keyword(line, &["format"]) && text.to_ascii_lowercase().contains("ascii");
        let is_remark = starts_with_keyword(line, &["comment", "obj_info"]) || is_comment(line);
        Some(match is_remark && mesh::frame_in_comment(text.trim()).is_none() {
            true if is_comment(line) => line.len() - line.trim_ascii_start().len() + 1,
            true => through_keyword(line).len(),
            false => line.len(),
        })
    })
}

/// Exporters write the model's path as the name of a solid, or as the title of a binary file.
pub fn stl(file: &File) -> Result<Vec<Edit>> {
    match mesh::unused_stl_title(file)? {
        Some(ranges) => edits::zeroing(file, ranges),
        None => cut_lines(file, |line| {
            let is_named = starts_with_keyword(line, &["solid", "endsolid"]);
            Some(if is_named { through_keyword(line).len() } else { without_comment(line) })
        }),
    }
}

/// Converters of medical images copy the patient's record into `key:=value` lines.
pub fn nrrd(file: &File) -> Result<Vec<Edit>> {
    let mut edits = cut_lines(file, |line| {
        let value = line.iter().position(|&byte| byte == b':').map_or(&[][..], |colon| &line[colon + 1..]);
        match line.trim_ascii() {
            // A blank line ends the header.
            [] => None,
            b"#" => Some(line.len()),
            _ if is_comment(line) || value.starts_with(b"=") => Some(0),
            // The names of files follow.
            _ if starts_with_keyword(value, &["LIST"]) => None,
            _ => Some(line.len()),
        }
    })?;
    // An emptied line would end the header too.
    edits.iter_mut().for_each(|edit| edit.replacement.push(b'#'));
    Ok(edits)
}

/// The title is the second line.
pub fn legacy_vtk(file: &File) -> Result<Vec<Edit>> {
    let mut number = 0;
    cut_lines(file, |line| {
        number += usize::from(number > 0 || !line.trim_ascii().is_empty());
        match number {
            0 | 1 => Some(line.len()),
            2 => Some(0),
            _ => None,
        }
    })
}

pub fn ros_map(file: &File) -> Result<Vec<Edit>> {
    let bytes = file.bytes()?;
    let copy = plan::used_map_keys(&bytes).filter(|copy| copy.trim_ascii_end() != bytes.trim_ascii_end());
    Ok(Vec::from_iter(copy.map(|copy| Edit::replacing(0..file.size(), copy))))
}
