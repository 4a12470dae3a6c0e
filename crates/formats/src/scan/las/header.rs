//! The header of a LAS file and the variable-length records around its points.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;

use super::vlr::{
    self, COPC_INFO, EXTRA_BYTES, LASZIP, PROJECTION_KEYS, STALE_ON_SAVING, VlrContents, VlrKey, padded_text,
};
use crate::binary::{Available, ByteOrder, read_bytes, read_onto};
use crate::file::File;
use crate::io_error::read_error;
use crate::scan::records::number_at;
use crate::values::push;
use octant_data::error::{At, Result, refuse};
use octant_data::{Bounds, LasMetadata, LasRecord, Lattice};

/// The header's length up to version 1.2, in 1.3, and in 1.4.
pub const LENGTH_IN_1_2: usize = 227;
pub const LENGTH_IN_1_3: usize = 235;
pub const LENGTH_IN_1_4: usize = 375;
pub const COMPRESSED_BIT: u8 = 0x80;
pub const WKT_BIT: u16 = 0x10;
const INTERNAL_WAVEFORMS_BIT: u16 = 0x02;

#[derive(Clone)]
pub struct LasHeader {
    pub format: u8,
    pub is_compressed: bool,
    pub record_length: usize,
    pub count: u64,
    /// The bytes in which the points must lie.
    pub points: Range<u64>,
    pub lattice: Lattice,
    pub records: VlrContents,
    pub metadata: Arc<LasMetadata>,
    pub warnings: Vec<String>,
}

/// COPC's own record comes first, so its user ID and its record ID stand at fixed places.
pub fn is_copc(head: &[u8]) -> bool {
    has_signature(head) && head.get(377..382) == Some(b"copc\0") && head.get(393..395) == Some(&[1, 0])
}

/// The version byte distinguishes LAS from a table whose first column starts with "LASF".
pub fn has_signature(head: &[u8]) -> bool {
    head.starts_with(b"LASF") && head.get(24).is_none_or(|&major| major < b'\t')
}

impl LasHeader {
    pub fn read(file: &File) -> Result<Self> {
        let head = file.head(LENGTH_IN_1_4)?;
        if !head.starts_with(b"LASF") {
            refuse!("byte 0: a LAS file opens with \"LASF\" and this one does not; it is damaged or of another format");
        }
        Available::Plain(file.size()).check(LENGTH_IN_1_2 as u64).at("header")?;
        let major = head[24];
        let minor = head[25];
        if major != 1 || minor > 4 {
            refuse!("byte 24: LAS {major}.{minor} is not read; save it as 1.4 with las2las -set_version 1.4");
        }
        let length = u64::from(number_at::<u16>(&head, 94));
        let start = u64::from(number_at::<u32>(&head, 96));
        if length < LENGTH_IN_1_2 as u64 || start < length {
            refuse!("byte 94: a header of {length} bytes with points from byte {start} is not possible");
        }
        Available::Plain(file.size()).check(start).at("header")?;

        let mut records = VlrContents::new();
        let mut metadata = LasMetadata { header: head[..LENGTH_IN_1_2].to_vec(), ..LasMetadata::default() };
        let mut warnings = Vec::new();
        let stated = number_at::<u32>(&head, 100);
        let found = read_records(&file.window(length..start), stated, false, &mut records, &mut metadata)?;
        if found < stated {
            warnings.push(format!("only {found} of its {stated} variable-length records fit before the points"));
        }
        let encoding = number_at::<u16>(&head, 6);
        let mut count = u64::from(number_at::<u32>(&head, 107));
        let mut end = file.size();
        if minor >= 3 && length >= LENGTH_IN_1_3 as u64 && encoding & INTERNAL_WAVEFORMS_BIT != 0 {
            warnings.push("its waveform samples are left out".to_owned());
            end = Some(number_at(&head, 227)).filter(|waveforms| (start..end).contains(waveforms)).unwrap_or(end);
        }
        if minor == 4 && length >= LENGTH_IN_1_4 as u64 {
            count = Some(number_at(&head, 247)).filter(|&long| long > 0).unwrap_or(count);
            let first = number_at::<u64>(&head, 235);
            let stated = number_at::<u32>(&head, 243);
            if stated > 0 {
                let area = file.window(first..file.size());
                if first < start || read_records(&area, stated, true, &mut records, &mut metadata)? < stated {
                    refuse!("byte {first}: the extended records are not all there; the file is cut short or damaged");
                }
                end = end.min(first);
            }
        }
        metadata.frame = vlr::read_frame(&records, encoding & WKT_BIT != 0);
        metadata.extra_descriptors = records.remove(&EXTRA_BYTES).unwrap_or_default();
        Ok(Self {
            format: point_format(&head),
            is_compressed: head[104] & 0xc0 != 0,
            record_length: number_at::<u16>(&head, 105).into(),
            count,
            points: start..end,
            lattice: lattice(&head)?,
            records,
            metadata: Arc::new(metadata),
            warnings,
        })
    }

