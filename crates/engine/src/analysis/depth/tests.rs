//! Tests of half-space depth, depth regions, bagplots and depth maps. They compare results with brute force, and check
//! that Verify notices planted faults.

use glam::{DVec3, I64Vec3, IVec3};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use super::budget::TimeBudget;
use super::cache::DepthCache;
use super::polyhedron::{Plane, Polyhedron};
use super::sweep::Sweep;
use super::*;
use crate::analysis::DynAnalysis;
use crate::analysis::audit::named;
use crate::analysis::trial::Trial;
use octant_data::random::Random;
use octant_data::{Bounds, Frame, Points, Table, Values};
use octant_gpu::testing::{on, on_both, open};
use octant_gpu::{Gpu, Job, Limits};

fn dot(one: I64Vec3, other: I64Vec3) -> i128 {
    (0..3).map(|axis| i128::from(one[axis]) * i128::from(other[axis])).sum()
}

/// The depth by brute force. Tries every plane through the query and two rows, and breaks ties by tilting the plane
/// about the first row and then about the second.
fn brute_depth(rows: &[IVec3], query: IVec3) -> u32 {
    let offsets: Vec<I64Vec3> = rows.iter().map(|row| (row - query).as_i64vec3()).collect();
    let spans: Vec<I64Vec3> = offsets.iter().copied().chain(I64Vec3::AXES).collect();
    let mut min = rows.len();
    for (one, other) in spans.iter().flat_map(|one| spans.iter().map(move |other| (*one, *other))) {
        let normal = one.cross(other);
        for (first, second) in [(1, 1), (1, -1), (-1, 1), (-1, -1)].into_iter().filter(|_| normal != I64Vec3::ZERO) {
            let side = |offset: I64Vec3| {
                [dot(normal, offset), first * dot(normal, one.cross(offset)), second * dot(one, offset)]
            };
            min = min.min(offsets.iter().filter(|offset| side(**offset) >= [0; 3]).count());
        }
    }
    min as u32
}

/// The depth region by brute force: the rows' bounding box, cut by every plane that has fewer than `level` rows beyond
/// it. Each plane passes through three points, which are rows or ends of axes.
fn brute_region(rows: &[IVec3], level: u32, is_3d: bool) -> Option<region::DepthRegion> {
    let [low, high] = [IVec3::min, IVec3::max].map(|pick| rows.iter().copied().reduce(pick).unwrap());
    let mut region = Polyhedron::between([low, high + IVec3::Z * i32::from(!is_3d)]);
    for (&a, &b) in rows.iter().flat_map(|a| rows.iter().map(move |b| (a, b))) {
        let beside = IVec3::AXES.map(|axis| a + axis);
        let pairs = beside.iter().flat_map(|one| beside.iter().map(move |other| (*one, *other)));
        for (b, c) in rows.iter().chain(&beside).flat_map(|&c| [(b, c), (c, b)]).chain(pairs) {
            let normal = (b - a).as_i64vec3().cross((c - a).as_i64vec3());
            let beyond = rows.iter().filter(|row| dot(normal, (*row - a).as_i64vec3()) > 0).count();
            if normal != I64Vec3::ZERO && (is_3d || normal.z == 0) && beyond < level as usize {
                region.cut(Plane::through([a, b, c]));
            }
        }
    }
    region.region().filter(|_| level as usize <= rows.len())
}

fn unhurried<'a>(gpu: &'a Gpu, job: &'a Job) -> TimeBudget<'a> {
    TimeBudget::new(gpu, job, f64::MAX, 1.0)
}

