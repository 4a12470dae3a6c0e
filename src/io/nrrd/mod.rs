//! NRRD, the format of Teem, ITK and 3D Slicer: a text header, and one array after it or in other files.

mod data;
mod header;
mod layout;
#[cfg(test)]
pub mod tests;

use header::Header;
pub use header::LONGEST_HEADER;
use layout::Layout;

use super::values::rearrange;
use super::{File, Folder};
use crate::data::{Array, Field};
use crate::error::Result;

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(b"NRRD00")
}

pub fn data_files(file: &File) -> Result<Vec<String>> {
    data::file_names(&Header::read(file)?)
}

pub fn read(file: &File, folder: &dyn Folder, warnings: &mut Vec<String>) -> Result<Field> {
    let header = Header::read(file)?;
    let Layout { grid, components, stride } = Layout::of(&header, warnings)?;
    let mut values = data::read(&header, file, folder, warnings)?;
    // The values exist, so their counts fit in a usize.
    let (components, stride, count) = (components as usize, stride as usize, values.len());
    if components > 1 && stride > 1 {
        rearrange(&mut values, count, |index| {
            let (point, component) = (index / components, index % components);
            (point / stride * components + component) * stride + point % stride
        })?;
    }
    let point_arrays = vec![Array::new(array_name(&header, components), components, values)];
    Ok(Field { grid, point_arrays, cell_arrays: Vec::new(), active_vectors: None })
}

/// Teem logs its operations in `content`, as in "resample(crop(a,...))", and that is no name.
fn array_name(header: &Header, components: usize) -> &str {
    let is_name = |content: &&str| (1..=40).contains(&content.len()) && !content.contains(['(', '?', ',']);
    header.get("content").filter(is_name).unwrap_or(if matches!(components, 2 | 3) { "vectors" } else { "values" })
}
