//! Tests of the point cloud analyses on awkward data: stray points, numbers too long for f32, decimal grids and sharp
//! edges.

use glam::DVec3;
use serde_json::{Value, json};

use crate::analysis::testing::{holding, run};
use crate::spatial::testing::{UTM, cloud, cube, resident, resident_mesh};
use octant_data::{Array, Points, Values};
use octant_gpu::Limits;
use octant_gpu::testing::{on, on_both};

const COUNT: usize = 600;

fn scan() -> Vec<DVec3> {
    cloud(COUNT, |random, _| UTM + DVec3::new(5.0, 5.0, 0.05) * random.point())
}

/// Returns named sets of stray points to append to the scan.
fn strays() -> Vec<(&'static str, Vec<DVec3>)> {
    let no_data = f64::from(f32::MIN);
    vec![
        ("a few null returns", vec![DVec3::ZERO; 3]),
        ("mostly null returns", vec![DVec3::ZERO; 4 * COUNT]),
        ("a height of 1e20", vec![UTM.with_z(1e20)]),
        ("a no-data height", vec![UTM.with_z(no_data)]),
        ("both", vec![DVec3::ZERO, DVec3::splat(no_data), UTM.with_z(1e20)]),
    ]
}

#[test]
fn strays_do_not_change_the_results_of_the_other_rows() {
    on(Limits::DEFAULT, async |gpu| {
        let clean = holding(&gpu, &scan()).await;
        let other: Vec<DVec3> = scan().iter().step_by(2).map(|point| point + 0.01).collect();
        let other = holding(&gpu, &other).await;
        for (kind, strays) in strays() {
            let spoilt = holding(&gpu, &[scan(), strays].concat()).await;
            assert_eq!(spoilt.bulk, clean.bounds, "{kind}");
            for (name, settings) in [
                ("crop", json!({ "low": UTM + DVec3::new(1.0, 1.0, 0.01), "high": UTM + DVec3::new(4.0, 2.0, 0.04) })),
                ("section", json!({})),
                ("filter", json!({ "by": "z", "least": 250.01, "most": 250.02 })),
                ("outliers", json!({})),
                ("thin", json!({ "spacing": 0.3 })),
            ] {
                let wanted = run(&gpu, name, &[&clean], settings.clone()).await.points.position;
                let mut found = run(&gpu, name, &[&spoilt], settings).await.points.position;
                found.retain(|point| point.distance(UTM) < 10.0);
                assert!(!wanted.is_empty() && found == wanted, "{name} with {kind}");
            }
            for (name, array, settings) in [
                ("within", "count", json!({ "radius": 0.4 })),
                ("neighbours", "reach", json!({ "k": 4 })),
                ("normals", "curvature", json!({})),
                ("distance", "distance", json!({})),
            ] {
                let inputs = if name == "distance" { 2 } else { 1 };
                let wanted = run(&gpu, name, &[&clean, &other][..inputs], settings.clone()).await.numbers(array);
                let found = run(&gpu, name, &[&spoilt, &other][..inputs], settings).await.numbers(array);
                assert!(wanted.iter().zip(found).all(|(a, b)| (a - b).abs() < 2e-6), "{name} with {kind}");
            }
        }
    });
}

#[test]
fn a_strays_own_distance_is_right() {
    on_both(async |gpu| {
        let strays = [UTM.with_z(1e20), UTM.with_z(-3.4e38), DVec3::ZERO];
        let points = holding(&gpu, &[&strays[..], &scan()].concat()).await;
        let other = holding(&gpu, &scan()).await;
        let mesh = resident_mesh(&gpu, cube(1, |corner| UTM + corner)).await;
        for to in [&other, &mesh] {
            let found = crate::analysis::testing::attempt(&gpu, "distance", &[&points, to], json!({})).await.unwrap();
            for (found, stray) in found.numbers("distance").iter().zip(strays) {
                assert!((found / stray.distance(UTM) - 1.0).abs() < 1e-6, "{found} for {stray}");
            }
        }
    });
}

#[test]
fn unused_vertices_do_not_change_a_mesh() {
    on(Limits::DEFAULT, async |gpu| {
        let points = holding(&gpu, &scan()).await;
        let mesh = || cube(1, |corner| UTM + 2.0 * corner);
        let clean = resident_mesh(&gpu, mesh()).await;
        let wanted = run(&gpu, "distance", &[&points, &clean], json!({ "signed": true })).await;
        for unused in [DVec3::ZERO, UTM.with_z(1e20), DVec3::splat(-3.4e38)] {
            let mut spoilt = mesh();
            spoilt.points.position.push(unused);
            let spoilt = resident_mesh(&gpu, spoilt).await;
            assert_eq!((spoilt.bounds, spoilt.placement), (clean.bounds, clean.placement));
            let found = run(&gpu, "distance", &[&points, &spoilt], json!({ "signed": true })).await;
            assert_eq!(found.numbers("distance"), wanted.numbers("distance"));
            assert_eq!(found.figure("tolerance"), 0.004);
        }
    });
}

