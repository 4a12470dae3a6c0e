//! Reads files into datasets, and writes datasets to files. Each family of formats has a module. The crate uses neither
//! the GPU nor the browser.

mod adapt;
mod amendment;
pub mod archive;
mod binary;
mod convert;
mod csv;
#[cfg(not(target_arch = "wasm32"))]
mod describe;
mod detect;
mod encoding;
mod excerpt;
mod file;
mod format;
mod grid;
mod inflate;
mod io_error;
mod loaded_file;
mod long_integers;
mod mesh;
mod metadata;
mod nrrd;
mod numpy;
mod options;
mod parallel;
mod picture;
mod picture_plan;
#[cfg(not(target_arch = "wasm32"))]
mod piecewise;
mod plan;
pub mod png;
mod point_list;
mod scan;
mod scanner;
pub mod sharing;
mod sidecar;
mod source;
mod spool;
#[cfg(test)]
mod table_tests;
mod terrain;
#[cfg(test)]
mod tests;
mod text;
mod unzip;
mod values;
mod vtk;
mod workbook;
mod xml_tree;

use std::borrow::Cow;
use std::cmp::Reverse;

pub use amendment::{Amendment, Numbers};
#[cfg(not(target_arch = "wasm32"))]
pub use describe::describe;
pub use detect::is_known;
pub use file::{Content, File, Folder, base_name};
pub use format::{Companion, Role, Sink, Writer};
pub use loaded_file::LoadedFile;
pub use mesh::{mipmaps, texture_companions};
pub use nrrd::{LargeField, open_large};
pub use options::Options;
#[cfg(not(target_arch = "wasm32"))]
pub use parallel::map_in_order;
pub use plan::{Chart, LegendRow, Rgb, Trace, write_chart};
pub use scan::Pieces;
pub use scan::{LevelOfDetail, NodeCache, NodeChoice, NodeId, Region, ScanRequest, ScanSelection, is_copc, tile_list};
pub use source::LoadedSource;
#[cfg(not(target_arch = "wasm32"))]
pub use spool::{PieceSource, Scratch, Spool};
pub use values::picked;

use octant_data::error::{At, Error, Result, refuse};
use octant_data::{Dataset, Kind};

/// Reads a file of any known format. `folder` supplies its [`companions`].
pub fn read(file: &File, folder: &dyn Folder, as_kind: Option<Kind>, options: &Options) -> Result<LoadedFile> {
    let loaded =
        read_corrected(file, folder, options).and_then(|loaded| convert_as_requested(loaded, as_kind, options));
    loaded.map(|loaded| loaded.at(&file.name)).at(&file.name)
}

/// Like [`read`], but a table stays a table, whichever columns are chosen as its position.
pub fn read_as_stored(file: &File, folder: &dyn Folder, options: &Options) -> Result<LoadedFile> {
    read_corrected(file, folder, options).map(|loaded| loaded.at(&file.name)).at(&file.name)
}

fn read_corrected(file: &File, folder: &dyn Folder, options: &Options) -> Result<LoadedFile> {
    let file = &inflate::gunzip(file)?;
    let loaded =
        if detect::is_plain_zip(file)? { unzip::read(file, options) } else { detect::read(file, folder, options) };
    loaded?.corrected(options)
}

/// The other files that belong with `file`, under the names that `file` gives them.
pub fn companions(file: &File) -> Result<Vec<Companion>> {
    detect::companions(file).at(&file.name)
}

/// The files in a zip, under their paths in the zip. None for any other file, and for a zip-based format such as NPZ.
pub fn unzipped(file: &File) -> Result<Option<Vec<File>>> {
    if detect::is_plain_zip(file).at(&file.name)? { unzip::entries(file).at(&file.name) } else { Ok(None) }
}

pub fn writers() -> impl Iterator<Item = &'static Writer> {
    [mesh::WRITERS, scan::WRITERS, vtk::WRITERS, terrain::WRITERS, plan::WRITERS, csv::WRITERS, numpy::WRITERS]
        .into_iter()
        .flatten()
}

/// Returns warnings on what the format could not hold.
pub fn write(dataset: &Dataset, writer: &Writer, out: &mut dyn Sink) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    let adapted = writer.adapt(dataset, &mut warnings)?;
    warnings.extend((writer.write)(&adapted, out)?);
    out.flush().map_err(io_error::write_error)?;
    Ok(warnings)
}

/// Like [`write`], but may also return a second file to save beside the file called `name`: an OBJ file's materials.
#[cfg(not(target_arch = "wasm32"))]
pub fn write_with_companion(
    dataset: &Dataset,
    writer: &Writer,
    name: &str,
    out: &mut dyn Sink,
) -> Result<(Vec<String>, Option<File>)> {
    let has_materials = matches!(dataset, Dataset::Mesh(mesh) if !mesh.materials.is_empty());
    if !writer.holds.material_library || !has_materials {
        return Ok((write(dataset, writer, out)?, None));
    }
    // The library's name starts with the whole output name, so it never replaces the library of the file that was read.
    let library = format!("{name}.mtl");
    let mut warnings = Vec::new();
    let adapted = writer.adapt(dataset, &mut warnings)?;
    let (lost, materials) = mesh::write_obj_with_library(&adapted, &library, out)?;
    warnings.extend(lost);
    Ok((warnings, Some(File::from_bytes(library, materials.into_bytes()))))
}

impl Writer {
    pub fn for_name(file_name: &str) -> Result<&'static Writer> {
        let name = file_name.to_ascii_lowercase();
        let is_ending = |extension: &&str| name.strip_suffix(*extension).is_some_and(|stem| stem.ends_with('.'));
        // The longest extension decides, so that `.copc.laz` is not taken for `.laz`.
        let matching =
            writers().filter_map(|writer| Some((writer.extensions.iter().copied().find(is_ending)?, writer)));
        matching.min_by_key(|(extension, _)| Reverse(extension.len())).map(|(_, writer)| writer).ok_or_else(|| {
            let known = endings(writers());
            Error::input(format!("{file_name}: this format cannot be written; end the name with one of {known}"))
        })
    }

    /// Whether this kind can be written, either directly or after a conversion.
    pub fn accepts(&self, kind: Kind) -> bool {
        self.written_as(kind).is_some()
    }

    fn written_as(&self, kind: Kind) -> Option<Kind> {
        [kind].iter().chain(convert::targets(kind)).copied().find(|kind| self.kinds.contains(kind))
    }
}

/// The usual extensions of these writers, as a list for a message.
pub fn endings(writers: impl Iterator<Item = &'static Writer>) -> String {
    writers.map(|writer| format!(".{}", writer.extensions[0])).collect::<Vec<_>>().join(", ")
}

fn convert_as_requested(mut loaded: LoadedFile, as_kind: Option<Kind>, options: &Options) -> Result<LoadedFile> {
    let columns = options.columns.as_deref().filter(|names| !names.trim().is_empty());
    if let (Dataset::Table(table), Some(_)) = (&loaded.dataset, columns) {
        loaded.dataset = Dataset::Points(table.to_points(columns)?);
    }
    if let Some(kind) = as_kind {
        loaded.dataset = convert::to_kind(Cow::Owned(loaded.dataset), kind, &mut loaded.warnings)?.into_owned();
    }
    Ok(loaded)
}

/// A folder with no other files.
pub struct EmptyFolder;

impl Folder for EmptyFolder {
    fn open(&self, name: &str) -> Result<File> {
        refuse!("{name} is not here")
    }
}
