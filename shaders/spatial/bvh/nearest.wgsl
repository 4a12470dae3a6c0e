// The nearest place on a mesh to each point, and which way the surface faces there. One invocation takes one point.

import package::gpu::dispatch::Invocation;
import package::gpu::missing::NONE;
import package::resident::vertex::{ABSENT, PackedVertex, packed_vertex, position_of};
import package::spatial::bvh::hit::Foot;
import package::spatial::bvh::walk::{
    WALKERS, is_fresh, is_walking, put_down, query, step_near, stop_walking, take_triangle, take_up
};
import package::spatial::triangle::{
    Transfer, Triangle, normal_of, starting_at, touches, transferred, unit_along, unit_normal_of
};

// The edge that a foot lies on, or twice the corner that it is at. Inside a triangle, `start` is its normal.
struct Site {
    offset: vec3f,
    is_inside: bool,
    start: vec3f,
    end: vec3f,
}

@group(0) @binding(0) var<uniform> transfer: Transfer;
@group(0) @binding(1) var<storage, read> vertices: array<PackedVertex>;
@group(0) @binding(2) var<storage, read_write> feet: array<Foot>;
// A start that is a normal, or nothing, is marked `ABSENT`.
@group(0) @binding(3) var<storage, read_write> found_starts: array<PackedVertex>;
@group(0) @binding(4) var<storage, read_write> found_ends: array<PackedVertex>;
@group(0) @binding(5) var<storage, read> starts: array<PackedVertex>;
@group(0) @binding(6) var<storage, read> ends: array<PackedVertex>;
@group(0) @binding(7) var<storage, read_write> normals: array<vec4f>;

fn square_of(vector: vec3f) -> f32 {
    return dot(vector, vector);
}

fn on_edge(point: vec3f, start: vec3f, end: vec3f) -> Site {
    let along = saturate(dot(point - start, end - start) / max(square_of(end - start), 1.0e-36));
    return Site(point - start - along * (end - start), false, select(start, end, along == 1.0), select(end, start, along == 0.0));
}

fn nearer(one: Site, other: Site) -> Site {
    if square_of(other.offset) < square_of(one.offset) {
        return other;
    }
    return one;
}

fn nearest_on(it: Triangle, point: vec3f) -> Site {
    let ab = it.b - it.a;
    let bc = it.c - it.b;
    let ca = it.a - it.c;
    let normal = unit_normal_of(it);
    let sides = normal * mat3x3f(cross(ab, point - it.a), cross(bc, point - it.b), cross(ca, point - it.c));
    let border = nearer(nearer(on_edge(point, it.a, it.b), on_edge(point, it.b, it.c)), on_edge(point, it.c, it.a));
    let height = dot(point - it.a, normal);
    // The sides of a triangle with no area are noise, so the foot must also lie as near the border as an edge is long.
    if all(sides > vec3f()) && square_of(border.offset - height * normal) <= min(square_of(ab), square_of(bc)) {
        return Site(height * normal, true, normal, normal);
    }
    return border;
}

@compute @workgroup_size(WALKERS)
fn find_feet(invocation: Invocation) {
    if !take_up(invocation) {
        return;
    }
    var foot = Foot(vec3f(1.0e18), NONE);
    if !is_fresh() {
        foot = feet[query];
    }
    if vertices[query].w == ABSENT {
        stop_walking();
    }
    let point = transferred(transfer, position_of(vertices[query]));
    var best = Site(foot.offset, true, vec3f(), vec3f());
    var has_improved = is_fresh();
    while is_walking() {
        if !step_near(point, point, square_of(best.offset)) {
            continue;
        }
        let triangle = take_triangle();
        let site = nearest_on(triangle, point);
        if square_of(site.offset) < square_of(best.offset) {
            best = site;
            foot.triangle = triangle.number;
            has_improved = true;
        }
    }
    if has_improved {
        feet[query] = Foot(best.offset, foot.triangle);
        found_starts[query] = packed_vertex(best.start, select(0u, ABSENT, best.is_inside));
        found_ends[query] = packed_vertex(best.end, 0u);
    }
    put_down();
}

// Adds up the normals of the triangles at an edge, or at a corner by their angles there. Unlike any one triangle's, that
// sum tells inside from outside at the sharpest point (Baerentzen and Aanaes).
@compute @workgroup_size(WALKERS)
fn sum_normals(invocation: Invocation) {
    if !take_up(invocation) {
        return;
    }
    let start = position_of(starts[query]);
    let end = position_of(ends[query]);
    var sum = select(normals[query].xyz, vec3f(), is_fresh());
    if starts[query].w == ABSENT {
        sum = start;
        stop_walking();
    }
    while is_walking() {
        if !step_near(start, start, 0.0) {
            continue;
        }
        let it = starting_at(take_triangle(), start);
        if touches(it, start, end) {
            let sides = array(unit_along(it.b - start), unit_along(it.c - start));
            let angle = 2.0 * atan2(length(sides[0] - sides[1]), max(length(sides[0] + sides[1]), 1.0e-18));
            sum += unit_along(normal_of(it)) * select(1.0, angle, all(start == end));
        }
    }
    normals[query] = vec4f(sum, 0.0);
    put_down();
}
