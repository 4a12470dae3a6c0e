//! Meshes as CAD programs write them: doubled faces, T-junctions, gaps, slivers and solids that touch.

use std::f64::consts::TAU;

use glam::{DQuat, DVec2, DVec3};
use serde_json::json;

use crate::analysis::testing::{attempt, holding, run};
use crate::spatial::testing::{cloud, corners, cube, resident_mesh, soup};
use octant_gpu::Limits;
use octant_gpu::testing::{on, on_both};

pub type Triangles = Vec<[DVec3; 3]>;

pub fn block(centre: DVec3, half_size: DVec3) -> Triangles {
    corners(&cube(1, |corner| centre + half_size * corner)).collect()
}

/// A capped tube of radius 1 about the z axis. Each side is two triangles as long as the tube.
pub fn tube(sides: u32, length: f64) -> Triangles {
    let rim = |side: u32| DVec2::from_angle(TAU * f64::from(side % sides) / f64::from(sides)).extend(0.0);
    let rise = length * DVec3::Z;
    let slice = |side: u32| {
        let [a, b] = [rim(side), rim(side + 1)];
        [[a, b, b + rise], [a, b + rise, a + rise], [DVec3::ZERO, b, a], [rise, a + rise, b + rise]]
    };
    (0..sides).flat_map(slice).collect()
}

fn reversed(triangles: &[[DVec3; 3]]) -> Triangles {
    triangles.iter().map(|&[a, b, c]| [a, c, b]).collect()
}

/// The same surface with its triangles split, which leaves a T-junction on one edge of each triangle.
fn split(triangles: &[[DVec3; 3]]) -> Triangles {
    triangles.iter().flat_map(|&[a, b, c]| [[a, a.lerp(b, 0.37), c], [a.lerp(b, 0.37), b, c]]).collect()
}

fn with_gaps(triangles: &[[DVec3; 3]], fraction: f64) -> Triangles {
    let shrunk =
        |corners: &[DVec3; 3]| corners.map(|corner| corner.lerp(corners.iter().sum::<DVec3>() / 3.0, fraction));
    triangles.iter().map(shrunk).collect()
}

fn turned(triangles: &[[DVec3; 3]], angle: f64) -> Triangles {
    let turn = DQuat::from_axis_angle(DVec3::new(0.3, 0.5, 0.8).normalize(), angle);
    triangles.iter().map(|corners| corners.map(|corner| turn * corner)).collect()
}

#[test]
fn signs_are_right_with_doubled_faces_t_junctions_and_gaps() {
    on_both(async |gpu| {
        // A sheared cube has edges of 14 degrees, where the nearest face's normal gives the wrong side.
        let shear = |at: DVec3| at + 4.0 * at.z * DVec3::X;
        let solid: Triangles = corners(&cube(1, shear)).collect();
        let unsheared = cloud(200, |random, _| 3.0 * random.point() - 1.5);
        let points = holding(&gpu, &unsheared.iter().copied().map(shear).collect::<Vec<_>>()).await;
        let cases = [
            ("doubled faces", [&solid[..], &solid[4..6]].concat()),
            ("two-sided faces", [reversed(&split(&solid[4..6])), solid.clone()].concat()),
            ("all two-sided", [reversed(&solid), solid.clone()].concat()),
            ("T-junctions", [&split(&solid[..5]), &solid[5..]].concat()),
            ("gaps", with_gaps(&solid, 1e-3)),
            ("gaps, inside out", reversed(&with_gaps(&solid, 1e-3))),
            ("flipped faces", [&reversed(&solid[..2]), &solid[2..]].concat()),
        ];
        for (name, triangles) in cases {
            let mesh = resident_mesh(&gpu, soup(triangles)).await;
            let found = run(&gpu, "distance", &[&points, &mesh], json!({ "signed": true })).await;
            assert!(found.outcome.warnings.is_empty(), "{name}");
            for (at, distance) in unsheared.iter().zip(found.numbers("distance")) {
                assert_eq!(distance < 0.0, at.abs().max_element() < 1.0, "{name} at {at}");
            }
        }
    });
}

