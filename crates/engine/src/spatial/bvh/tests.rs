//! Tests of the BVH and its queries.

use super::*;
use crate::spatial::testing::{awkward_meshes, corners, cube, resident_mesh};
use octant_data::random::Random;
use octant_gpu::Limits;
use octant_gpu::testing::{on, on_both};

async fn cast(gpu: &Gpu, bvh: &Bvh, rays: &[(DVec3, DVec3)], casting: CastOptions) -> Vec<Hit> {
    let origins: Vec<_> = rays.iter().map(|(origin, _)| Vertex::at(bvh.frame.local(*origin).as_vec3())).collect();
    let directions: Vec<_> =
        rays.iter().map(|(_, direction)| (direction / bvh.frame.unit).as_vec3().extend(0.0)).collect();
    let rays = Rays {
        are_scattered: true,
        origins: &gpu.upload(&origins).unwrap(),
        transfer: FrameTransfer::NONE,
        directions: &gpu.upload(&directions).unwrap(),
    };
    gpu.read(&bvh.cast(gpu, &Job::default(), &rays, casting).await.unwrap()).await.unwrap()
}

#[test]
fn every_triangle_is_in_the_tree_once() {
    on_both(async |gpu| {
        for (name, mesh) in awkward_meshes() {
            let wanted: Vec<u32> = (0..)
                .zip(corners(&mesh))
                .filter(|(_, [a, b, c])| (a + b + c).is_finite())
                .map(|(number, _)| number)
                .collect();
            let mut found = Vec::new();
            for tree in &resident_mesh(&gpu, mesh).await.bvh(&gpu).await.unwrap().trees {
                found.extend(gpu.read(&tree.corners).await.unwrap().iter().step_by(3).map(|corner| corner.line));
            }
            found.sort_unstable();
            assert_eq!(found, wanted, "{name}");
        }
    });
}

#[test]
fn no_ray_escapes_a_closed_mesh_and_other_tests_let_some() {
    on(Limits::DEFAULT, async |gpu| {
        let mut random = Random::seeded(2);
        let warps: [fn(DVec3) -> DVec3; 3] = [
            |corner| corner,
            |corner| corner.normalize() * DVec3::new(1.0, 0.8, 0.7),
            |corner| corner * DVec3::new(300.0, 1.0, 1.0),
        ];
        for warp in warps {
            let mesh = cube(20, warp);
            let mut rays = Vec::new();
            for [a, b, _] in corners(&mesh) {
                for target in [a, a.midpoint(b), a.lerp(b, random.fraction())] {
                    let origins = [DVec3::ZERO, 0.5 * (random.point() - 0.5), target.with_z(0.0).clamp_length_max(0.5)];
                    rays.extend(origins.map(|origin| (origin, target - origin)));
                }
            }
            let bvh = resident_mesh(&gpu, mesh).await.bvh(&gpu).await.unwrap();
            let leaks = async |casting| {
                cast(&gpu, &bvh, &rays, casting)
                    .await
                    .iter()
                    .filter(|hit| hit.triangle == NONE || (hit.t - 1.0).abs() > 1e-3)
                    .count()
            };
            assert_eq!(leaks(CastOptions::NEAREST).await, 0);
            assert_eq!(leaks(CastOptions { any: true, ..CastOptions::NEAREST }).await, 0);
            assert!(leaks(CastOptions { test: Test::Moller, ..CastOptions::NEAREST }).await > 0);
        }
    });
}

#[test]
fn most_points_of_a_dense_cloud_follow_their_leaders_to_the_right_side() {
    on(Limits::DEFAULT, async |gpu| {
        let mut holed = cube(2, |corner| corner);
        holed.triangles.pop();
        let bvh = resident_mesh(&gpu, holed).await.bvh(&gpu).await.unwrap();
        let mut random = Random::seeded(3);
        let places: Vec<DVec3> = (0..640).map(|_| DVec3::new(1.0, 0.3, 0.6) + 0.03 * (random.point() - 0.5)).collect();
        let vertices: Vec<Vertex> = places.iter().map(|at| Vertex::at(bvh.frame.local(*at).as_vec3())).collect();
        let points = gpu.upload(&vertices).unwrap();
        let job = Job::default();
        let transfer = FrameTransfer::NONE;
        let (feet, sites) = bvh.feet(&gpu, &job, &points, transfer).await.unwrap();
        let query = SideQuery { points: &points, transfer, feet: &feet, sites: &sites, faces_inwards: false };
        let votes = gpu.zeros(places.len()).unwrap();
        assert!(bvh.follow_leaders(&gpu, &job, &query, 2, &votes).await.unwrap().len() < places.len() / 10);
        for (at, votes) in places.iter().zip(gpu.read(&votes).await.unwrap()).filter(|(_, votes)| *votes != 0) {
            assert_eq!(votes == 1, at.x < 1.0, "at {at}");
        }
    });
}