#[test]
fn depths_and_regions_of_small_degenerate_sets_are_those_of_brute_force() {
    let gpu = open(Limits::DEFAULT);
    let job = Job::default();
    let config = ProptestConfig { cases: 120, failure_persistence: None, ..ProptestConfig::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let sets = (prop::collection::vec([0..4i32, 0..4, 0..4], 1..12), any::<bool>(), 0..4usize);
    let agrees = |(cells, is_3d, form): (Vec<[i32; 3]>, bool, usize)| {
        // The four forms are: in general position, in a slanting plane, on a line, and within one step of a long line.
        let placed = |[x, y, z]: [i32; 3]| match form {
            0 => IVec3::new(x, y, z) * 4000,
            1 => IVec3::new(x, y, 2 * x + y) * 4000,
            2 => IVec3::new(x, 2 * x, 3 - x) * 4000,
            _ => IVec3::new(x * 700_000_001, x * 432_100_003 + y, x * 123_456_789 + z),
        } * IVec3::new(1, 1, is_3d.into());
        let rows: Vec<IVec3> = cells.into_iter().map(placed).collect();
        let queries: Vec<IVec3> = rows.iter().zip(rows.iter().rev()).map(|(one, other)| one / 2 + other / 2).collect();
        let cache = DepthCache::new(&gpu, &rows, is_3d).unwrap();
        let budget = unhurried(&gpu, &job);
        let wanted = |places: &[IVec3]| places.iter().map(|place| brute_depth(&rows, *place)).collect::<Vec<_>>();
        prop_assert_eq!(pollster::block_on(cache.depths(&budget)).unwrap(), wanted(&rows));
        prop_assert_eq!(
            pollster::block_on(Sweep::depths(&budget, &cache.sites, Some(&queries))).unwrap(),
            wanted(&queries)
        );
        prop_assert_eq!(exact_depth::depth(&rows, queries[0].as_i64vec3(), is_3d) as u32, wanted(&queries[..1])[0]);
        let (deepest, _) = pollster::block_on(cache.deepest(&budget, vec![1, 3])).unwrap();
        for level in [1, 3, deepest, deepest + 1] {
            let found = cache.region(level);
            let wanted = brute_region(&rows, level, is_3d);
            prop_assert_eq!(found.is_some(), wanted.is_some(), "level {}", level);
            if let Some((found, wanted)) = found.zip(wanted) {
                prop_assert_eq!(found.measure == 0.0, wanted.measure == 0.0);
                let is_near = |one: &DVec3| wanted.corners.iter().any(|other| one.distance(*other) < 0.01);
                prop_assert!(found.corners.iter().all(is_near));
                prop_assert!(form == 3 || (found.measure - wanted.measure).abs() <= 1e-5 * wanted.measure);
            }
        }
        Ok(())
    };
    runner.run(&sets, agrees).unwrap();
}

#[test]
fn rows_that_need_several_windows_agree_with_sorting() {
    on_both(async |gpu| {
        let job = Job::default();
        let mut random = Random::seeded(2);
        for (count, is_3d, spread) in [(1500, false, 1e8), (1900, false, 6.0), (270, true, 1e8), (330, true, 3.0)] {
            let row = |_| (1e9 + spread * random.normal()).as_ivec3() * IVec3::new(1, 1, is_3d.into());
            let rows: Vec<IVec3> = (0..count).map(row).collect();
            let cache = DepthCache::new(&gpu, &rows, is_3d).unwrap();
            let budget = unhurried(&gpu, &job);
            // Sweeping every pencil of planes in 3D takes a software GPU most of a minute, so only the set of rows with
            // ties is swept in full.
            if is_3d && (spread > 3.0 || gpu.limits.binding_bytes < Limits::DEFAULT.binding_bytes) {
                let found = Sweep::depths(&budget, &cache.sites, Some(&rows[..9])).await.unwrap();
                assert!(
                    rows.iter()
                        .zip(found)
                        .all(|(row, depth)| exact_depth::depth(&rows, row.as_i64vec3(), true) == depth as usize)
                );
                continue;
            }
            let depths = cache.depths(&budget).await.unwrap();
            for (row, depth) in rows.iter().zip(depths).step_by(7) {
                assert_eq!(exact_depth::depth(&rows, row.as_i64vec3(), is_3d), *depth as usize);
            }
            let levels: Vec<u32> = if is_3d { vec![count / 5] } else { (1..count / 2).step_by(23).collect() };
            cache.compute_regions(&budget, levels.clone()).await.unwrap();
            for (level, region) in levels.into_iter().filter_map(|level| Some((level, cache.region(level)?))) {
                let height = |row: DVec3| {
                    region
                        .planes
                        .iter()
                        .map(|(normal, offset)| (normal.dot(row) - offset) / normal.length())
                        .fold(f64::MIN, f64::max)
                };
                assert!(
                    rows.iter().zip(depths).all(|(row, depth)| (height(row.as_dvec3()) < 1e-4) == (*depth >= level))
                );
                for claim in (0..if is_3d { 40 } else { 6 }).flat_map(|seed| Claim::about(&region, 0, level, 13 * seed))
                {
                    let depth = exact_depth::depth(&rows, claim.place.as_i64vec3(), is_3d) as u32;
                    assert!(
                        (claim.depths[0]..=claim.depths[1]).contains(&depth),
                        "{depth} at level {level} of {count}"
                    );
                }
            }
        }
    });
}

fn table(columns: Vec<(&str, Values)>) -> Rc<Dataset> {
    Rc::new(Dataset::Table(Table {
        frame: Frame::default(),
        columns: columns.into_iter().map(|(name, values)| Array::new(name, 1, values)).collect(),
    }))
}

/// Runs an analysis, and asserts that the result passes Verify.
async fn run(gpu: &Gpu, analysis: &'static DynAnalysis, inputs: &[Rc<Dataset>], settings: Value) -> Result<Outcome> {
    let mut trial = Trial::new(gpu, analysis, inputs.into(), settings).await?;
    let job = Job::default();
    for (resident, dataset) in &mut trial.inputs {
        *dataset = resident.feed().unwrap().whole().await?;
    }
    let mut outcome = trial.compute(gpu, &job).await?;
    let verdict = trial.verify(gpu, &job, &mut outcome).await?;
    assert!(verdict.agrees(), "{}", verdict.headline);
    Ok(outcome)
}

fn fact<'a>(outcome: &'a Outcome, key: &str) -> &'a Value {
    &outcome.facts.iter().find(|fact| fact.key == key).unwrap().value
}