#[test]
fn thinning_verifies_with_the_lowest_f64_as_a_height() {
    on(Limits::DEFAULT, async |gpu| {
        let points = holding(&gpu, &[scan(), vec![UTM.with_z(f64::MIN)]].concat()).await;
        for method in ["voxel", "spacing"] {
            run(&gpu, "thin", &[&points], json!({ "method": method, "spacing": 0.5 })).await;
        }
    });
}

#[test]
fn no_data_codes_stay_out_of_the_summary_and_the_colour_range_of_distances() {
    on(Limits::DEFAULT, async |gpu| {
        let mesh = resident_mesh(&gpu, cube(1, |corner| UTM + corner)).await;
        let compare = async |strays: &[DVec3]| {
            let points = holding(&gpu, &[&scan()[..], strays].concat()).await;
            crate::analysis::testing::attempt(&gpu, "distance", &[&points, &mesh], json!({})).await.unwrap()
        };
        let wanted = compare(&[]).await;
        for code in [UTM.with_z(-3.4e38), UTM.with_z(-9999.0), DVec3::ZERO] {
            let found = compare(&[code; 20]).await;
            for key in ["mean", "rms", "greatest", "points"] {
                assert!((found.figure(key) - wanted.figure(key)).abs() < 1e-5, "{key} with {code}");
            }
            assert!(found.outcome.warnings[0].starts_with("20 points have a no-data code"));
            let distance = found.geometry.attribute("distance").unwrap();
            let columns = distance.columns(&gpu, &octant_gpu::Job::default(), &found.geometry.parts).await.unwrap();
            let top = f64::from(distance.legend_values[0].get().unwrap()[1]) * columns[0].scale;
            assert!((wanted.figure("median")..wanted.figure("greatest")).contains(&top));
        }
        let area = async |strays: &[DVec3]| {
            let points = holding(&gpu, &[&scan()[..], strays].concat()).await;
            crate::analysis::testing::attempt(&gpu, "density", &[&points], json!({})).await.unwrap().figure("area")
        };
        assert!((area(&[UTM.with_z(-3.4e38)]).await / area(&[]).await - 1.0).abs() < 1e-3);
        assert!(compare(&[UTM + 1e5]).await.figure("greatest") > 1e5);
    });
}

#[test]
fn the_search_orders_the_bulk_as_if_there_were_no_strays() {
    on_both(async |gpu| {
        let order = async |points: &[DVec3]| {
            let search = holding(&gpu, points).await.search(&gpu).unwrap();
            gpu.read(&search.points.order).await.unwrap()
        };
        let wanted = order(&scan()).await;
        for (kind, strays) in strays() {
            assert_eq!(order(&[scan(), strays].concat()).await[..COUNT], wanted, "{kind}");
        }
    });
}

#[test]
fn a_no_data_height_in_most_rows_leaves_the_rest_as_the_bulk() {
    on(Limits::DEFAULT, async |gpu| {
        let no_data = scan().into_iter().flat_map(|point| [point, point + 0.1]).map(|point| point.with_z(-3.4e38));
        let spoilt = holding(&gpu, &no_data.chain(scan()).collect::<Vec<_>>()).await;
        assert_eq!(spoilt.bulk, holding(&gpu, &scan()).await.bounds);
        run(&gpu, "thin", &[&spoilt], json!({ "spacing": 0.3 })).await;
        run(&gpu, "within", &[&spoilt], json!({ "radius": 0.3 })).await;
    });
}

