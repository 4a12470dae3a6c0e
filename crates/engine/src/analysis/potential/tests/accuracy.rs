//! Tests that `potential` meets its tolerance on awkward inputs, and names bad input.

use glam::{DVec3, Vec4};
use serde_json::json;

use super::fixtures::{charged, cluster, mixed_charges};
use crate::analysis::potential::params::Params;
use crate::analysis::testing::{attempt, holding, run};
use crate::spatial::testing::resident;
use octant_data::settings::Declared;
use octant_data::{Array, Points};
use octant_gpu::testing::on_both;

#[test]
fn the_tolerance_is_met_on_awkward_inputs() {
    on_both(async |gpu| {
        let count = if gpu.capacity::<Vec4>() > 10_000 { 12_000 } else { 700 };
        let stars = cluster(count, 1);
        let heaps = (0..count).map(|index| if index % 3 == 0 { stars[0] } else { stars[index / 2] }).collect();
        let mut strayed = stars.clone();
        strayed[1] = DVec3::NAN;
        strayed[2] = DVec3::X * if count > 1000 { 1e4 } else { 20.0 };
        let line = stars.iter().map(|at| DVec3::new(5e6 + 1e-3 * at.x, 3e5, 7.0)).collect();
        let tiny = stars.iter().map(|at| at * 1e-20).collect();
        for (positions, softening) in [
            (stars.clone(), 0.0),
            (heaps, 0.0),
            (vec![DVec3::ONE; 300], 0.1),
            (strayed, 0.05),
            (line, 0.0),
            (tiny, 0.0),
        ] {
            let points = resident(&gpu, charged(positions.clone(), mixed_charges(positions.len()))).await;
            for (method, tolerance) in [("direct", 1e-5), ("fmm", 1e-2), ("fmm", 1e-4)] {
                let found = run(
                    &gpu,
                    "potential",
                    &[&points],
                    json!({ "charge": "q", "softening": softening, "method": method, "tolerance": tolerance }),
                )
                .await;
                assert_eq!((found.fact("method"), &found.outcome.warnings), (&json!(method), &Vec::new()));
                assert_eq!(found.numbers("potential")[1].is_nan(), positions[1].is_nan());
            }
        }
    });
}

#[test]
fn a_target_on_a_source_feels_only_the_others() {
    on_both(async |gpu| {
        let stars = cluster(600, 2);
        let targets: Vec<DVec3> = stars[..50]
            .iter()
            .copied()
            .chain(cluster(500, 3).into_iter().map(|at| at * 0.3 + DVec3::X * 9.0))
            .collect();
        let sources = resident(&gpu, charged(stars, mixed_charges(600))).await;
        let targets = holding(&gpu, &targets).await;
        for (method, softening) in [("fmm", 0.0), ("fmm", 0.1), ("direct", 0.0), ("direct", 0.1)] {
            let settings = json!({ "charge": "q", "method": method, "softening": softening, "leaf_size": 100 });
            assert!(
                run(&gpu, "potential", &[&sources, &targets], settings)
                    .await
                    .numbers("potential")
                    .iter()
                    .all(|value| value.abs() < 1e3)
            );
        }
    });
}

#[test]
fn charges_that_cancel_get_a_finer_design() {
    on_both(async |gpu| {
        let salt: Vec<DVec3> = (0..1728)
            .map(|ion| DVec3::new(f64::from(ion % 12), f64::from(ion / 12 % 12), f64::from(ion / 144)))
            .collect();
        let charges = salt.iter().map(|at| 1.0 - 2.0 * (at.element_sum() % 2.0)).collect();
        let salt = resident(&gpu, charged(salt, charges)).await;
        let far = holding(&gpu, &cluster(40, 4).iter().map(|at| at * 0.1 + 25.0).collect::<Vec<_>>()).await;
        let found = attempt(
            &gpu,
            "potential",
            &[&salt, &far],
            json!({ "charge": "q", "method": "fmm", "tolerance": 1e-2, "leaf_size": 300 }),
        )
        .await
        .unwrap();
        assert!(
            found.verdict().agrees() && found.fact("design")["order"].as_u64() > Some(4),
            "{}",
            found.fact("design")
        );
        let coarse = attempt(
            &gpu,
            "potential",
            &[&salt, &far],
            json!({ "charge": "q", "method": "fmm", "order": 2, "leaf_size": 300 }),
        )
        .await
        .unwrap();
        assert!(!coarse.verdict().agrees() && coarse.outcome.warnings[0].contains("over the tolerance"));
    });
}

#[test]
fn a_column_named_charge_or_mass_is_taken_unless_told_otherwise() {
    let masses =
        Points { attributes: vec![Array::new("Mass (kg)", 1, vec![2.0].into())], ..Points::new(vec![DVec3::X]) };
    for (settings, wanted) in [(json!({}), "Mass (kg)"), (json!({ "charge": "" }), "")] {
        assert_eq!(Params::read(settings.as_object().unwrap()).unwrap().charge(&masses), wanted);
    }
}

#[test]
fn bad_input_is_named() {
    on_both(async |gpu| {
        let points = resident(&gpu, charged(cluster(3, 1), vec![1.0, f64::NAN, 1.0])).await;
        for (analysis, settings, words) in [
            ("potential", json!({ "charge": "q" }), "row 2 has no finite"),
            ("potential", json!({ "charge": "Q2" }), "Q2"),
            ("potential", json!({ "tolerance": 1e-7 }), "tolerance"),
            ("nbody", json!({ "steps": 3, "step": 1e12 }), "flew off"),
        ] {
            let message = attempt(&gpu, analysis, &[&points], settings).await.err().unwrap().to_string();
            assert!(message.contains(words), "{message}");
        }
    });
}