#[test]
fn a_sharp_fold_in_an_open_sheet_has_the_right_sides_at_a_t_junction() {
    on(Limits::DEFAULT, async |gpu| {
        let upper = [DVec3::Y, DVec3::NEG_Y, DVec3::new(2.0, 0.0, 0.2)];
        let lower = [DVec3::NEG_Y, DVec3::Y, DVec3::new(2.0, 0.0, -0.2)];
        let fold = resident_mesh(&gpu, soup([split(&[upper]), vec![lower]].concat())).await;
        let outside = cloud(100, |random, _| random.point() - DVec3::new(1.2, 0.5, 0.5));
        let found = run(&gpu, "distance", &[&holding(&gpu, &outside).await, &fold], json!({ "signed": true })).await;
        assert!(found.fact("mesh") == "open" && found.figure("least") > 0.0);
    });
}

#[test]
fn cuts_along_edges_and_through_corners_are_closed_and_counted_once() {
    on_both(async |gpu| {
        let [a, b, c, d] = [(-3.0, -2.0), (3.0, -2.0), (3.0, 9.0), (-3.0, 9.0)].map(|(x, z)| DVec3::new(x, 0.0, z));
        let sheet = vec![[a, b, c], [a, c, d]];
        let pipe = tube(24, 6.0);
        let slab = block(-2.0 * DVec3::Z, DVec3::new(3.0, 3.0, 1.0));
        let cases = [
            ("along edges", pipe.clone(), sheet.clone(), 16.0),
            ("T-junctions", [&split(&pipe[..30]), &pipe[30..]].concat(), split(&sheet), 16.0),
            ("two-sided faces", [pipe.clone(), reversed(&split(&pipe))].concat(), sheet.clone(), 16.0),
            ("gaps", with_gaps(&block(0.3 * DVec3::Y, DVec3::ONE), 2e-5), sheet, 8.0),
            ("resting on a face", block(DVec3::ZERO, DVec3::ONE), slab, 8.0),
        ];
        for (name, one, other, length) in cases {
            for angle in [0.0, 0.9] {
                let one = resident_mesh(&gpu, soup(turned(&one, angle))).await;
                let other = resident_mesh(&gpu, soup(turned(&other, angle))).await;
                let cut = run(&gpu, "intersect", &[&one, &other], json!({})).await;
                assert_eq!([cut.figure("curves"), cut.figure("closed")], [1.0; 2], "{name}, turned by {angle}");
                assert!((cut.figure("length") - length).abs() < 1e-3, "{name}: {}", cut.figure("length"));
            }
        }
    });
}

#[test]
fn samples_spread_along_slivers() {
    on(Limits::DEFAULT, async |gpu| {
        for sides in [64, 512] {
            let mesh = resident_mesh(&gpu, soup(tube(sides, 20.0))).await;
            let found = run(&gpu, "sample", &[&mesh], json!({ "count": 1000 })).await;
            for place in
                cloud(500, |random, _| DVec2::from_angle(TAU * random.fraction()).extend(20.0 * random.fraction()))
            {
                let gap = found.points.position.iter().map(|point| point.distance(place)).fold(f64::MAX, f64::min);
                assert!(gap < 2.0 * found.figure("spacing"), "{sides} sides: {gap} at {place}");
            }
        }
    });
}

#[test]
fn occlusion_has_a_value_where_solids_touch() {
    on_both(async |gpu| {
        let unit = block(DVec3::ZERO, DVec3::ONE);
        let occlusion = async |triangles: Triangles| {
            let mesh = resident_mesh(&gpu, soup(triangles)).await;
            let found = run(&gpu, "occlusion", &[&mesh], json!({})).await;
            found.points.position.iter().copied().zip(found.numbers("occlusion")).collect::<Vec<_>>()
        };
        // At the shared corner, a face of one cube has a quarter of its sky hidden by the other cube.
        for (at, hidden) in occlusion([unit.clone(), block(DVec3::splat(2.0), DVec3::ONE)].concat()).await {
            assert!(if at == DVec3::ONE { (hidden - 0.25).abs() < 0.04 } else { hidden < 0.25 }, "{hidden} at {at}");
        }
        let halves = [0.0, 2.0].map(|x| cube(2, |corner| corner + x * DVec3::X));
        for (at, hidden) in occlusion(halves.iter().flat_map(corners).collect()).await {
            assert_eq!(hidden, f64::from(at == DVec3::X), "at {at}");
        }
        let two_sided = [&unit[..2], &reversed(&unit[..2])].concat();
        assert!(occlusion(two_sided).await.iter().all(|(_, hidden)| *hidden == 0.0));
    });
}

