//! Plants faults in fields and orbits, which Verify must notice.

use glam::DVec3;
use serde_json::json;

use super::fixtures::{cluster, moving};
use crate::analysis::Finding;
use crate::analysis::testing::{holding, run};
use crate::spatial::testing::resident;
use octant_data::{Array, Dataset};
use octant_gpu::Limits;
use octant_gpu::testing::on;

fn scaled(array: &Array, factor: f64) -> Array {
    let values: Vec<f64> = (0..array.values.len()).map(|index| factor * array.values.number(index)).collect();
    Array::new(&array.name, array.components, values.into())
}

#[test]
fn verify_notices_a_field_that_is_off_by_three_times_the_tolerance() {
    on(Limits::DEFAULT, async |gpu| {
        let bodies = holding(&gpu, &cluster(300, 4)).await;
        for (analysis, name) in [("potential", "potential"), ("potential", "gradient"), ("nbody", "field")] {
            let mut settings = json!({ "tolerance": 1e-3 });
            if analysis == "nbody" {
                settings["steps"] = json!(2);
            }
            let mut found = run(&gpu, analysis, &[&bodies], settings).await;
            let Dataset::Points(sample) = &mut found.evidence.sample else { panic!("the sample is not points") };
            for array in sample.attributes.iter_mut().chain(&mut sample.extras).filter(|array| array.name == name) {
                *array = scaled(array, 1.003);
            }
            assert_eq!(found.verdict().finding, Finding::Disagrees, "{name}");
        }
    });
}

#[test]
fn verify_notices_bodies_that_were_moved_by_another_law() {
    on(Limits::DEFAULT, async |gpu| {
        let velocities: Vec<DVec3> = cluster(200, 6).iter().map(|offset| offset.normalize() * 0.3).collect();
        let stars = resident(&gpu, moving(cluster(200, 5), &velocities, vec![5e-3; 200])).await;
        let settings = |gravity: f64| json!({ "steps": 3, "step": 0.01, "gravity": gravity });
        let mut found = run(&gpu, "nbody", &[&stars], settings(1.0)).await;
        let right = found.evidence.sample.clone();
        found.evidence.sample = run(&gpu, "nbody", &[&stars], settings(1.02)).await.evidence.sample;
        assert_eq!(found.verdict().finding, Finding::Disagrees, "gravity is 2% too strong");
        for name in ["velocity", "body before", "first velocity"] {
            found.evidence.sample = right.clone();
            let extras = &mut found.evidence.sample.points_mut().unwrap().extras;
            extras.iter_mut().filter(|array| array.name == name).for_each(|array| *array = scaled(array, 1.001));
            assert_eq!(found.verdict().finding, Finding::Disagrees, "{name}");
        }
    });
}

#[test]
fn verify_notices_a_field_from_positions_rounded_to_f32() {
    on(Limits::DEFAULT, async |gpu| {
        let far = cluster(200, 2).into_iter().map(|at| at + 3e4);
        let positions: Vec<DVec3> = cluster(300, 1).into_iter().chain(far).collect();
        let rounded: Vec<DVec3> = positions.iter().map(|at| at.as_vec3().as_dvec3()).collect();
        let given = holding(&gpu, &positions).await;
        let rounded = holding(&gpu, &rounded).await;
        for analysis in ["potential", "nbody"] {
            let mut found = run(&gpu, analysis, &[&given], json!({ "softening": 0 })).await;
            let wrong = run(&gpu, analysis, &[&rounded], json!({ "softening": 0 })).await.evidence.sample;
            let wrong = wrong.points().unwrap();
            let sample = found.evidence.sample.points_mut().unwrap();
            sample.attributes = wrong.attributes.clone();
            for (own, other) in sample.extras.iter_mut().zip(&wrong.extras).filter(|(own, _)| own.name == "first field")
            {
                *own = other.clone();
            }
            assert_eq!(found.verdict().finding, Finding::Disagrees, "{analysis}");
        }
    });
}
