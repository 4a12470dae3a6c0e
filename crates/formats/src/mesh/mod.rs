//! Mesh formats: PLY, glTF, STL, OFF and OBJ. Some of them also hold points and lines.

mod assemble;
mod colour;
mod gltf;
mod images;
mod obj;
mod off;
mod ply;
mod rows;
mod stl;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod texture_tests;

pub use gltf::{as_integer, colour_images, unpack as unpack_gltf};
pub use images::mipmaps;
#[cfg(not(target_arch = "wasm32"))]
pub use obj::write_with_library as write_obj_with_library;
pub use obj::{material_statements, stand_in_model};
pub use ply::frame_in_comment;
pub use stl::unused_title as unused_stl_title;

use super::format::{Capabilities, Companion, Reader, Role, Writer, no_companions};
use super::{File, Folder};
use octant_data::Kind;

pub const READERS: &[Reader] = &[
    Reader {
        name: "PLY",
        extensions: &["ply"],
        recognises: ply::recognises,
        read: ply::read,
        companions: no_companions,
    },
    Reader {
        name: "glTF",
        extensions: &["gltf", "glb"],
        recognises: gltf::recognises,
        read: gltf::read,
        companions: gltf::companions,
    },
    Reader {
        name: "STL",
        extensions: &["stl"],
        recognises: stl::recognises,
        read: stl::read,
        companions: no_companions,
    },
    Reader {
        name: "OFF",
        extensions: &["off", "coff", "noff"],
        recognises: off::recognises,
        read: off::read,
        companions: no_companions,
    },
    Reader {
        name: "OBJ",
        extensions: &["obj"],
        recognises: obj::recognises,
        read: obj::read,
        companions: obj::companions,
    },
];

pub const WRITERS: &[Writer] = &[
    Writer {
        name: "PLY",
        extensions: &["ply"],
        kinds: &[Kind::Mesh, Kind::Points, Kind::Lines],
        holds: Capabilities::NO_TEXT,
        write: ply::write,
    },
    Writer {
        name: "OBJ",
        extensions: &["obj"],
        kinds: &[Kind::Mesh, Kind::Lines, Kind::Points],
        holds: Capabilities { material_library: true, ..Capabilities::BARE_GEOMETRY },
        write: obj::write,
    },
    Writer {
        name: "STL",
        extensions: &["stl"],
        kinds: &[Kind::Mesh],
        holds: Capabilities::BARE_GEOMETRY,
        write: stl::write,
    },
];

/// The images in `folder` that a model uses as textures. `companions` are the other files that the model names.
pub fn texture_companions(file: &File, companions: &[Companion], folder: &dyn Folder) -> Vec<Companion> {
    let mut named = gltf::image_files(file);
    let libraries = companions.iter().filter(|companion| companion.role == Role::Materials);
    named.extend(obj::image_files(file, libraries.map(|library| library.name.as_str()), folder));
    named.sort();
    named.dedup();
    let found = named.iter().filter_map(|(directory, name)| images::find(folder, directory, name).ok());
    let mut names: Vec<String> = found.map(|(name, _)| name).collect();
    names.sort();
    names.dedup();
    names.into_iter().map(|name| Companion { name, is_optional: true, role: Role::Texture }).collect()
}

/// Every path that an OBJ, MTL or glTF file names, used or not, relative to the file's folder.
pub fn named_files(file: &File) -> Vec<String> {
    let mut names = gltf::named_files(file);
    names.extend(obj::named_files(file).unwrap_or_default());
    let candidates: Vec<String> = names.iter().flat_map(|name| images::candidate_paths("", name)).collect();
    names.extend(candidates);
    names.sort();
    names.dedup();
    names
}
