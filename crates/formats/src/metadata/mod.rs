//! Removes comments and metadata from a file for a link or a bundle. Programs write paths, user names, serial numbers
//! and GPS positions there, and Octant neither reads nor shows them. The copy gives the same dataset as the original.

mod aux_xml;
mod comments;
mod edits;
mod gltf;
mod pictures;
#[cfg(test)]
mod tests;
mod tiff_tags;

use encoding_rs::{UTF_16BE, UTF_16LE};

use self::edits::Edit;
use crate::excerpt::Excerpt;
use crate::{File, Options, detect, encoding, inflate};
use octant_data::error::Result;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// None if the file has nothing to remove, or is of a format that travels whole.
pub fn stripped(file: &File, options: &Options) -> Result<Option<Excerpt>> {
    let find_edits: fn(&File) -> Result<Vec<Edit>> = match detect::format_name(file)? {
        Some("OBJ") => comments::obj,
        Some("OFF") => comments::off,
        Some("PLY") => comments::ply,
        Some("STL") => comments::stl,
        Some("NRRD") => comments::nrrd,
        Some("legacy VTK") => comments::legacy_vtk,
        Some("ROS map") => comments::ros_map,
        Some("PNG" | "JPEG" | "PGM") => |file| Ok(pictures::edits(&file.bytes()?)),
        Some("GeoTIFF") => tiff_tags::edits,
        Some("glTF") => gltf::edits,
        _ if file.name.to_ascii_lowercase().ends_with(".aux.xml") => aux_xml::edits,
        _ => return Ok(None),
    };
    let unpacked = inflate::gunzip(file)?;
    // Text in any other encoding is edited as it stands, so that the receiver can still choose the encoding.
    let utf16 = encoding::chosen(options.encoding.as_deref())?.filter(|chosen| [UTF_16LE, UTF_16BE].contains(chosen));
    let content = detect::transcode_text(unpacked.clone(), utf16)?;
    let mut edits = find_edits(&content)?;
    if edits.is_empty() {
        return Ok(None);
    }
    // The mark overrides the option `encoding`.
    if content.head(BYTE_ORDER_MARK.len())? != unpacked.head(BYTE_ORDER_MARK.len())? {
        edits.insert(0, Edit::replacing(0..0, BYTE_ORDER_MARK));
    }
    let copy = edits::apply(&content, edits);
    let copy = if inflate::is_gzip(file)? { inflate::gzip(&copy)? } else { copy };
    Ok(Some(Excerpt { file: copy, contents: "without its comments and metadata".into() }))
}
