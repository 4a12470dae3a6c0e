//! Finds the elements of an `.aux.xml` file that are not read. ArcGIS keeps a raster's history there, with its paths.

use quick_xml::events::Event;

use super::edits::Edit;
use crate::File;
use octant_data::error::{Error, Result};

/// The elements that `terrain::AuxXml` reads or passes through, in lower case.
#[rustfmt::skip]
const USED_ELEMENTS: [&str; 15] = [
    "pamdataset", "srs", "geotransform", "metadata", "geodataxform", "spatialreference", "wkt", "pamrasterband", "scale",
    "offset", "nodatavalue", "description", "unittype", "units", "colorinterp",
];

pub fn edits(file: &File) -> Result<Vec<Edit>> {
    let damaged = |error| Error::input(format!("it is damaged ({error})"));
    let bytes = file.bytes()?;
    let mut reader = quick_xml::Reader::from_reader(&bytes[..]);
    let mut edits = Vec::new();
    let is_used = |name: &[u8]| USED_ELEMENTS.iter().any(|used| name.eq_ignore_ascii_case(used.as_bytes()));
    loop {
        let start = reader.buffer_position();
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) if !is_used(tag.local_name().as_ref()) => {
                reader.read_to_end(tag.name()).map_err(damaged)?;
            }
            Event::Empty(tag) if !is_used(tag.local_name().as_ref()) => {}
            Event::Comment(_) => {}
            Event::Eof => return Ok(edits),
            _ => continue,
        }
        edits.push(Edit::removing(start..reader.buffer_position()));
    }
}
