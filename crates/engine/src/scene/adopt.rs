//! Takes files into a scene: a small file inline, and a larger one by its hash.

use std::sync::Arc;

use super::files::{FileRef, FilesByHash, Place, Workbook};
use super::link;
use octant_data::error::Result;
use octant_formats::sharing::{self, Shareable};
use octant_formats::{Companion, File, Options, tile_list};

/// A file of up to this many bytes travels inside the scene.
const MAX_INLINE_BYTES: u64 = 16 << 10;
/// A larger drawing is inline too if it compresses to this many bytes. Drawings are repetitive and compress well.
const MAX_PACKED_DRAWING_BYTES: usize = 32 << 10;
const MAX_DRAWING_BYTES: u64 = 400 << 10;

/// Stores a file in `by_hash` under its hash, and returns a reference to that hash.
pub(super) fn store_by_hash(name: String, file: File, by_hash: &mut FilesByHash) -> Result<FileRef> {
    let hash = file.sha256()?;
    by_hash.insert(hash.clone(), file);
    Ok(FileRef { name, place: Place::Hash(hash) })
}

fn fits_inline(name: &str, file: &File) -> Result<bool> {
    let is_drawing = [".dxf", ".svg", ".geojson"].iter().any(|ending| name.to_lowercase().ends_with(ending));
    let may_pack = is_drawing && file.content.size() <= MAX_DRAWING_BYTES;
    Ok(file.content.size() <= MAX_INLINE_BYTES
        || tile_list::is_tile_list(file)
        || may_pack && link::packed(&file.bytes()?).len() <= MAX_PACKED_DRAWING_BYTES)
}

/// Takes a file into an open scene: inline if the file is small, and otherwise by its hash.
pub(super) fn adopt(name: String, file: File, by_hash: &mut FilesByHash) -> Result<FileRef> {
    if !fits_inline(&name, &file)? {
        return store_by_hash(name, file, by_hash);
    }
    let place = if sharing::is_workbook(&file) {
        Place::Workbook(Arc::new(Workbook { bytes: file.bytes()?, hash: file.sha256()? }))
    } else {
        Place::Inline(file.bytes()?.into())
    };
    Ok(FileRef { name, place })
}

/// Takes a file that was dropped on the page into a scene. Inline data is written to scene files as it is, so a
/// container is stored by hash instead, and a drawing loses its hidden text.
pub fn adopt_dropped(name: String, file: File, by_hash: &mut FilesByHash) -> Result<FileRef> {
    match adopt(name, file.clone(), by_hash)? {
        FileRef { name, place: Place::Inline(_) } if sharing::is_container(&file) => store_by_hash(name, file, by_hash),
        FileRef { name, place: Place::Inline(_) } => match Shareable::source(&name, &file, &Options::default()) {
            Ok(shareable) => for_link(&shareable, by_hash),
            Err(error) if error.is_bad_input() => store_by_hash(name, file, by_hash),
            Err(error) => Err(error),
        },
        adopted => Ok(adopted),
    }
}

/// Like [`adopt_dropped`], for a file that `model` refers to. A companion that does not fit its role can be read,
/// but is never inline.
pub fn adopt_companion(
    companion: &Companion,
    file: File,
    model: &File,
    by_hash: &mut FilesByHash,
) -> Result<Option<FileRef>> {
    let name = companion.name.clone();
    // Checking large data means decoding it, which can wait until a bundle is saved.
    if !companion.is_optional && !fits_inline(&name, &file)? {
        return store_by_hash(name, file, by_hash).map(Some);
    }
    match Shareable::companion(companion, &file, model) {
        Ok(shareable) => for_link(&shareable, by_hash).map(Some),
        Err(error) if !error.is_bad_input() => Err(error),
        Err(_) if companion.is_optional => Ok(None),
        Err(_) => store_by_hash(name, file, by_hash).map(Some),
    }
}

/// Refers to a file for a link. The hash is the original file's, because the receiver may have that file.
pub(super) fn for_link(shareable: &Shareable, by_hash: &mut FilesByHash) -> Result<FileRef> {
    let name = shareable.name.clone();
    let sent = shareable.to_send();
    if fits_inline(&name, &sent)? {
        return Ok(FileRef { name, place: Place::Inline(sent.bytes()?.into()) });
    }
    store_by_hash(name, shareable.original.clone(), by_hash)
}
