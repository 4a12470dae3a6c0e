//! The header of a LAS file and the variable-length records around its points.

use std::collections::HashMap;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;

use crate::data::{Crs, GeoKeys, LasMetadata, LasRecord, Lattice};
use crate::error::{At, Result, refuse};
use crate::io::binary::{ByteOrder, Room, read_bytes, read_onto};
use crate::io::file::{File, read_error};
use crate::io::scan::records::number_at;
use crate::io::text;
use crate::io::values::push;

/// The header's length up to version 1.2, and in 1.4.
pub const SHORTEST: usize = 227;
pub const LONGEST: usize = 375;
pub const COMPRESSED_BIT: u8 = 0x80;
pub const WKT_BIT: u16 = 0x10;
const INTERNAL_WAVEFORMS_BIT: u16 = 0x02;

/// A variable-length record's user and number.
pub type Key = (&'static str, u16);
pub const GEO_DIRECTORY: Key = ("LASF_Projection", 34735);
pub const GEO_DOUBLES: Key = ("LASF_Projection", 34736);
pub const GEO_ASCII: Key = ("LASF_Projection", 34737);
pub const WKT: Key = ("LASF_Projection", 2112);
const LIBLAS_WKT: Key = ("liblas", 2112);
pub const EXTRA_BYTES: Key = ("LASF_Spec", 4);
pub const LASZIP: Key = ("laszip encoded", 22204);
const KEYS: [Key; 7] = [GEO_DIRECTORY, GEO_DOUBLES, GEO_ASCII, WKT, LIBLAS_WKT, EXTRA_BYTES, LASZIP];
/// Spatial indexes and waveform samples, which go by places in the file, and records marked as superseded.
const STALE_ON_SAVING: [Key; 5] =
    [("copc", 1), ("copc", 1000), ("LAStools", 30), ("LASF_Spec", 65535), ("LASF_Spec", 7)];

type Records = HashMap<Key, Vec<u8>>;

#[derive(Clone)]
pub struct Header {
    pub format: u8,
    pub is_compressed: bool,
    pub record_length: usize,
    pub count: u64,
    /// The bytes in which the points must lie.
    pub points: Range<u64>,
    pub lattice: Lattice,
    pub crs: Option<Crs>,
    pub records: Records,
    pub metadata: Arc<LasMetadata>,
    pub warnings: Vec<String>,
}

/// The version tells it from a table whose first column starts with these letters.
pub fn has_signature(head: &[u8]) -> bool {
    head.starts_with(b"LASF") && head.get(24).is_none_or(|&major| major < b'\t')
}

impl Header {
    pub fn read(file: &File) -> Result<Self> {
        let head = file.head(LONGEST)?;
        if !head.starts_with(b"LASF") {
            refuse!("byte 0: a LAS file opens with \"LASF\" and this one does not; it is damaged or of another format");
        }
        Room::Plain(file.size()).check(SHORTEST as u64).at("header")?;
        let (major, minor) = (head[24], head[25]);
        if major != 1 || minor > 4 {
            refuse!("byte 24: LAS {major}.{minor} is not read; save it as 1.4 with las2las -set_version 1.4");
        }
        let (length, start) = (u64::from(number_at::<u16>(&head, 94)), u64::from(number_at::<u32>(&head, 96)));
        if length < SHORTEST as u64 || start < length {
            refuse!("byte 94: a header of {length} bytes with points from byte {start} is not possible");
        }
        Room::Plain(file.size()).check(start).at("header")?;

        let (mut records, mut others, mut warnings) = (Records::new(), Vec::new(), Vec::new());
        let stated = number_at::<u32>(&head, 100);
        let found = read_records(&file.window(length..start), stated, false, &mut records, &mut others)?;
        if found < stated {
            warnings.push(format!("only {found} of its {stated} variable-length records fit before the points"));
        }
        let encoding = number_at::<u16>(&head, 6);
        let (mut count, mut end) = (u64::from(number_at::<u32>(&head, 107)), file.size());
        if minor >= 3 && length >= 235 && encoding & INTERNAL_WAVEFORMS_BIT != 0 {
            warnings.push("its waveform samples are left out".to_owned());
            end = Some(number_at(&head, 227)).filter(|waveforms| (start..end).contains(waveforms)).unwrap_or(end);
        }
        if minor == 4 && length >= LONGEST as u64 {
            count = Some(number_at(&head, 247)).filter(|&long| long > 0).unwrap_or(count);
            let (first, stated) = (number_at::<u64>(&head, 235), number_at::<u32>(&head, 243));
            if stated > 0 {
                let area = file.window(first..file.size());
                if first < start || read_records(&area, stated, true, &mut records, &mut others)? < stated {
                    refuse!("byte {first}: the extended records are not all there; the file is cut short or damaged");
                }
                end = end.min(first);
            }
        }
        Ok(Self {
            format: head[104] & 0x3f,
            is_compressed: head[104] & 0xc0 != 0,
            record_length: number_at::<u16>(&head, 105).into(),
            count,
            points: start..end,
            lattice: lattice(&head)?,
            crs: crs(&records, encoding & WKT_BIT != 0),
            records,
            metadata: Arc::new(LasMetadata { header: head[..SHORTEST].to_vec(), records: others }),
            warnings,
        })
    }
}

/// With the scale and offset checked, every point has a finite position.
fn lattice(head: &[u8]) -> Result<Lattice> {
    let [scale, offset] = [131, 155].map(|start| DVec3::from_array(number_at(head, start)));
    if !(scale.abs() * 2f64.powi(31) + offset.abs()).is_finite() || scale.cmpeq(DVec3::ZERO).any() {
        refuse!("byte 131: the scale is 0, or it or the offset is not a usable number; the header is damaged");
    }
    Ok(Lattice { scale, offset })
}

/// Sorts them into those that mean something here and the others, and says how many were whole.
fn read_records(
    area: &File,
    count: u32,
    is_extended: bool,
    records: &mut Records,
    others: &mut Vec<LasRecord>,
) -> Result<u32> {
    let (mut reader, head) = (area.reader_at(0), &mut [0; 60][..if is_extended { 60 } else { 54 }]);
    for done in 0..count {
        if reader.remaining() < head.len() as u64 {
            return Ok(done);
        }
        reader.read_exact(head).map_err(read_error)?;
        let length = if is_extended { number_at::<u64>(head, 20) } else { number_at::<u16>(head, 20).into() };
        if length > reader.remaining() {
            return Ok(done);
        }
        let (user, number) = (padded_text(&head[2..18]), number_at::<u16>(head, 18));
        let is_its = |&key: &Key| key == (user.as_str(), number);
        if let Some(key) = KEYS.into_iter().find(is_its) {
            records.insert(key, read_bytes(&mut reader, Room::Plain(length), length)?);
        } else if STALE_ON_SAVING.iter().any(is_its) {
            reader.position += length;
        } else {
            let mut bytes = head.to_vec();
            read_onto(&mut bytes, &mut reader, Room::Plain(length), ByteOrder::NATIVE, length)?;
            push(others, LasRecord { is_extended, bytes })?;
        }
    }
    Ok(count)
}

pub fn padded_text(bytes: &[u8]) -> String {
    text::decode(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
}

fn crs(records: &Records, prefers_wkt: bool) -> Option<Crs> {
    let bytes = |key| records.get(&key).map_or(&[][..], Vec::as_slice);
    let wkt = [WKT, LIBLAS_WKT].into_iter().map(|key| padded_text(bytes(key))).find(|wkt| wkt.contains(['[', '(']));
    let keys = GeoKeys {
        directory: bytes(GEO_DIRECTORY).as_chunks().0.iter().copied().map(u16::from_le_bytes).collect(),
        doubles: bytes(GEO_DOUBLES).as_chunks().0.iter().copied().map(f64::from_le_bytes).collect(),
        ascii: text::decode(bytes(GEO_ASCII)).trim_end_matches('\0').to_owned(),
    };
    let from_keys = keys.name_a_system().then(|| Crs::from_geo_keys(keys));
    match (wkt.as_deref().map(Crs::from_wkt), from_keys) {
        (Some(from_wkt), Some(from_keys)) if !prefers_wkt => {
            Some(Crs { epsg: from_keys.epsg.or(from_wkt.epsg), wkt, ..from_keys })
        }
        (from_wkt, from_keys) => from_wkt.or(from_keys),
    }
}
