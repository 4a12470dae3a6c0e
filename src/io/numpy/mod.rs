//! NumPy's formats: NPY is one array, NPZ a zip of them.

mod npy;
mod read;
#[cfg(test)]
pub mod tests;
mod write;

pub use npy::recognises;
pub use read::{read_npy, read_npz};
pub use write::write_npz;

/// Marks a field's cell array where its name or its shape would not tell it from a point array.
const CELL_PREFIX: &str = "cell/";

/// NumPy's order, in which x comes last.
fn grid_shape(dims: glam::UVec3) -> Vec<usize> {
    vec![dims.z as usize, dims.y as usize, dims.x as usize]
}