fn saved(outcome: &Outcome, name: &str) -> Vec<f64> {
    let array = named(&outcome.saved.as_ref().unwrap().points().unwrap().attributes, name).unwrap();
    (0..array.len()).map(|row| array.get(row, 0)).collect()
}

/// The corners of three squares about (10, 100), of radius 1, 2 and 3. Each square is rotated a little further than the
/// last, and y is scaled by 100.
fn rings() -> (Vec<f64>, Vec<f64>) {
    let corner = |index: usize| {
        glam::DVec2::from_angle((index % 4) as f64 * std::f64::consts::FRAC_PI_2 + (index / 4) as f64 * 0.4)
            * (1 + index / 4) as f64
    };
    (0..12).map(corner).map(|at| (10.0 + (at.x * 100.0).round() / 100.0, 100.0 + (at.y * 100.0).round())).unzip()
}

#[test]
fn a_bagplot_flags_far_rows_by_name_and_keeps_every_row() {
    on(Limits::DEFAULT, async |gpu| {
        let (mut x, mut y) = rings();
        x.extend([40.0, f64::NAN]);
        y.extend([100.0, 100.0]);
        let names = Values::Text((0..14).map(|row| format!("r{row}")).collect());
        let rows = [table(vec![("name", names), ("b", y.into()), ("a", x.into())])];
        let found = run(&gpu, Bagplot::DYN, &rows, json!({ "columns": ["a", "b"] })).await.unwrap();
        assert_eq!(saved(&found, "outlier"), [&[0.0; 12][..], &[1.0, -1.0]].concat());
        assert_eq!((fact(&found, "outliers"), &found.view.labels[0].1[..]), (&json!([12]), "r12"));
        let (columns, _) = found.saved.as_ref().unwrap().points().unwrap().to_table();
        assert!(columns.columns.iter().map(|column| &column.name).eq(["name", "b", "a", "depth", "outlier"]));

        let wider =
            run(&gpu, Bagplot::DYN, &rows, json!({ "columns": ["a", "b"], "factor": 100, "added": [[10, -9e5]] }))
                .await
                .unwrap();
        assert_eq!((fact(&wider, "outliers"), &wider.view.labels[0].1[..]), (&json!([14]), "added 1"));
        let error = run(&gpu, Bagplot::DYN, &rows, json!({ "columns": ["a", "name"] })).await.err().unwrap();
        assert!(error.is_bad_input() && error.message.contains("holds text"));
    });
}