#[test]
fn flipped_triangles_change_neither_occlusion_nor_the_sides_of_a_sheet() {
    on_both(async |gpu| {
        let solids = [block(DVec3::ZERO, DVec3::ONE), block(DVec3::new(2.5, 0.3, 0.2), DVec3::ONE)].concat();
        let trough: Triangles = tube(12, 2.0).chunks(4).take(5).flat_map(|side| reversed(&side[..2])).collect();
        let places = holding(&gpu, &cloud(60, |random, _| 2.0 * random.point() - DVec3::new(1.0, 0.0, 0.0))).await;
        for (sound, every) in [(solids.clone(), 2), (solids, 5), (trough, 3)] {
            let flip =
                |(index, &[a, b, c]): (usize, &[DVec3; 3])| if index % every == 0 { [c, b, a] } else { [a, b, c] };
            let flipped = resident_mesh(&gpu, soup(sound.iter().enumerate().map(flip).collect::<Triangles>())).await;
            let sound = resident_mesh(&gpu, soup(sound)).await;
            let wanted = run(&gpu, "occlusion", &[&sound], json!({})).await;
            let found = run(&gpu, "occlusion", &[&flipped], json!({})).await;
            assert!(found.outcome.warnings.is_empty());
            for (at, hidden) in found.points.position.iter().zip(found.numbers("occlusion")) {
                let twin = wanted.points.position.iter().position(|other| other == at).unwrap();
                assert!((hidden - wanted.numbers("occlusion")[twin]).abs() < 0.04, "{hidden} at {at}");
            }
            if every == 3 {
                let distances = async |mesh| run(&gpu, "distance", &[&places, mesh], json!({ "signed": true })).await;
                let [wanted, found] =
                    [distances(&sound).await, distances(&flipped).await].map(|run| run.numbers("distance"));
                assert!(wanted.iter().zip(found).all(|(a, b)| (a - b).abs() < 1e-5));
            }
        }
    });
}

#[test]
fn a_cut_closes_across_the_cracks_at_t_junctions_but_not_across_a_slot() {
    on(Limits::DEFAULT, async |gpu| {
        let [a, b, c, d] = [(-3.0, -2.0), (3.0, -2.0), (3.0, 9.0), (-3.0, 9.0)].map(|(x, z)| DVec3::new(x, 0.11, z));
        let sheet = resident_mesh(&gpu, soup(vec![[a, b, c], [a, c, d]])).await;
        let pick = |sides: u32, part: std::ops::Range<usize>| -> Triangles {
            tube(sides, 2.0).chunks(4).flat_map(|side| side[part.clone()].to_vec()).collect()
        };
        // The caps have a different number of corners from the wall. Where they overhang the wall, the cut has four
        // short tails.
        for (wall, caps, curves) in [(16, 8, 1.0), (24, 12, 1.0), (24, 16, 1.0), (8, 16, 5.0)] {
            let can = resident_mesh(&gpu, soup([pick(wall, 0..2), pick(caps, 2..4)].concat())).await;
            let cut = run(&gpu, "intersect", &[&can, &sheet], json!({})).await;
            assert_eq!([cut.figure("curves"), cut.figure("closed")], [curves, 1.0], "{wall} and {caps}");
        }
        let strip = |x: f64| {
            let [a, b, c, d] =
                [(x, -1.0), (x + 1.0, -1.0), (x + 1.0, 1.0), (x, 1.0)].map(|(x, y)| DVec3::new(x, y, 1.0));
            [[a, b, c], [a, c, d]]
        };
        let slotted = resident_mesh(&gpu, soup([strip(-1.0), strip(0.01)].concat())).await;
        assert_eq!(run(&gpu, "intersect", &[&slotted, &sheet], json!({})).await.figure("curves"), 2.0);
    });
}