#[test]
fn long_numbers_are_filtered_exactly_also_after_a_selection() {
    on_both(async |gpu| {
        const ID: u64 = (1 << 62) + 1;
        // The first row has no value, which is common in real files.
        let rows = || (0..3000_u32).map(|row| (row > 0).then_some(row));
        let nanoseconds = |row: u64| if row % 10 == 3 { String::new() } else { (ID + row).to_string() };
        let attributes = vec![
            Array::new("time_ns", 1, Values::Text((0..3000).map(nanoseconds).collect())),
            Array::new("row", 1, Values::U32((0..3000).collect())),
            Array::new("label", 1, Values::U32(rows().map(|row| row.map_or(0, |row| 900_000_000 + row)).collect())),
            Array::new("id", 1, Values::U64(rows().map(|row| row.map_or(0, |row| ID + u64::from(row))).collect())),
            Array::new(
                "time",
                1,
                Values::F64(rows().map(|row| row.map_or(-3e38, |row| 3.2e8 + f64::from(row) / 1024.0)).collect()),
            ),
            Array::new("tenths", 1, Values::F32((0..3000).map(|row| (f64::from(row) / 10.0) as f32).collect())),
        ];
        let positions = cloud(3000, |_, row| DVec3::new((row % 2) as f64, 0.0, 100.0 + row as f64 * 0.001));
        let all = resident(&gpu, Points { attributes, ..Points::new(positions) }).await;
        let odd = run(&gpu, "crop", &[&all], json!({ "low": [0.5, -1, 0] })).await.geometry;
        let cases: [(Value, &[f64]); 9] = [
            (json!({ "by": "time_ns", "values": (ID + 1001).to_string() }), &[1001.0]),
            (json!({ "by": "time_ns", "least": ID + 1001, "most": ID + 1005 }), &[1001.0, 1002.0, 1004.0, 1005.0]),
            (json!({ "by": "label", "values": "900002005" }), &[2005.0]),
            (json!({ "by": "label", "least": 900_000_004.5, "most": 900_000_007 }), &[5.0, 6.0, 7.0]),
            (json!({ "by": "id", "values": format!("{}, {}", ID + 7, ID + 8) }), &[7.0, 8.0]),
            (json!({ "by": "id", "least": ID + 2998 }), &[2998.0, 2999.0]),
            (json!({ "by": "time", "least": 3.2e8 + 1.0, "most": 3.2e8 + 1.002 }), &[1024.0, 1025.0, 1026.0]),
            (json!({ "by": "tenths", "least": 0.3, "most": 0.4 }), &[3.0, 4.0]),
            (json!({ "by": "z", "values": "100.007, 102.123, 101.0005" }), &[7.0, 2123.0]),
        ];
        for (settings, wanted) in cases {
            assert_eq!(run(&gpu, "filter", &[&all], settings.clone()).await.numbers("row"), wanted, "{settings}");
            let wanted: Vec<f64> = wanted.iter().copied().filter(|row| row % 2.0 == 1.0).collect();
            assert_eq!(run(&gpu, "filter", &[&odd], settings.clone()).await.numbers("row"), wanted, "{settings}");
        }
        let rest = json!({ "by": "label", "values": "900000005", "invert": true });
        assert_eq!(run(&gpu, "filter", &[&all], rest).await.figure("removed"), 1.0);
    });
}

/// Returns a grid of 20 by 20 by 3 points, 0.1 apart.
pub fn decimal_grid(corner: DVec3) -> Vec<DVec3> {
    let steps = |row: usize| DVec3::new((row % 20) as f64, (row / 20 % 20) as f64, (row / 400) as f64);
    cloud(1200, |_, row| ((10.0 * corner).round() + steps(row)) / 10.0)
}

#[test]
fn points_of_a_decimal_grid_fall_one_way() {
    on(Limits::DEFAULT, async |gpu| {
        let in_f32 = decimal_grid(DVec3::splat(30.0)).iter().map(|point| point.as_vec3().as_dvec3()).collect();
        for grid in [decimal_grid(UTM), decimal_grid(DVec3::splat(-0.7)), in_f32] {
            for strays in [&[][..], &[DVec3::splat(-1e7)]] {
                let points = holding(&gpu, &[&grid, strays].concat()).await;
                for method in ["voxel", "spacing"] {
                    let thinned = run(&gpu, "thin", &[&points], json!({ "method": method, "spacing": 0.1 })).await;
                    assert_eq!(thinned.figure("removed"), 0.0, "{method} from {}", grid[0]);
                }
                let counts = run(&gpu, "within", &[&points], json!({ "radius": 0.1 })).await.numbers("count");
                assert_eq!(counts.iter().filter(|count| **count == 7.0).count(), 18 * 18);
            }
        }
    });
}

/// Returns points on a lens, and their outward normals. The lens is two shallow cones that meet in a sharp rim at the
/// given angle.
pub fn lens(degrees: f64) -> (Vec<DVec3>, Vec<DVec3>) {
    let slope = (degrees / 2.0).to_radians().tan();
    let points = cloud(6000, |random, row| {
        let radius = random.fraction().sqrt();
        let across = random.normal().with_z(0.0).normalize();
        radius * across + [1.0, -1.0][row % 2] * slope * (1.0 - radius) * DVec3::Z
    });
    let normal = |point: &DVec3| (slope * point.with_z(0.0).normalize()).with_z(point.z.signum()).normalize();
    let normals = points.iter().map(normal).collect();
    (points, normals)
}

#[test]
fn normals_stay_outward_round_a_sharp_edge() {
    on_both(async |gpu| {
        for degrees in [15.0, 30.0, 50.0] {
            let (points, wanted) = lens(degrees);
            let found = run(&gpu, "normals", &[&holding(&gpu, &points).await], json!({})).await.normals();
            let is_inward = |row: &usize| points[*row].z.abs() > 0.06 && found[*row].dot(wanted[*row]) < 0.0;
            assert_eq!((0..points.len()).filter(is_inward).count(), 0, "{degrees} degrees");
        }
    });
}
