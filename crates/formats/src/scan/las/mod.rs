//! Reads and writes the ASPRS formats LAS 1.0 to 1.4, and LAZ, which is LAS with compressed records.
//!
//! The `laz` crate does the compression. The `las` crate does not interpret the descriptions of extra bytes, and its
//! header would cover little of the rest: fields as columns, and saving each record as it was read.

mod column;
mod common_layout;
mod compression;
mod extra_bytes;
mod header;
mod hierarchy;
mod las_file;
mod lattice;
mod layout;
mod no_data;
mod octrees;
mod pieces;
mod projection;
mod refinement;
mod region;
mod segments;
mod selection;
#[cfg(test)]
mod selection_tests;
mod standard;
mod tally;
#[cfg(test)]
mod tests;
pub mod tile_list;
mod tile_set;
mod vlr;
mod write;
mod write_copc;
#[cfg(test)]
mod write_copc_tests;
mod write_file;
mod write_header;
mod write_octree;
#[cfg(not(target_arch = "wasm32"))]
pub mod write_pieces;
mod write_plan;

use self::header::LasHeader;
pub use self::header::{has_signature as is_las, is_copc};
pub use self::octrees::NodeId;
pub use self::pieces::Pieces;
pub use self::refinement::{NodeCache, NodeChoice};
pub use self::region::Region;
pub use self::selection::{LevelOfDetail, ScanRequest, ScanSelection};
pub use self::write::{COPC_WRITER, LAS_WRITER, LAZ_WRITER};
use crate::file::File;
use crate::format::{Companion, ReadContext, Reader};
use crate::sidecar;
use octant_data::Dataset;
use octant_data::error::Result;

pub const READER: Reader = Reader {
    name: "LAS",
    extensions: &["las", "laz"],
    recognises: |_, head| header::has_signature(head),
    read,
    companions,
};

pub const TILES_READER: Reader = Reader {
    name: "LAS tiles",
    extensions: &[],
    recognises: |_, head| tile_list::has_signature(head),
    read,
    companions: tile_list::companions,
};

/// A `.prj`, for a file that names no coordinate reference system.
fn companions(file: &File) -> Result<Vec<Companion>> {
    let has_no_crs = LasHeader::read(file).is_ok_and(|header| header.metadata.frame.georeference().is_none());
    Ok(Vec::from_iter(has_no_crs.then(|| sidecar::prj(file))))
}

fn read(input: &mut ReadContext) -> Result<Dataset> {
    let selection = ScanSelection::new(input.file, input.folder, input.options, &ScanRequest::default())?;
    input.warnings.extend(selection.warnings);
    selection.pieces.whole().map(Dataset::Points)
}