#[test]
fn groups_are_taken_by_themselves_and_a_flat_bag_flags_nothing() {
    on(Limits::DEFAULT, async |gpu| {
        let (mut x, mut y) = rings();
        x.extend([1.0, 2.0, 3.0, 4.0, 900.0]);
        y.extend([0.1, 0.2, 0.3, 0.4, 90.0]);
        let kinds = Values::Text((0..17).map(|row| if row < 12 { "ring" } else { "line" }.into()).collect());
        let rows = [table(vec![("x", x.into()), ("y", y.into()), ("kind", kinds)])];
        let found = run(&gpu, Bagplot::DYN, &rows, json!({ "group": "kind" })).await.unwrap();
        assert_eq!(saved(&found, "depth")[12..], [1.0, 2.0, 3.0, 2.0, 1.0]);
        assert!(
            saved(&found, "outlier") == [0.0; 17]
                && found.warnings.iter().any(|warning| warning.contains("bag of line is flat"))
        );
        let ring = &fact(&found, "groups")[1];
        assert!(ring["max_depth"] == 6 && (ring["median"][1].as_f64().unwrap() - 100.0).abs() < 1e-6, "{ring}");
    });
}

#[test]
fn logarithms_queries_and_maps_give_the_depths_of_a_grid() {
    on_both(async |gpu| {
        let (x, y): (Vec<f64>, Vec<f64>) = (0..9).map(|row| (10f64.powi(row % 3), f64::from(row / 3))).unzip();
        let rows = table(vec![("x", x.into()), ("y", y.into())]);
        let queries = Rc::new(Dataset::Points(Points {
            planar: true,
            ..Points::new([10.0, 1e9, -1.0].map(|x| DVec3::new(x, 1.0, 0.0)).into())
        }));
        let found = run(&gpu, Depth::DYN, &[rows.clone(), queries], json!({ "log_x": true, "contours": [1, 6] }))
            .await
            .unwrap();
        assert_eq!(saved(&found, "depth"), [5.0, 0.0, -1.0]);
        let contours = fact(&found, "contours");
        assert!((contours[0]["measure"].as_f64().unwrap() - 4.0).abs() < 1e-12 && contours[1]["empty"] == true);
        let map = run(&gpu, map::DepthMap::DYN, &[rows], json!({ "log_x": true, "across": 3 })).await.unwrap();
        assert_eq!(fact(&map, "deepest_node"), 5);
    });
}

#[test]
fn work_that_takes_too_long_is_not_begun_in_earnest() {
    on(Limits::DEFAULT, async |gpu| {
        let mut random = Random::seeded(4);
        let rows = [Rc::new(Dataset::Points(Points::new((0..2000).map(|_| random.point()).collect())))];
        let error = run(&gpu, Depth::DYN, &rows, json!({ "max_seconds": 0 })).await.err().unwrap();
        assert!(error.is_bad_input() && error.message.contains("will take about"), "{error}");
    });
}

