//! The analyses, each of which turns input datasets into a result dataset. An analysis consists of a module here, its
//! shaders, and a line in `ALL`. `docs/architecture.md` says how to add one.

mod audit;
mod automatic;
pub mod cloud;
mod context;
pub mod coverage;
pub mod depth;
pub(crate) mod distribution;
mod editor;
mod fact;
pub mod flow;
mod guide;
mod info;
mod interface;
pub mod light;
pub mod mesh;
mod outcome;
pub mod potential;
mod presenter;
mod rescale;
#[cfg(test)]
mod testing;
pub mod trial;
mod verdict;

pub use context::Context;
pub use editor::{Changes, Editor, NextAnalysis, Pointer, Tool};
pub use fact::{Bar, Fact, Plot};
pub use guide::{Guide, Handle, Motion};
pub use info::{Coordinates, Info, Input, Output, Verification};
pub use interface::Analysis;
pub use interface::DynAnalysis;
pub use outcome::{Backdrop, FollowUp, Illustration, Outcome, ViewAdditions};
pub use presenter::Presenter;
pub use verdict::{Counts, Finding, Verdict, VerifyInput};

use self::interface::Verifier;
use octant_data::error::{Error, Result, unknown};

/// Every analysis, in the order in which the page and the command list them.
pub static ALL: &[&DynAnalysis] = &[
    flow::streamlines::Streamlines::DYN,
    flow::streamlines::StreamSurface::DYN,
    flow::glyphs::Glyphs::DYN,
    flow::slice::Slice::DYN,
    flow::isosurface::Isosurface::DYN,
    flow::derivatives::Vorticity::DYN,
    depth::Bagplot::DYN,
    depth::Depth::DYN,
    depth::map::DepthMap::DYN,
    coverage::Coverage::DYN,
    coverage::Placement::DYN,
    light::Light::DYN,
    light::visibility::Visibility::DYN,
    mesh::lab::RayLab::DYN,
    mesh::raycast::Raycast::DYN,
    mesh::occlusion::Occlusion::DYN,
    mesh::cut::Intersect::DYN,
    mesh::sample::SamplePoints::DYN,
    cloud::outliers::Outliers::DYN,
    cloud::thin::Thin::DYN,
    cloud::clip::Crop::DYN,
    cloud::clip::Section::DYN,
    cloud::filter::Filter::DYN,
    cloud::normals::Normals::DYN,
    cloud::density::Density::DYN,
    cloud::distance::Distance::DYN,
    cloud::measure::Measure::DYN,
    cloud::neighbours::Neighbours::DYN,
    cloud::neighbours::CountWithin::DYN,
    cloud::octree::BuildOctree::DYN,
    potential::Potential::DYN,
    potential::nbody::NBody::DYN,
];

pub fn verifier(name: &str) -> Result<Verifier> {
    named(name)?.verify.ok_or_else(|| Error::other(format!("{name} cannot be verified")))
}

pub fn named(name: &str) -> Result<&'static DynAnalysis> {
    let found = ALL.iter().copied().find(|analysis| analysis.name == name);
    found.ok_or_else(|| unknown("analysis", name, ALL.iter().map(|analysis| analysis.name)))
}
