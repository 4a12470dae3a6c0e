//! Bytes to datasets and back. One file per format; no GPU, no browser.

pub mod archive;
mod binary;
mod csv;
#[cfg(not(target_arch = "wasm32"))]
mod describe;
mod detect;
mod file;
mod format;
mod grid;
mod mesh;
mod options;
mod plan;
mod scan;
mod terrain;
mod inflate;
mod nrrd;
mod numpy;
pub mod png;
mod scanner;
#[cfg(test)]
mod tests;
mod text;
mod values;
mod vtk;

use std::io::{Seek, Write};

#[cfg(not(target_arch = "wasm32"))]
pub use describe::describe;
pub use file::{Content, File, Folder};
pub use format::{Companion, Sink, Writer};
pub use options::Options;
use serde::{Deserialize, Serialize};

use crate::data::{Dataset, Kind};
use crate::error::{At, Result, refuse};

pub struct Loaded {
    pub dataset: Dataset,
    /// What was guessed or left out. Each begins with the file's name.
    pub warnings: Vec<String>,
}

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Npz,
}

#[cfg(not(target_arch = "wasm32"))]
impl Format {
    pub fn for_name(file_name: &str) -> Result<Format> {
        match file::extension(file_name).as_str() {
            "npz" => Ok(Format::Npz),
            _ => refuse!("{file_name}: this format cannot be written; end the name with .npz"),
        }
    }
}

/// Reads a file of any known format. `folder` supplies its [`companions`].
pub fn read(file: &File, folder: &dyn Folder, as_kind: Option<Kind>) -> Result<Loaded> {
    let mut warnings = Vec::new();
    let dataset = detect::read(file, folder, &mut warnings).and_then(|found| convert(found, as_kind)).at(&file.name)?;
    Ok(Loaded { dataset, warnings: warnings.iter().map(|warning| format!("{}: {warning}", file.name)).collect() })
}

/// The other files that this one needs, named as it names them.
pub fn companions(file: &File) -> Result<Vec<String>> {
    detect::companions(file).at(&file.name)
}

/// Returns warnings on what the format could not hold.
pub fn write(dataset: &Dataset, format: Format, out: &mut (impl Write + Seek)) -> Result<Vec<String>> {
    match format {
        Format::Npz => numpy::write_npz(dataset, out),
    }
}

fn convert(dataset: Dataset, kind: Option<Kind>) -> Result<Dataset> {
    Ok(match (dataset, kind) {
        (Dataset::Table(table), Some(Kind::Points)) => Dataset::Points(table.to_points()?),
        (Dataset::Mesh(mesh), Some(Kind::Points)) => Dataset::Points(mesh.points),
        (Dataset::Lines(lines), Some(Kind::Points)) => Dataset::Points(lines.points),
        (dataset, Some(kind)) if dataset.kind() != kind => {
            refuse!("its kind is \"{}\", and it cannot be read as \"{}\"", dataset.kind().name(), kind.name())
        }
        (dataset, _) => dataset,
    })
}