#[test]
fn a_sentinel_needs_no_warning_and_a_column_called_depth_is_kept() {
    on(Limits::DEFAULT, async |gpu| {
        let (mut x, mut y) = rings();
        x.push(999_999_999.0);
        y.push(100.0);
        let rows = [table(vec![("x", x.into()), ("y", y.into()), ("depth", vec![7.0; 13].into())])];
        let found = run(&gpu, Depth::DYN, &rows, json!({})).await.unwrap();
        assert!(found.warnings.is_empty(), "{:?}", found.warnings);
        assert_eq!((saved(&found, "depth (input)")[12], saved(&found, "depth")[12]), (7.0, 1.0));
    });
}

#[test]
fn the_middle_of_a_map_is_the_middle_of_its_rows() {
    on(Limits::DEFAULT, async |gpu| {
        let corners = Bounds { min: DVec3::ZERO, max: DVec3::new(1.0, 1000.0, 0.001) }.corners();
        let cube = [Rc::new(Dataset::Points(Points::new(corners.into())))];
        assert_eq!(
            fact(&run(&gpu, map::DepthMap::DYN, &cube, json!({ "across": 7 })).await.unwrap(), "deepest_node"),
            4
        );
    });
}

#[test]
fn outliers_are_counted_and_then_named() {
    on(Limits::DEFAULT, async |gpu| {
        for (far, wanted) in [(&[40.0][..], "1 (row 13)"), (&[40.0, -30.0], "2 (rows 13, 14)")] {
            let (mut x, mut y) = rings();
            x.extend(far);
            y.resize(x.len(), 100.0);
            let rows = [table(vec![("a", x.into()), ("b", y.into())])];
            let found = run(&gpu, Bagplot::DYN, &rows, json!({ "factor": 6 })).await.unwrap();
            assert_eq!(found.facts.iter().find(|fact| fact.key == "outliers").unwrap().text, wanted);
        }
    });
}

#[test]
fn verify_notices_a_depth_that_is_one_off_and_a_bag_of_the_wrong_level() {
    on(Limits::DEFAULT, async |gpu| {
        let (x, y) = rings();
        let rows = table(vec![("a", x.into()), ("b", y.into())]);
        let job = Job::default();
        for analysis in [Depth::DYN, Bagplot::DYN, map::DepthMap::DYN] {
            let mut trial = Trial::new(&gpu, analysis, vec![rows.clone()], json!({})).await.unwrap();
            trial.inputs[0].1 = trial.inputs[0].0.feed().unwrap().whole().await.unwrap();
            let outcome = trial.compute(&gpu, &job).await.unwrap();
            let mut evidence = trial.evidence(&gpu, &job, &outcome).await.unwrap();
            let verify = crate::analysis::verifier(analysis.name).unwrap();
            assert!(verify(&evidence).unwrap().agrees());

            let Dataset::Points(sample) = &mut evidence.sample else { panic!("the sample is not points") };
            let Values::U32(claims) = &mut sample.attributes[0].values else { panic!("there are no claims") };
            if analysis == Bagplot::DYN {
                // Each region is said to be one level deeper than it is.
                claims.chunks_mut(3).filter(|claim| claim[2] == u32::MAX).for_each(|claim| claim[1] += 1);
            } else {
                claims[1..3].iter_mut().for_each(|depth| *depth += 1);
            }
            assert_eq!(verify(&evidence).unwrap().finding, crate::analysis::Finding::Disagrees, "{analysis:?}");
        }
    });
}

