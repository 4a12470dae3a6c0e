//! Tests of `potential` and `nbody`. `fixtures` holds the bodies that the tests share.

mod accuracy;
mod faults;
mod fixtures;
mod orbits;
mod scattered;
mod stages;
