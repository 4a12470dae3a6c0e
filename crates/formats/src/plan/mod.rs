//! Plans: drawings (DXF, SVG), features (GeoJSON) and images (PNG, JPEG, PGM, ROS maps).

mod chart;
mod cubic_spline;
mod dxf;
mod dxf_binary;
mod dxf_drawing;
mod dxf_entity;
mod dxf_hatch;
mod dxf_mline;
mod dxf_plot;
#[cfg(test)]
mod dxf_tests;
mod dxf_text;
mod dxf_write;
pub mod excerpt;
mod figure;
mod geojson;
mod geojson_crs;
mod geojson_properties;
mod geojson_write;
mod image;
#[cfg(test)]
mod image_tests;
mod pen;
mod svg;
mod svg_clip;
mod svg_document;
mod svg_legend;
mod svg_mask;
mod svg_mask_content;
mod svg_shape;
mod svg_style;
#[cfg(test)]
mod svg_tests;
mod svg_text;
mod svg_write;
#[cfg(test)]
pub mod tests;

pub use chart::{Chart, LegendRow, Rgb, Trace};
pub use image::{is_scaled_by_pixel_size, used_map_keys};
pub use svg_write::write_chart;

use super::format::{Capabilities, Reader, Writer, no_companions};
use super::picture;
use octant_data::Kind;

const KINDS: &[Kind] = &[Kind::Plan, Kind::Lines, Kind::Points];

pub const READERS: &[Reader] = &[
    Reader {
        name: "DXF",
        extensions: &["dxf"],
        recognises: dxf::recognises,
        read: dxf::read,
        companions: no_companions,
    },
    Reader {
        name: "SVG",
        extensions: &["svg", "svgz"],
        recognises: svg::recognises,
        read: svg::read,
        companions: no_companions,
    },
    Reader {
        name: "GeoJSON",
        extensions: &["geojson", "geojsonl", "geojsons"],
        recognises: geojson::recognises,
        read: geojson::read,
        companions: no_companions,
    },
    Reader {
        name: "PNG",
        extensions: &["png"],
        recognises: |_, head| picture::is_png(head),
        read: image::read_picture,
        companions: image::picture_companions,
    },
    Reader {
        name: "JPEG",
        extensions: &["jpg", "jpeg"],
        recognises: |_, head| picture::is_jpeg(head),
        read: image::read_picture,
        companions: image::picture_companions,
    },
    Reader {
        name: "PGM",
        extensions: &["pgm", "ppm", "pnm"],
        recognises: |_, head| picture::is_netpbm(head),
        read: image::read_picture,
        companions: no_companions,
    },
    Reader {
        name: "ROS map",
        extensions: &["yaml", "yml"],
        recognises: image::recognises_map,
        read: image::read_map,
        companions: image::map_companions,
    },
];

pub const WRITERS: &[Writer] = &[
    Writer {
        name: "GeoJSON",
        extensions: &["geojson"],
        kinds: KINDS,
        holds: Capabilities { height_unit: geojson_crs::height_unit, ..Capabilities::USUAL },
        write: geojson_write::write,
    },
    Writer { name: "DXF", extensions: &["dxf"], kinds: KINDS, holds: Capabilities::ONE_UNIT, write: dxf_write::write },
    Writer { name: "SVG", extensions: &["svg"], kinds: KINDS, holds: Capabilities::USUAL, write: svg_write::write },
];
