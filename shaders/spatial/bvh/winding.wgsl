// One invocation counts how often a mesh winds around one point: the sheets that a ray from it leaves, less those it enters.

import package::gpu::dispatch::Invocation;
import package::resident::vertex::{ABSENT, PackedVertex, position_of};
import package::spatial::bvh::walk::{
    WALKERS, beam_from, is_fresh, is_walking, put_down, query, step_along, stop_walking, take_triangle, take_up
};
import package::spatial::crossing::{Ray, ray_from, sheared};
import package::spatial::triangle::{Transfer, Triangle, transferred, unit_normal_of};

// Along no face or diagonal of a machined part.
const SLANT = vec3f(1.0, 0.7371243, 0.5193187);

@group(0) @binding(0) var<uniform> transfer: Transfer;
@group(0) @binding(1) var<storage, read> vertices: array<PackedVertex>;
@group(0) @binding(2) var<storage, read_write> windings: array<i32>;

// 1 if the ray's line enters through it, -1 if it leaves, and else 0. A line through an edge or a corner is taken to lie a
// little aside, so that exactly one of the triangles there has it.
fn passage(it: Triangle, ray: Ray) -> f32 {
    let coordinates = transpose(mat3x3f(it.a - ray.origin, it.b - ray.origin, it.c - ray.origin));
    let x = sheared(coordinates, ray.across);
    let y = sheared(coordinates, ray.up);
    let left = x.yzx * y.zxy;
    let right = y.yzx * x.zxy;
    let aside = select(sign(y.yzx - y.zxy), sign(x.zxy - x.yzx), y.yzx == y.zxy);
    let sides = select(select(vec3f(-1.0), vec3f(1.0), left > right), aside, left == right);
    return select(0.0, sides.x, all(sides == sides.yzx));
}

@compute @workgroup_size(WALKERS)
fn count_windings(invocation: Invocation) {
    if !take_up(invocation) {
        return;
    }
    var winding = select(windings[query], 0, is_fresh());
    if vertices[query].w == ABSENT {
        stop_walking();
    }
    let point = transferred(transfer, position_of(vertices[query]));
    let ray = ray_from(point, select(SLANT, -SLANT, point < vec3f()));
    let beam = beam_from(ray.origin, ray.direction);
    while is_walking() {
        if !step_along(beam, 1.0e30) {
            continue;
        }
        let triangle = take_triangle();
        let way = passage(triangle, ray);
        if way != 0.0 && way * dot(point - triangle.a, unit_normal_of(triangle)) > 0.0 {
            winding -= i32(way);
        }
    }
    windings[query] = winding;
    put_down();
}
