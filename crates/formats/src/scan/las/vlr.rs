//! Variable-length records (VLRs): their keys, and the coordinate reference system that they state.

use std::collections::HashMap;

use crate::encoding;
use octant_data::{Crs, Frame, GeoKeys, LasRecord};

/// The user ID and the record ID of a variable-length record.
pub type VlrKey = (&'static str, u16);

pub const EXTRA_BYTES: VlrKey = ("LASF_Spec", 4);
pub const COPC_INFO: VlrKey = ("copc", 1);
pub const LASZIP: VlrKey = ("laszip encoded", 22204);
/// Records that are dropped on saving: spatial indexes and waveform samples, which refer to offsets in the file, and
/// records marked as superseded.
pub const STALE_ON_SAVING: [VlrKey; 5] =
    [COPC_INFO, ("copc", 1000), ("LAStools", 30), ("LASF_Spec", 65535), ("LASF_Spec", 7)];

/// The contents of the records that are interpreted.
pub type VlrContents = HashMap<VlrKey, Vec<u8>>;

pub const GEO_DIRECTORY: VlrKey = ("LASF_Projection", 34735);
pub const GEO_DOUBLES: VlrKey = ("LASF_Projection", 34736);
pub const GEO_ASCII: VlrKey = ("LASF_Projection", 34737);
pub const WKT: VlrKey = ("LASF_Projection", 2112);
const LIBLAS_WKT: VlrKey = ("liblas", 2112);
pub const PROJECTION_KEYS: [VlrKey; 5] = [GEO_DIRECTORY, GEO_DOUBLES, GEO_ASCII, WKT, LIBLAS_WKT];

pub fn read_frame(records: &VlrContents, prefers_wkt: bool) -> Frame {
    let bytes = |key| records.get(&key).map_or(&[][..], Vec::as_slice);
    let wkt = [WKT, LIBLAS_WKT].into_iter().map(|key| padded_text(bytes(key))).find(|wkt| wkt.contains(['[', '(']));
    let keys = GeoKeys {
        directory: bytes(GEO_DIRECTORY).as_chunks().0.iter().copied().map(u16::from_le_bytes).collect(),
        doubles: bytes(GEO_DOUBLES).as_chunks().0.iter().copied().map(f64::from_le_bytes).collect(),
        ascii: encoding::decode(bytes(GEO_ASCII)).trim_end_matches('\0').to_owned(),
    };
    let from_keys = keys.name_a_system().then(|| Crs::from_geo_keys(keys));
    Frame::of_crs(match (wkt.as_deref().map(Crs::from_wkt), from_keys) {
        (Some(from_wkt), Some(from_keys)) if !prefers_wkt => {
            Some(Crs { epsg: from_keys.epsg.or(from_wkt.epsg), wkt, ..from_keys })
        }
        (from_wkt, from_keys) => from_wkt.or(from_keys),
    })
}

pub fn padded_text(bytes: &[u8]) -> String {
    encoding::decode(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
}

/// Builds a variable-length record, which stands before the points. Its content has at most 65,535 bytes.
pub fn variable_length_record((user, number): VlrKey, content: &[u8]) -> LasRecord {
    let mut bytes = vec![0; 54];
    bytes[2..2 + user.len()].copy_from_slice(user.as_bytes());
    bytes[18..22].copy_from_slice(bytemuck::bytes_of(&[number, content.len() as u16]));
    bytes.extend_from_slice(content);
    LasRecord { is_extended: false, bytes }
}
