//! Tests of the motion that `nbody` computes.

use std::f64::consts::TAU;

use glam::DVec3;
use serde_json::{Value, json};

use super::fixtures::{cluster, moving};
use crate::analysis::testing::run;
use crate::spatial::testing::resident;
use octant_gpu::testing::on_both;

#[test]
fn two_bodies_keep_kepler_s_period() {
    on_both(async |gpu| {
        // With G M = 8 and a semi-major axis of 2, the period is 2π. The two bodies start 3 apart.
        let start = vec![DVec3::X * -0.75, DVec3::X * 2.25];
        let speed = (8.0f64 * (2.0 / 3.0 - 0.5)).sqrt();
        let pair =
            resident(&gpu, moving(start.clone(), &[DVec3::Y * -0.25 * speed, DVec3::Y * 0.75 * speed], vec![3.0, 1.0]))
                .await;
        let after = async |steps: u32| {
            run(&gpu, "nbody", &[&pair], json!({ "steps": steps, "step": TAU / 400.0, "gravity": 2 })).await
        };
        let half = after(200).await;
        let whole = after(400).await;
        assert!((half.points.position[0].distance(half.points.position[1]) - 1.0).abs() < 2e-3);
        assert!(whole.points.position[1].distance(start[1]) < 5e-3 && whole.figure("energy_drift").abs() < 1e-5);
        assert!(
            (whole.figure("energy") + 1.5).abs() < 1e-4 && (whole.numbers("velocity")[4] - 0.75 * speed).abs() < 1e-3
        );
    });
}

#[test]
fn a_state_is_the_same_however_it_is_reached() {
    on_both(async |gpu| {
        let stars = || {
            moving(
                cluster(900, 5),
                &cluster(900, 6).iter().map(|offset| offset.normalize() * 0.3).collect::<Vec<_>>(),
                vec![1e-3; 900],
            )
        };
        let settings = |steps: u32| -> Value { json!({ "steps": steps, "method": "fmm", "tolerance": 1e-2 }) };
        let played = resident(&gpu, stars()).await;
        let fresh = resident(&gpu, stars()).await;
        for steps in [9, 2, 4] {
            run(&gpu, "nbody", &[&played], settings(steps)).await;
        }
        let [one, other] =
            [run(&gpu, "nbody", &[&played], settings(6)).await, run(&gpu, "nbody", &[&fresh], settings(6)).await];
        assert_eq!(one.points, other.points);
        assert!(one.figure("energy_drift").abs() < 1e-3 && one.points.position != stars().position);
    });
}
