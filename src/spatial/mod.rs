//! Structures that say what is where: Morton keys, octrees, and the search for neighbours.

mod cell;
mod cloud;
pub mod octree;
mod search;
#[cfg(test)]
pub mod testing;

pub use cell::{Cell, Cube, DEEPEST_LEVEL};
pub use cloud::{Cloud, Curve, Sorted};
pub use search::{Batch, MOST_NEIGHBOURS, Placed, Search};
