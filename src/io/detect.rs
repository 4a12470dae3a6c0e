//! Tells formats apart by their first bytes, and hands a file to its reader.

use super::file::extension;
use super::{File, Folder, archive, csv, inflate, nrrd, numpy, text, vtk};
use crate::data::Dataset;
use crate::error::{Error, Result, refuse};

const HEAD_BYTES: usize = 4096;
const READABLE: &str = "NRRD, VTK structured points, VTI, NPY, NPZ, CSV and TSV";
const TABLE_EXTENSIONS: [&str; 7] = ["csv", "tsv", "tab", "txt", "dat", "xyz", ""];
/// Text formats whose rows of numbers would pass for a table.
const FOREIGN_EXTENSIONS: [&str; 10] = ["asc", "dxf", "mtl", "obj", "off", "pcd", "ply", "pts", "stl", "yaml"];
const FOREIGN_OPENINGS: [&str; 8] = ["ply\n", "ply\r", "OFF\n", "OFF\r", "solid ", "# .PCD", "{", "<"];

pub fn read(file: &File, folder: &dyn Folder, warnings: &mut Vec<String>) -> Result<Dataset> {
    let file = &text::as_utf8(&inflate::unwrapped(file)?)?;
    let head = file.head(HEAD_BYTES)?;
    if head.is_empty() {
        refuse!("the file is empty");
    } else if nrrd::recognises(&head) {
        nrrd::read(file, folder, warnings).map(Dataset::Field)
    } else if vtk::legacy::recognises(&head) {
        vtk::legacy::read(file, warnings).map(Dataset::Field)
    } else if vtk::xml::recognises(&head) {
        vtk::image::read(file).map(Dataset::Field)
    } else if numpy::recognises(&head) {
        numpy::read_npy(file).map(Dataset::Points)
    } else if archive::recognises(&head) {
        numpy::read_npz(file, warnings)
    } else {
        read_table(file, &head, warnings)
    }
}

pub fn companions(file: &File) -> Result<Vec<String>> {
    let opening = |length| text::as_utf8(&inflate::opening(file, length)?);
    if !nrrd::recognises(&opening(16)?.bytes()?) {
        return Ok(Vec::new());
    }
    nrrd::data_files(&opening(nrrd::LONGEST_HEADER)?)
}

/// A table has no signature, so it is what remains.
fn read_table(file: &File, head: &[u8], warnings: &mut Vec<String>) -> Result<Dataset> {
    let extension = extension(&file.name);
    let is_foreign = FOREIGN_EXTENSIONS.contains(&extension.as_str())
        || FOREIGN_OPENINGS.iter().any(|opening| head.trim_ascii_start().starts_with(opening.as_bytes()));
    if is_foreign || text::is_binary(head) {
        return Err(unrecognised(&extension));
    }
    let table = csv::read(file, warnings);
    // Under any other name it must be a table throughout, or a damaged header would pass for title rows.
    let is_doubtful = table.as_ref().map_or_else(Error::is_bad_input, |_| !warnings.is_empty());
    if is_doubtful && !TABLE_EXTENSIONS.contains(&extension.as_str()) {
        return Err(unrecognised(&extension));
    }
    table.map(Dataset::Table)
}

fn unrecognised(extension: &str) -> Error {
    let signature = match extension {
        "nrrd" | "nhdr" => "NRRD",
        "vtk" => "# vtk DataFile",
        "vti" => "<VTKFile",
        "npy" => "\\x93NUMPY",
        "npz" => "PK",
        _ => return Error::input(format!("this format is not read; those that are: {READABLE} (as .csv or .txt)")),
    };
    Error::input(format!(
        "byte 0: a .{extension} file opens with \"{signature}\" and this one does not; \
         it is cut short, damaged or of another format"
    ))
}
