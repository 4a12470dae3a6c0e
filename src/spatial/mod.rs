//! Structures that say what is where: Morton keys, octrees, and the search for neighbours.

mod cell;
mod cloud;

pub use cell::{Cell, Cube, DEEPEST_LEVEL};
pub use cloud::{Cloud, Curve, Sorted};
