//! The gallery, and the generators of its datasets.

mod delta_wing;
mod flows;
mod knot;
mod survey;

use crate::data::Dataset;
use crate::error::{Result, unknown};

type Generator = fn() -> Result<Dataset>;

const DATASETS: &[(&str, Generator)] = &[
    ("delta-wing-flow", delta_wing::flow),
    ("delta-wing", delta_wing::wing),
    ("abc-flow", flows::abc),
    ("tornado", flows::tornado),
    ("vortex", flows::vortex),
    ("survey", survey::survey),
    ("knot", knot::knot),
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
    exhibit!("survey", "Aerial survey", "A laser scan of a hamlet, with its strays found"),
    exhibit!("octree", "Octree", "Cubes that close in on a knot of points"),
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

/// The share of a point vortex's speed that a viscous core leaves at this distance (Lamb and Oseen).
fn core_factor(distance_squared: f64, core: f64) -> f64 {
    -(-distance_squared / (core * core)).exp_m1()
}
