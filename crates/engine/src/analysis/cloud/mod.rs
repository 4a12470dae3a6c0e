//! Analyses of point clouds. Each result is the input's points or a subset of them, so the analyses can be chained.
//!
//! An analysis of points in any folder can use `input` (the usual input and settings), `patches` (far sites), `query`
//! (neighbours), `choose` (selections), `strays`, and `reference` (for Verify). `density.rs` is a model for an analysis
//! that needs neighbours, and `clip.rs` for one with a plain kernel and automatic settings.

pub(crate) mod choose;
pub mod clip;
pub mod density;
pub mod distance;
pub mod filter;
pub(crate) mod input;
mod lists;
pub mod measure;
pub mod neighbours;
pub mod normals;
pub mod octree;
pub mod outliers;
pub(crate) mod patches;
pub(crate) mod query;
pub(super) mod reference;
pub(super) mod rounding;
mod sides;
pub(crate) mod strays;
#[cfg(test)]
mod tests;
pub mod thin;