#[test]
fn verify_notices_outliers_that_are_flagged_by_another_fence() {
    on(Limits::DEFAULT, async |gpu| {
        let mut random = Random::seeded(5);
        let places: Vec<DVec3> = (0..40).map(|_| random.normal() * random.normal().length()).collect();
        let column = |axis: usize| Values::F64(places.iter().map(|place| place[axis]).collect());
        for names in [&["a", "b"][..], &["a", "b", "c"]] {
            let rows = table(names.iter().zip(0..).map(|(name, axis)| (*name, column(axis))).collect());
            let evidence = async |factor: f64, fraction: f64| {
                let settings = json!({ "columns": names, "factor": factor, "share": fraction });
                let mut trial = Trial::new(&gpu, Bagplot::DYN, vec![rows.clone()], settings).await.unwrap();
                trial.inputs[0].1 = trial.inputs[0].0.feed().unwrap().whole().await.unwrap();
                let outcome = trial.compute(&gpu, &Job::default()).await.unwrap();
                trial.evidence(&gpu, &Job::default(), &outcome).await.unwrap()
            };
            let mut right = evidence(2.0, 0.5).await;
            assert!(Bagplot::DYN.verify.unwrap()(&right).unwrap().agrees());
            let flags = right.sample.points().unwrap().extras[0].clone();
            for (factor, fraction) in [(1.2, 0.5), (8.0, 0.5), (2.0, 0.1)] {
                right.sample = evidence(factor, fraction).await.sample;
                assert_ne!(right.sample.points().unwrap().extras[0], flags, "this fault changes no flag");
                let finding = Bagplot::DYN.verify.unwrap()(&right).unwrap().finding;
                assert_eq!(finding, crate::analysis::Finding::Disagrees, "{names:?} {factor} {fraction}");
            }
        }
    });
}

/// The depth of a row in 2D from the definition: the fewest rows on one side of a line through it and another row, when
/// that line is turned slightly. The coordinates are whole numbers.
fn depth_by_every_line(rows: &[[i128; 2]], own: [i128; 2]) -> f64 {
    let wide = |row: &[i128; 2]| [0, 1].map(|axis| bnum::BInt::<5>::from(row[axis] - own[axis]));
    let offsets: Vec<_> = rows.iter().map(wide).collect();
    let zero = [bnum::BInt::ZERO; 2];
    let mut min = rows.len();
    for line in offsets.iter().filter(|line| **line != zero) {
        for (side, turn) in [(1, 1), (1, -1), (-1, 1), (-1, -1)] {
            let [side, turn] = [side, turn].map(|sign: i32| bnum::BInt::from(sign));
            let is_beside = |[x, y]: &&[bnum::BInt<5>; 2]| {
                [side * (line[0] * *y - line[1] * *x), turn * (line[0] * *x + line[1] * *y)] >= zero
            };
            min = min.min(offsets.iter().filter(is_beside).count());
        }
    }
    min as f64
}

#[test]
fn far_rows_are_outliers_and_the_others_keep_their_exact_depths() {
    on(Limits::DEFAULT, async |gpu| {
        let mut random = Random::seeded(7);
        // The first set has many ties, and the second has nine digits.
        for spread in [4.0, 1e8] {
            let near: Vec<DVec3> = (0..60).map(|_| (spread * random.normal()).round()).collect();
            for far in [&[[1e20, 1.0]][..], &[[2.0, -3.4e37]], &[[1e20, 1.0], [-3.4e37, -2.0], [1e25, -3e24]]] {
                let all: Vec<[f64; 2]> = near.iter().map(|at| [at.x, at.y]).chain(far.iter().copied()).collect();
                let column = |axis: usize| Values::F64(all.iter().map(|row| row[axis]).collect());
                let rows = [table(vec![("a", column(0)), ("b", column(1))])];
                let found = run(&gpu, Bagplot::DYN, &rows, json!({})).await.unwrap();
                let whole: Vec<[i128; 2]> = all.iter().map(|row| row.map(|part| part as i128)).collect();
                let wanted: Vec<f64> = whole.iter().map(|own| depth_by_every_line(&whole, *own)).collect();
                assert_eq!(saved(&found, "depth"), wanted, "{spread} {far:?}");
                let flags = saved(&found, "outlier");
                assert!(flags[60..].iter().all(|flag| *flag == 1.0) && flags[..60].iter().sum::<f64>() < 5.0);
                assert!(found.warnings.is_empty(), "{:?}", found.warnings);
                run(&gpu, map::DepthMap::DYN, &rows, json!({ "across": 5 })).await.unwrap();
            }
        }
    });
}

