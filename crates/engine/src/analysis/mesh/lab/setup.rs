//! The design of the ray lab, a benchmark of ray-triangle tests: the tests, the kinds of rays, the settings and the
//! recorded results.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::spatial::crossing::{ATTRIBUTES, CULL, PRECOMPUTED, SEGMENT, SHARED_ORIGIN, Test};
use octant_data::random::Random;
use octant_data::settings::{Spec, Type, settings};
use octant_data::{Bounds, short};

/// The paper's tests in its order, followed by the watertight test, which the paper lacks.
pub const TESTS: [Test; 6] =
    [Test::Badouel, Test::Moller, Test::Segura, Test::Jimenez, Test::Plucker, Test::Watertight];

/// The key, label and options of each setup.
pub const SETUPS: [(&str, &str, u8); 7] = [
    ("plain", "Plain", 0),
    ("attributes", "Attributes", ATTRIBUTES),
    ("culling", "Culling", CULL),
    ("segments", "Segments", SEGMENT),
    ("precomputed", "Precomputed", PRECOMPUTED),
    ("interference", "Interference", CULL | SEGMENT | PRECOMPUTED),
    ("shared_origin", "Shared origin", ATTRIBUTES | PRECOMPUTED | SHARED_ORIGIN),
];

/// The number of distinct rays. A run with more rays repeats them.
pub const DISTINCT_RAYS: usize = 1024;
pub const CHECKED_RAYS: usize = 64;

settings! {
    pub struct Params {
        /// About how long one run takes. Longer runs are steadier.
        seconds: f64 = 0.03, Spec::new("Run length", Type::Number).unit("s").range(0.0, 0.5);
        /// Each figure is the median of this many runs.
        runs: u32 = 3, Spec::new("Runs", Type::Count).range(1.0, 101.0);
    }
}

/// The results on the GPU, ordered by test and then by setup.
#[derive(Serialize, Deserialize)]
pub struct Findings {
    pub device: String,
    pub triangles: usize,
    /// The origin of the BVH's frame.
    pub centre: DVec3,
    pub unit: f64,
    /// The bounds of the mesh in the BVH's frame.
    pub bounds: Bounds,
    /// The number of rays in one run.
    pub rays: usize,
    /// Ray-triangle tests per second.
    pub rates: Vec<f64>,
    /// For each run, and each of its first rays: the hits, and the sum of their t, u and v in 256ths.
    pub tallies: Vec<Vec<[u32; 2]>>,
    pub probes: u64,
    pub leaks: [u64; 6],
}

/// The origin and direction of each ray. A ray goes from a random position around the mesh, or from a shared origin, to
/// a random position within the bounds.
pub fn rays(bounds: Bounds, options: u8) -> Vec<[Vec3; 2]> {
    let mut random = Random::seeded(5);
    let size = bounds.size().length();
    let ray = |_| {
        let offset = if options & SHARED_ORIGIN != 0 { DVec3::new(0.5, 0.6, 0.7) } else { random.point() - 0.5 };
        let origin = bounds.centre() + size * offset;
        [origin, bounds.min + bounds.size() * random.point() - origin].map(|vector| vector.as_vec3())
    };
    (0..DISTINCT_RAYS).map(ray).collect()
}

/// The key of a test, and a shortened form of its label.
pub fn names(test: Test) -> (&'static str, &'static str) {
    let (key, label) = Test::OPTIONS[test as usize];
    (key, label.split('-').next().unwrap_or(label))
}

pub fn per_second(rate: f64) -> String {
    if rate >= 1e9 { format!("{} G", short(rate / 1e9, 3)) } else { format!("{} M", short(rate / 1e6, 3)) }
}
