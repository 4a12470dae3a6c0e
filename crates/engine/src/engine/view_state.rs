//! What a session keeps for the view, apart from the results of the scene.

use std::collections::HashMap;

use crate::render::Viewpoint;
use crate::resident::Resident;
use crate::scene::SourceSpec;

/// The refinements by the cache keys of their sources.
pub(super) type Refinements = HashMap<u64, Refinement>;

/// The finer points that are drawn in place of a source.
#[derive(Default)]
pub(super) struct Refinement {
    pub shown: Option<(SourceSpec, Resident)>,
    /// The spec that is being read, which the backend must not release meanwhile.
    pub incoming: Option<SourceSpec>,
    /// The viewpoint for which nothing more is to be read.
    pub settled: Option<Viewpoint>,
}
