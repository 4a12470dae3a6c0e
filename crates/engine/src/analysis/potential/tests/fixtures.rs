//! Seeded bodies, charges and masses.

use glam::DVec3;

use crate::examples::bodies::in_plummer_sphere;
use octant_data::random::Random;
use octant_data::{Array, Points};

pub fn cluster(count: usize, seed: u32) -> Vec<DVec3> {
    let mut random = Random::seeded(seed);
    (0..count).map(|_| in_plummer_sphere(&mut random, 0.98)).collect()
}

pub fn mixed_charges(count: usize) -> Vec<f64> {
    let mut random = Random::seeded(8);
    (0..count).map(|_| 2.0 * random.fraction() - 1.0).collect()
}

pub fn charged(position: Vec<DVec3>, charges: Vec<f64>) -> Points {
    Points { attributes: vec![Array::new("q", 1, charges.into())], ..Points::new(position) }
}

pub fn moving(position: Vec<DVec3>, velocities: &[DVec3], masses: Vec<f64>) -> Points {
    let velocity = Array::new("velocity", 3, velocities.iter().flat_map(DVec3::to_array).collect::<Vec<_>>().into());
    Points { attributes: vec![Array::new("mass", 1, masses.into()), velocity], ..Points::new(position) }
}
