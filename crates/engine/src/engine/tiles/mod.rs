//! Runs local analyses on scans that do not fit in memory, tile by tile, with the answer of a single pass.
//!
//! A [`Scan`] is read in consecutive pieces. Steps that need neighbours first sort the points into spatial cells in a
//! temporary file (`store.rs`), and then take a tile of cells with a margin at a time (`nearest.rs`). Their results go to
//! another file (`row_results.rs`), and are applied to each piece when the next step or the writer reads it. The analyses
//! know nothing of this: `steps/` runs them on each tile, and computes what depends on the whole scan.

mod nearest;
mod partition;
mod placed;
mod row_results;
mod scan;
mod scene_run;
mod spooled_values;
mod step_context;
mod steps;
mod store;
#[cfg(test)]
mod tests;
mod typical_reach;
mod workspace;

pub use scan::Scan;
pub use scene_run::{TiledResults, require_local};
pub use steps::{is_not_local, needs_whole_scan};
pub use workspace::{Workspace, bytes_for_single_pass, bytes_per_point};