#[test]
fn a_mirrored_part_is_solid_where_it_overlaps_and_a_cavity_is_not() {
    on_both(async |gpu| {
        let block = |centre: DVec3, half: f64| -> Triangles { corners(&cube(2, |at| centre + half * at)).collect() };
        let [mirrored, cavity] = [DVec3::new(1.0, 0.3, 0.2), DVec3::splat(-0.5)];
        let parts = [block(DVec3::ZERO, 1.0), reversed(&block(mirrored, 0.6)), reversed(&block(cavity, 0.4))].concat();
        let places = cloud(600, |random, _| 3.0 * random.point() - 1.2);
        let points = holding(&gpu, &places).await;
        for triangles in [parts.clone(), reversed(&parts)] {
            let mesh = resident_mesh(&gpu, soup(triangles)).await;
            let found = run(&gpu, "distance", &[&points, &mesh], json!({ "signed": true })).await;
            for (at, distance) in places.iter().zip(found.numbers("distance")) {
                let is_in = |centre: DVec3, half: f64| (at - centre).abs().max_element() < half;
                let is_inside = is_in(DVec3::ZERO, 1.0) && !is_in(cavity, 0.4) || is_in(mirrored, 0.6);
                assert_eq!(distance < 0.0, is_inside, "at {at}");
            }
        }
    });
}

#[test]
fn a_mirrored_part_is_found_however_small_and_if_only_a_corner_sticks_out() {
    on(Limits::DEFAULT, async |gpu| {
        let solid: Triangles = corners(&cube(48, |at| at)).collect();
        // The tip of this tetrahedron is 0.002 outside the solid, and covers no probe of the solid's own triangles.
        let tip = DVec3::new(0.02, 0.02, 1.002);
        let [a, b, c] = [(0.1, 0.0), (-0.1, 0.1), (-0.1, -0.1)].map(|(x, y)| tip + DVec3::new(x, y, -0.3));
        let mirrored = reversed(&[[a, b, tip], [b, c, tip], [c, a, tip], [c, b, a]]);
        let mesh = resident_mesh(&gpu, soup([solid, mirrored].concat())).await;
        let places = cloud(20, |random, _| tip - 0.22 * DVec3::Z + 0.02 * (random.point() - 0.5));
        let found = run(&gpu, "distance", &[&holding(&gpu, &places).await, &mesh], json!({ "signed": true })).await;
        assert!(found.figure("greatest") < 0.0);
    });
}

#[test]
fn dense_points_take_the_right_side_from_their_neighbours() {
    on_both(async |gpu| {
        // The points surround the rim of a thin plate, where it enters a second solid.
        let boxes = [(DVec3::ZERO, DVec3::new(1.0, 1.0, 0.004)), (DVec3::new(1.5, 0.0, 0.0), DVec3::splat(0.52))];
        let solid: Triangles = boxes.iter().flat_map(|&(centre, half_size)| block(centre, half_size)).collect();
        let depth = |at: DVec3| {
            let depths = boxes.map(|(centre, half_size)| (half_size - (at - centre).abs()).min_element());
            depths[0].max(depths[1])
        };
        let mut places = cloud(2500, |random, _| DVec3::new(0.99, 0.51, 0.0) + 0.06 * (random.point() - 0.5));
        // In the mouth of a gap, either side is right.
        places.retain(|at| depth(*at).abs() > 1e-3);
        let points = holding(&gpu, &places).await;
        let cracked = with_gaps(&solid, 3e-4);
        let cases = [
            ("gaps", cracked.clone()),
            ("gaps, inside out", reversed(&cracked)),
            ("gaps and two-sided faces", [&reversed(&cracked[..4]), &cracked[..]].concat()),
            ("T-junctions", split(&solid)),
        ];
        for (name, triangles) in cases {
            let mesh = resident_mesh(&gpu, soup(triangles)).await;
            let found = attempt(&gpu, "distance", &[&points, &mesh], json!({ "signed": true })).await.unwrap();
            assert!(found.fact("mesh") == "nearly_closed", "{name}");
            for (at, distance) in places.iter().zip(found.numbers("distance")) {
                assert_eq!(distance < 0.0, depth(*at) > 0.0, "{name} at {at}");
            }
            assert!(found.verdict().agrees(), "{name}");
        }
    });
}
