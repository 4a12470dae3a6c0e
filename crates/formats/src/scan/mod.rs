//! Point cloud formats of scanners and their software: LAS, LAZ, E57, PCD, PTX and XYZ.

pub mod columns;
mod e57;
mod las;
mod lines;
mod merge;
mod pcd;
mod ptx;
mod records;
#[cfg(test)]
mod tests;
mod xyz;

pub use las::Pieces;
#[cfg(not(target_arch = "wasm32"))]
pub use las::write_pieces;

use super::format::{Reader, Writer};

pub use las::{
    LevelOfDetail, NodeCache, NodeChoice, NodeId, Region, ScanRequest, ScanSelection, is_copc, is_las, tile_list,
};

pub const READERS: &[Reader] = &[las::READER, las::TILES_READER, e57::READER, pcd::READER, ptx::READER, xyz::READER];
pub const WRITERS: &[Writer] = &[las::LAS_WRITER, las::LAZ_WRITER, las::COPC_WRITER, xyz::WRITER];
