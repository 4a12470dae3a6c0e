//! NumPy's formats: NPY is one array, NPZ a zip of them.

mod aliases;
mod arrays;
mod conventions;
mod fields;
mod geometry;
mod npy;
mod read;
mod records;
#[cfg(test)]
pub mod tests;
mod write;

#[cfg(not(target_arch = "wasm32"))]
pub use write::write_pieces;

use super::archive::{self, Archive};
use super::file::{File, extension};
use super::format::{Capabilities, Reader, Writer, no_companions};
use octant_data::Kind;

pub const READERS: &[Reader] = &[
    Reader {
        name: "NPY",
        extensions: &["npy"],
        recognises: |_, head| npy::recognises(head),
        read: read::read_npy,
        companions: no_companions,
    },
    Reader { name: "NPZ", extensions: &["npz"], recognises: is_npz, read: read::read_npz, companions: no_companions },
];

pub const WRITERS: &[Writer] = &[Writer {
    name: "NPZ",
    extensions: &["npz"],
    kinds: &Kind::ALL,
    holds: Capabilities { extras: true, ..Capabilities::USUAL },
    write: write::write_npz,
}];

/// A file that is named `.zip` is treated as a folder, even if it holds only arrays.
fn is_npz(file: &File, head: &[u8]) -> bool {
    let holds_arrays = |archive: Archive| {
        let arrays = archive.entries.iter().filter(|entry| entry.name.ends_with(".npy")).count();
        arrays > 0 && (arrays == archive.entries.len() || extension(&file.name) == "npz")
    };
    archive::recognises(head) && extension(&file.name) != "zip" && Archive::list(file).is_ok_and(holds_arrays)
}
