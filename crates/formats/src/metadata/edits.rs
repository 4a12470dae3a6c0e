//! A view of a file in which some byte ranges are replaced. The rest is not copied, so the file may be of any size.

use std::cell::RefCell;
use std::io::{self, Read};
use std::ops::Range;
use std::rc::Rc;

use crate::file::{Content, File, FileReader};
use octant_data::error::Result;

pub struct Edit {
    pub range: Range<u64>,
    pub replacement: Vec<u8>,
}

impl Edit {
    pub fn replacing(range: Range<u64>, replacement: impl Into<Vec<u8>>) -> Self {
        Self { range, replacement: replacement.into() }
    }

    pub fn removing(range: Range<u64>) -> Self {
        Self::replacing(range, [])
    }
}

/// Edits that fill these ranges with zeros, and so keep every offset in the file. The ranges may be in any order.
pub fn zeroing(file: &File, mut ranges: Vec<Range<u64>>) -> Result<Vec<Edit>> {
    ranges.sort_by_key(|range| range.start);
    let mut edits = Vec::new();
    let mut end = 0;
    for range in ranges {
        let start = range.start.max(end);
        let mut bytes = file.window(start..range.end).bytes()?;
        end = start + bytes.len() as u64;
        if bytes.iter().any(|&byte| byte != 0) {
            bytes.fill(0);
            edits.push(Edit::replacing(start..end, bytes));
        }
    }
    Ok(edits)
}

/// The edits must be in order, lie within the file and not overlap.
pub fn apply(file: &File, edits: Vec<Edit>) -> File {
    let mut starts = Vec::new();
    let mut added = 0;
    let mut removed = 0;
    for Edit { range, replacement } in &edits {
        starts.push(range.start + added - removed);
        added += replacement.len() as u64;
        removed += range.end - range.start;
    }
    let size = file.size() + added - removed;
    let content = EditedContent { original: RefCell::new(file.reader_at(0)), edits, starts, size };
    File { name: file.name.clone(), content: Rc::new(content) }
}

struct EditedContent {
    original: RefCell<FileReader>,
    edits: Vec<Edit>,
    /// Where each edit's replacement starts in the view.
    starts: Vec<u64>,
    size: u64,
}

impl Content for EditedContent {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        let mut original = self.original.borrow_mut();
        while !buffer.is_empty() {
            let next = self.starts.partition_point(|&start| start <= offset);
            let mut replacement: &[u8] = &[];
            original.position = offset;
            if let Some(last) = next.checked_sub(1) {
                let edit = &self.edits[last];
                let into_edit = offset - self.starts[last];
                match into_edit.checked_sub(edit.replacement.len() as u64) {
                    Some(beyond) => original.position = edit.range.end + beyond,
                    None => replacement = &edit.replacement[into_edit as usize..],
                }
            }
            let length = if replacement.is_empty() {
                let until_next = self.starts.get(next).map_or(u64::MAX, |start| start - offset);
                let length = until_next.min(buffer.len() as u64) as usize;
                original.read_exact(&mut buffer[..length])?;
                length
            } else {
                replacement.read(buffer)?
            };
            buffer = &mut buffer[length..];
            offset += length as u64;
        }
        Ok(())
    }
}
