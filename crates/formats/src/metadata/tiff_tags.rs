//! Blanks the tags of a TIFF that describe its making: author, computer, camera, history, and EXIF, GPS and XMP data.
//!
//! The `tiff` crate does not tell where a tag's value lies in the file, so the directories are walked here.

use std::ops::Range;

use super::edits::{self, Edit};
use crate::File;
use crate::binary::{ByteOrder, read_unsigned};
use crate::file::FileReader;
use octant_data::error::Result;

/// DocumentName, ImageDescription, Make, Model, PageName, Software, DateTime, Artist, HostComputer, XMP, Copyright, IPTC,
/// Photoshop's resources and layers, and the five texts of Windows Explorer.
const DESCRIPTIVE_TAGS: [u64; 19] =
    [269, 270, 271, 272, 285, 305, 306, 315, 316, 700, 33432, 33723, 34377, 37724, 40091, 40092, 40093, 40094, 40095];
/// These tags point to the EXIF and the GPS directories.
const POINTER_TAGS: [u64; 2] = [34665, 34853];
/// The size of one value, by the number of its type.
const TYPE_BYTES: [u64; 19] = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8];
/// The limit ends a circular chain of directories.
const MAX_ENTRIES: usize = 1 << 16;

pub fn edits(file: &File) -> Result<Vec<Edit>> {
    let head = file.head(4)?;
    let mut walk = DirectoryWalk {
        reader: file.reader_at(0),
        order: if head.starts_with(b"MM") { ByteOrder::Big } else { ByteOrder::Little },
        offset_bytes: if head.contains(&b'+') { 8 } else { 4 },
        remaining_entries: MAX_ENTRIES,
        values: Vec::new(),
    };
    // A damaged file is edited as far as it can be parsed.
    if let Err(error) = walk.images()
        && !error.is_bad_input()
    {
        return Err(error);
    }
    edits::zeroing(file, walk.values)
}

struct DirectoryWalk {
    reader: FileReader,
    order: ByteOrder,
    /// 4, or 8 in a BigTIFF.
    offset_bytes: usize,
    remaining_entries: usize,
    /// Where the values to blank lie.
    values: Vec<Range<u64>>,
}

impl DirectoryWalk {
    fn number(&mut self, size: usize) -> Result<u64> {
        read_unsigned(&mut self.reader, size, self.order)
    }

    fn images(&mut self) -> Result<()> {
        self.reader.position = self.offset_bytes as u64;
        loop {
            let start = self.number(self.offset_bytes)?;
            if start == 0 || !self.directory(start, false)? {
                return Ok(());
            }
        }
    }

    /// Leaves the reader at the offset of the next directory. Returns false if the walk must end.
    fn directory(&mut self, start: u64, is_all_descriptive: bool) -> Result<bool> {
        self.reader.position = start;
        let entries = self.number(if self.offset_bytes == 8 { 8 } else { 2 })?;
        for _ in 0..entries {
            let Some(remaining) = self.remaining_entries.checked_sub(1) else { return Ok(false) };
            self.remaining_entries = remaining;
            let tag = self.number(2)?;
            let type_bytes = TYPE_BYTES.get(self.number(2)? as usize).copied().unwrap_or(0);
            let length = self.number(self.offset_bytes)?.saturating_mul(type_bytes);
            let field = self.reader.position;
            let offset = self.number(self.offset_bytes)?;
            let next_entry = self.reader.position;
            if is_all_descriptive || DESCRIPTIVE_TAGS.contains(&tag) {
                let start = if length <= self.offset_bytes as u64 { field } else { offset };
                self.values.push(start..start.saturating_add(length));
            } else if POINTER_TAGS.contains(&tag) {
                self.reader.position = field;
                let start = self.number(self.offset_bytes.min(type_bytes as usize))?;
                self.directory(start, true)?;
                self.reader.position = next_entry;
            }
        }
        Ok(entries > 0)
    }
}
