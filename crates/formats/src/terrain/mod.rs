//! Rasters of heights: GeoTIFF, ESRI's text grid and SRTM tiles.

mod asc;
mod band;
mod gdal_metadata;
mod geotiff;
mod hgt;
pub mod raster;
#[cfg(test)]
mod tests;
mod tiff_coding;
mod tiff_directory;
mod tiff_mask;
mod tiff_picture;
mod tiff_pixels;
mod write;

pub use gdal_metadata::AuxXml;
pub use tiff_directory::recognises as is_tiff;

use super::format::{Capabilities, Reader, Writer, no_companions};
use octant_data::Kind;

pub const READERS: &[Reader] = &[
    Reader {
        name: "GeoTIFF",
        extensions: &["tif", "tiff", "gtif", "btf"],
        recognises: |_, head| tiff_directory::recognises(head),
        read: geotiff::read,
        companions: geotiff::companions,
    },
    Reader {
        name: "ESRI ASCII grid",
        extensions: &["asc"],
        recognises: |_, head| asc::recognises(head),
        read: asc::read,
        companions: asc::companions,
    },
    Reader {
        name: "SRTM HGT",
        extensions: &["hgt"],
        recognises: |file, _| hgt::recognises(file),
        read: hgt::read,
        companions: no_companions,
    },
];

pub const WRITERS: &[Writer] = &[Writer {
    name: "GeoTIFF",
    extensions: &["tif", "tiff"],
    kinds: &[Kind::Terrain],
    holds: Capabilities::USUAL,
    write: write::geotiff,
}];