#[test]
fn a_far_row_is_a_corner_of_the_hull_in_two_and_three_columns() {
    on(Limits::DEFAULT, async |gpu| {
        let mut corners = Bounds { min: DVec3::ZERO, max: DVec3::ONE }.corners().to_vec();
        corners.extend([DVec3::splat(0.5), DVec3::new(0.3, 0.6, 0.2), DVec3::new(-3e38, 0.25, 0.5)]);
        let rows = [Rc::new(Dataset::Points(Points::new(corners)))];
        for (columns, wanted) in [(&["x", "y"][..], 1.5e38), (&["x", "y", "z"], 1e38)] {
            let found = run(&gpu, Depth::DYN, &rows, json!({ "columns": columns, "contours": [1] })).await.unwrap();
            let measure = fact(&found, "contours")[0]["measure"].as_f64().unwrap();
            assert!((measure / wanted - 1.0).abs() < 1e-9 && saved(&found, "depth")[10] == 1.0, "{measure}");
        }
    });
}

#[test]
fn the_wide_sweep_is_exact_with_ties_and_with_far_rows_in_any_direction() {
    on(Limits::DEFAULT, async |gpu| {
        let job = Job::default();
        let budget = unhurried(&gpu, &job);
        let mut random = Random::seeded(11);
        // Over 255 rows, a sweep needs several windows.
        for (count, is_3d) in [(300, false), (24, false), (20, true), (14, true)] {
            let axes = DVec3::new(1.0, 1.0, f64::from(is_3d));
            let (cells, pitch) = if count == 300 || count == 20 { (2e9, 1.0) } else { (4.0, 5e8) };
            let mut place = |index: usize| {
                let near = (cells * random.point()).floor() * pitch;
                let direction = (3.0 * random.point()).floor() - 1.0;
                let distance = [3e9, 1e13, 1e29, 1.4e48][(4.0 * random.fraction()) as usize];
                axes * if index < 8 { near + distance * direction } else { near }
            };
            let rows: Vec<DVec3> = (0..count).map(&mut place).collect();
            let queries: Vec<DVec3> = (4..12).map(place).collect();
            for asked in [None, Some(&queries[..])] {
                let found = wide_depth::on_gpu(&budget, &rows, asked, is_3d).await.unwrap().unwrap();
                let asked = &asked.unwrap_or(&rows)[..found.len().min(24)];
                let exact = |query: &DVec3| exact_depth::depth_among_wide(&rows, *query, is_3d) as u32;
                let wanted: Vec<u32> = asked.iter().map(exact).collect();
                assert_eq!(found[..asked.len()], wanted, "{count} rows");
                assert_eq!(host_sweep::depths(&budget, &rows, asked, is_3d).await.unwrap(), wanted, "{count} rows");
            }
        }
    });
}

#[test]
fn a_far_row_costs_a_large_table_no_depth() {
    on(Limits::DEFAULT, async |gpu| {
        // The rows are so close together that a lattice with room for the far row would merge them.
        let mut random = Random::seeded(12);
        let cluster = |_| (1e3 * random.normal()).round().with_z(0.0);
        let mut rows: Vec<DVec3> = (0..12_000).map(cluster).collect();
        rows.iter_mut().skip(4000).for_each(|row| *row *= 1e5);
        let queries = rows[..3].to_vec();
        rows.push(DVec3::new(-3.4e38, 1e20, 0.0));
        let tables = [&rows, &queries].map(|all| {
            let column = |axis: usize| Values::F64(all.iter().map(|row| row[axis]).collect());
            table(vec![("a", column(0)), ("b", column(1))])
        });
        let found = run(&gpu, Depth::DYN, &tables, json!({})).await.unwrap();
        let wanted = queries.iter().map(|query| exact_depth::depth_among_wide(&rows, *query, false) as f64);
        assert_eq!(saved(&found, "depth"), wanted.collect::<Vec<_>>());
    });
}
