//! Finds what a PNG, JPEG, PGM or PPM file holds beside its pixels: EXIF and XMP data, texts, colour profiles,
//! thumbnails, and anything after the end of the image, where phones put further photographs and videos.

use super::edits::{self, Edit};
use crate::File;
use crate::picture::{exif_orientation, is_jpeg, is_netpbm, is_png};
use octant_data::error::Result;

/// The chunks that decide a PNG's pixels, their colours and their size.
const PNG_CHUNKS: [&[u8]; 8] = [b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"sRGB", b"gAMA", b"cHRM", b"pHYs"];
const PNG_SIGNATURE_BYTES: usize = 8;
/// The length, the type and the checksum of a chunk.
const PNG_CHUNK_OVERHEAD: usize = 12;

// The markers of JPEG's segments.
const END_OF_IMAGE: u8 = 0xd9;
const FIRST_APPLICATION: u8 = 0xe0;
const EXIF: u8 = 0xe1;
const ADOBE: u8 = 0xee;
const LAST_APPLICATION: u8 = 0xef;
const COMMENT: u8 = 0xfe;
/// A JFIF segment with no thumbnail, and an Adobe segment, which says how colours are coded, are no longer than this.
const PLAIN_SEGMENT_BYTES: usize = 18;

/// None if the picture has nothing to remove.
pub fn stripped(picture: &File) -> Result<Option<Vec<u8>>> {
    let edits = edits(&picture.bytes()?);
    (!edits.is_empty()).then(|| edits::apply(picture, edits).bytes()).transpose()
}

/// A damaged picture is edited as far as it can be parsed.
pub fn edits(bytes: &[u8]) -> Vec<Edit> {
    match bytes {
        _ if is_png(bytes) => png(bytes),
        _ if is_jpeg(bytes) => jpeg(bytes),
        _ if is_netpbm(bytes) => netpbm(bytes),
        _ => Vec::new(),
    }
}

fn removing(start: usize, end: usize) -> Option<Edit> {
    (start < end).then(|| Edit::removing(start as u64..end as u64))
}

fn png(bytes: &[u8]) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut start = PNG_SIGNATURE_BYTES;
    while let Some(([length, kind], _)) = bytes.get(start..).and_then(|rest| rest.as_chunks().0.split_first_chunk()) {
        let size = (u32::from_be_bytes(*length) as usize).saturating_add(PNG_CHUNK_OVERHEAD);
        let end = start.saturating_add(size).min(bytes.len());
        if kind == b"IEND" {
            edits.extend(removing(end, bytes.len()));
            break;
        } else if !PNG_CHUNKS.contains(&&kind[..]) {
            edits.extend(removing(start, end));
        }
        start = end;
    }
    edits
}

fn jpeg(bytes: &[u8]) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut start = 2;
    // Within the coded pixels, 0xff is followed only by a zero or by a restart marker.
    while let Some(skipped) = memchr::memchr(0xff, &bytes[start..]) {
        start += skipped;
        match bytes[start + 1..] {
            [END_OF_IMAGE, ..] => {
                edits.extend(removing(start + 2, bytes.len()));
                break;
            }
            [marker @ (0xc0..=0xcf | 0xda..=0xfe), high, low, ..] => {
                let end = bytes.len().min(start + 2 + usize::from(u16::from_be_bytes([high, low])));
                let segment = &bytes[start..end];
                let replacement = replacement_of(marker, segment).filter(|replacement| replacement != segment);
                edits.extend(replacement.map(|replacement| Edit::replacing(start as u64..end as u64, replacement)));
                start = end;
            }
            _ => start += 1,
        }
    }
    edits
}

/// None for a segment that stays as it is.
fn replacement_of(marker: u8, segment: &[u8]) -> Option<Vec<u8>> {
    match marker {
        FIRST_APPLICATION | ADOBE if segment.len() <= PLAIN_SEGMENT_BYTES => None,
        EXIF => {
            let exif = segment.get(4..).and_then(|body| body.strip_prefix(b"Exif\0\0"));
            let orientation = exif.and_then(exif_orientation).filter(|orientation| (2..=8).contains(orientation));
            Some(orientation.map_or(Vec::new(), orientation_segment))
        }
        FIRST_APPLICATION..=LAST_APPLICATION | COMMENT => Some(Vec::new()),
        _ => None,
    }
}

/// An EXIF segment whose one directory has one entry.
fn orientation_segment(orientation: u16) -> Vec<u8> {
    let header = b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01";
    let entry = b"\x01\x12\0\x03\0\0\0\x01";
    [&header[..], entry, &orientation.to_be_bytes(), &[0; 6]].concat()
}

/// Comments may stand before the width, the height and the level of white.
fn netpbm(bytes: &[u8]) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut start = 2;
    let mut numbers = 0;
    while numbers < 3 && start < bytes.len() {
        let run = |continues: fn(&u8) -> bool| bytes[start..].iter().take_while(|byte| continues(byte)).count();
        start += match bytes[start] {
            b'#' => {
                let length = run(|byte| !matches!(byte, b'\r' | b'\n'));
                edits.extend(removing(start, start + length));
                length
            }
            b'0'..=b'9' => {
                numbers += 1;
                run(u8::is_ascii_digit)
            }
            _ => 1,
        };
    }
    edits
}