    /// `None` if there are no points, or the numbers are not those of a box.
    pub fn stated_bounds(&self) -> Option<Bounds> {
        let [max_x, min_x, max_y, min_y, max_z, min_z] = number_at::<[f64; 6]>(&self.metadata.header, 179);
        let min = DVec3::new(min_x, min_y, min_z);
        let max = DVec3::new(max_x, max_y, max_z);
        (self.count > 0 && (max - min).is_finite() && min.cmple(max).all()).then_some(Bounds { min, max })
    }
}

/// The point format, without the bits that mark compression.
pub fn point_format(header: &[u8]) -> u8 {
    header[104] & 0x3f
}

/// Reads and checks the scale and offset, so that every point has a finite position.
fn lattice(head: &[u8]) -> Result<Lattice> {
    let [scale, offset] = [131, 155].map(|start| DVec3::from_array(number_at(head, start)));
    if !(scale.abs() * 2f64.powi(31) + offset.abs()).is_finite() || scale.cmpeq(DVec3::ZERO).any() {
        refuse!("byte 131: the scale is 0, or it or the offset is not a usable number; the header is damaged");
    }
    Ok(Lattice { scale, offset })
}

/// Sorts the records into interpreted records and records that are kept for saving. Returns how many records were
/// complete.
fn read_records(
    area: &File,
    count: u32,
    is_extended: bool,
    records: &mut VlrContents,
    metadata: &mut LasMetadata,
) -> Result<u32> {
    let mut reader = area.reader_at(0);
    let head = &mut [0; 60][..if is_extended { 60 } else { 54 }];
    for done in 0..count {
        if reader.remaining() < head.len() as u64 {
            return Ok(done);
        }
        reader.read_exact(head).map_err(read_error)?;
        let length = if is_extended { number_at::<u64>(head, 20) } else { number_at::<u16>(head, 20).into() };
        if length > reader.remaining() {
            return Ok(done);
        }
        let user = padded_text(&head[2..18]);
        let number = number_at::<u16>(head, 18);
        let is_its = |&key: &VlrKey| key == (user.as_str(), number);
        if let Some(key) = [EXTRA_BYTES, LASZIP, COPC_INFO].into_iter().find(is_its) {
            records.insert(key, read_bytes(&mut reader, Available::Plain(length), length)?);
        } else if STALE_ON_SAVING.iter().any(is_its) {
            reader.position += length;
        } else {
            let mut bytes = head.to_vec();
            read_onto(&mut bytes, &mut reader, Available::Plain(length), ByteOrder::NATIVE, length)?;
            let kept = match PROJECTION_KEYS.into_iter().find(is_its) {
                Some(key) => {
                    records.insert(key, bytes[head.len()..].to_vec());
                    &mut metadata.projection_records
                }
                None => &mut metadata.records,
            };
            push(kept, LasRecord { is_extended, bytes })?;
        }
    }
    Ok(count)
}
