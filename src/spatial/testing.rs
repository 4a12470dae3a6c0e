//! Awkward clouds.

use std::rc::Rc;

use glam::DVec3;

use crate::data::random::Random;
use crate::data::{Dataset, Points};
use crate::gpu::Gpu;
use crate::resident::{Geometry, Resident};

pub const UTM: DVec3 = DVec3::new(512_345.678, 5_432_109.876, 250.0);

pub fn cloud(count: usize, mut point: impl FnMut(&mut Random, usize) -> DVec3) -> Vec<DVec3> {
    let mut random = Random::seeded(count as u32);
    (0..count).map(|number| point(&mut random, number)).collect()
}

pub fn sphere(count: usize) -> Vec<DVec3> {
    cloud(count, |random, _| random.normal().normalize())
}

pub fn awkward(count: usize) -> Vec<(&'static str, Vec<DVec3>)> {
    let place = |number: usize| Random::seeded(number as u32).point();
    vec![
        ("clustered", cloud(count, |random, i| place(i % 5) + 0.2_f64.powi(i as i32 % 5) * random.normal())),
        ("a survey in UTM", cloud(count, |random, _| UTM + DVec3::new(120.0, 80.0, 5.0) * random.point())),
        ("duplicates", cloud(count, |_, i| place((i % (count / 4)).saturating_sub(count / 20)))),
        ("a flat grid", cloud(count, |_, i| DVec3::new((i % 37) as f64, (i / 37) as f64, 4.0))),
        ("a line", cloud(count, |random, _| DVec3::new(1.0, random.share(), 2.0))),
        ("tiny, with gaps", cloud(count, |random, i| if i % 7 == 0 { DVec3::NAN } else { 1e-20 * random.point() })),
        ("one place", vec![UTM; 50]),
        ("three points", cloud(3, |random, _| random.point())),
    ]
}

pub async fn resident(gpu: &Gpu, points: Points) -> Rc<Geometry> {
    match Resident::holding(gpu, Rc::new(Dataset::Points(points))).await.unwrap() {
        Resident::Geometry(geometry) => geometry,
        Resident::Field(_) => unreachable!(),
    }
}
