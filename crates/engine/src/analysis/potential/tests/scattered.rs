//! Tests of bodies that lie so far apart that no single f32 frame holds them.

use glam::{DVec3, DVec4};
use serde_json::json;

use super::fixtures::cluster;
use crate::analysis::potential::reference;
use crate::analysis::potential::treecode::{Body, HostField};
use crate::analysis::testing::{holding, run};
use octant_gpu::testing::on;
use octant_gpu::{Job, Limits};

/// Clouds that no single f32 frame holds.
fn scattered() -> Vec<(&'static str, Vec<DVec3>)> {
    let utm = DVec3::new(5e5, 4.8e6, 300.0);
    let at = |centre: DVec3, count: usize, seed: u32| -> Vec<DVec3> {
        cluster(count, seed).iter().map(|star| centre + star).collect()
    };
    let strays = vec![utm.with_z(1e20), utm.with_z(-3.4e38), DVec3::NAN];
    let binaries = [0.1, 1.3, 1e8 + 0.1, 1e8 + 1.7].map(|x| DVec3::new(x, 0.3 * x, 0.0));
    vec![
        ("null returns", [vec![DVec3::ZERO; 300], at(utm, 700, 1)].concat()),
        ("strays", [strays, at(utm, 700, 2)].concat()),
        ("two clusters", [at(DVec3::ZERO, 600, 3), at(DVec3::new(1e7, 3e6, 0.0), 600, 4)].concat()),
        ("many clusters", (0..8).flat_map(|seed| at(1e5 * cluster(1, 20 + seed)[0], 110, seed)).collect()),
        ("two binaries", binaries.into()),
    ]
}

/// The sources for `reference::sum`, with unit charges.
fn unit_charges(positions: &[DVec3]) -> Vec<DVec4> {
    positions.iter().map(|at| if at.is_finite() { at.extend(1.0) } else { DVec4::ZERO }).collect()
}

#[test]
fn scattered_bodies_get_the_field_of_their_f64_positions() {
    on(Limits::DEFAULT, async |gpu| {
        for (name, positions) in scattered() {
            let points = holding(&gpu, &positions).await;
            let sources = unit_charges(&positions);
            for (method, softening) in [("auto", 0.0), ("fmm", 0.01)] {
                let settings = json!({ "method": method, "softening": softening, "tolerance": 1e-4 });
                let found = run(&gpu, "potential", &[&points], settings).await;
                assert!(found.outcome.warnings.is_empty(), "{name}");
                let potentials = found.numbers("potential");
                let gradients = found.numbers("gradient");
                // Each row's error is relative to that row's own field, because Verify's norms would hide a distant,
                // weak field.
                for (row, at) in positions.iter().enumerate().filter(|(_, at)| at.abs().element_sum() < 1e15) {
                    let wanted = reference::sum(&sources, *at, Some(row), softening);
                    let gradient = DVec3::from_slice(&gradients[3 * row..]);
                    assert!((potentials[row] / wanted.w - 1.0).abs() < 1e-3, "{name}, row {row}");
                    assert!(
                        gradient.distance(wanted.truncate()) < 1e-2 * wanted.truncate().length(),
                        "{name}, row {row}"
                    );
                }
            }
            let beside: Vec<DVec3> = positions.iter().map(|at| at + 0.01).collect();
            let targets = holding(&gpu, &beside).await;
            run(&gpu, "potential", &[&points, &targets], json!({ "grid": "slice", "across": 9 })).await;
        }
        let stars = holding(&gpu, &cluster(600, 1)).await;
        let strayed = holding(&gpu, &[cluster(600, 2), vec![DVec3::Z * 1e20]].concat()).await;
        run(&gpu, "potential", &[&stars, &strayed], json!({})).await;
    });
}

#[test]
fn the_treecode_agrees_with_the_direct_sum_where_boxes_overlap() {
    on(Limits::DEFAULT, async |gpu| {
        let tight = cluster(1500, 2).into_iter().map(|at| 0.01 * at + 0.4);
        let positions: Vec<DVec3> = cluster(500, 1).into_iter().chain(tight).chain([DVec3::ONE; 99]).collect();
        let body = |(index, &position): (usize, &DVec3)| Body { position, charge: 1.0, index };
        let bodies: Vec<Body> = positions.iter().enumerate().map(body).collect();
        let job = Job::default();
        let mut field = HostField::new(&gpu, &job, bodies.len(), 1e-3);
        field.add(bodies.clone(), bodies, 0.0).await.unwrap();
        let sources = unit_charges(&positions);
        for (row, found) in field.values.iter().enumerate() {
            let wanted = reference::sum(&sources, positions[row], Some(row), 1e-3);
            assert!(found.distance(wanted) < 1e-5 * wanted.length(), "row {row}");
        }
    });
}

#[test]
fn scattered_bodies_move_as_their_f64_positions_do() {
    on(Limits::DEFAULT, async |gpu| {
        for (name, start) in scattered() {
            let points = holding(&gpu, &start).await;
            let found = run(&gpu, "nbody", &[&points], json!({ "steps": 2 })).await;
            let step = found.figure("step");
            let softening = found.figure("softening");
            assert!(name == "two binaries" || (0.05..1.0).contains(&softening), "{name}: {softening}");
            let mass = (start.iter().filter(|at| at.is_finite()).count() as f64).recip();
            let mut positions = start.clone();
            let mut velocities = vec![DVec3::ZERO; start.len()];
            for kick in [0.5, 1.0] {
                let sources = unit_charges(&positions);
                for (row, at) in positions.iter_mut().enumerate() {
                    velocities[row] +=
                        kick * step * mass * reference::sum(&sources, *at, Some(row), softening).truncate();
                    *at += step * velocities[row];
                }
            }
            for (row, wanted) in positions.iter().enumerate().filter(|(_, at)| at.is_finite()) {
                let error = found.points.position[row].distance(*wanted);
                assert!(error <= 1e-3 * wanted.distance(start[row]) + 1e-15 * wanted.length(), "{name}, row {row}");
            }
        }
    });
}
