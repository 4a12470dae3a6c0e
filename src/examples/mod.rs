//! The gallery, and the generators of its datasets.

mod delta_wing;
mod flows;

use glam::{DMat3, DVec3};

use crate::data::{Array, Bounds, Dataset, Field, Grid, Values};
use crate::error::{Result, unknown};

type Generator = fn() -> Result<Dataset>;

const DATASETS: &[(&str, Generator)] = &[
    ("delta-wing-flow", delta_wing::flow),
    ("delta-wing", delta_wing::wing),
    ("abc-flow", flows::abc),
    ("tornado", flows::tornado),
    ("vortex", flows::vortex),
];

pub struct Exhibit {
    /// Also that of its scene in `gallery/` and of its pictures in `public/gallery/`.
    pub name: &'static str,
    pub title: &'static str,
    pub caption: &'static str,
    pub scene: &'static str,
}

macro_rules! exhibit {
    ($name:literal, $title:literal, $caption:literal) => {
        Exhibit {
            name: $name,
            title: $title,
            caption: $caption,
            scene: include_str!(concat!("gallery/", $name, ".json")),
        }
    };
}

pub const GALLERY: &[Exhibit] = &[
    exhibit!("delta-wing", "Delta wing", "A model flow that rolls up into two vortices"),
    exhibit!("tornado", "Tornado", "Inflow along the ground, and a spiral updraft"),
    exhibit!("abc-flow", "ABC flow", "Vortex tubes in a sea of chaos"),
    exhibit!("euler-and-rk4", "Euler beside RK4", "One vortex, one step size, and the error of each"),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    DATASETS.iter().map(|(name, _)| *name)
}

fn generator(name: &str) -> Result<Generator> {
    let found = DATASETS.iter().find(|(known, _)| *known == name);
    found.map(|(_, generator)| *generator).ok_or_else(|| unknown("example", name, names()))
}

pub fn check_name(name: &str) -> Result<&str> {
    generator(name).map(|_| name)
}

pub fn generate(name: &str) -> Result<Dataset> {
    generator(name)?()
}

/// A field with one array, "velocity", of a flow's values at the points of a grid.
pub fn sampled(bounds: Bounds, dims: [u64; 3], flow: impl Fn(DVec3) -> DVec3) -> Result<Field> {
    let spacing = bounds.size() / DVec3::from(dims.map(|samples| (samples - 1).max(1) as f64));
    let spacing = DVec3::select(spacing.cmpgt(DVec3::ZERO), spacing, DVec3::ONE);
    let grid = Grid::new(dims, bounds.min, DMat3::from_diagonal(spacing))?;
    let vectors =
        (0..grid.point_count()).map(|point| flow(grid.to_world(grid.coordinates(point).as_dvec3())).as_vec3());
    let velocity = Array::new("velocity", 3, Values::F32(bytemuck::cast_vec(vectors.collect::<Vec<_>>())));
    Ok(Field { grid, point_arrays: vec![velocity], cell_arrays: Vec::new(), active_vectors: None })
}

/// The share of a point vortex's speed that a viscous core leaves at this distance (Lamb and Oseen).
fn core_factor(distance_squared: f64, core: f64) -> f64 {
    -(-distance_squared / (core * core)).exp_m1()
}
