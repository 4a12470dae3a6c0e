// Finds the closest point on a mesh to each query point, and the angle-weighted pseudonormal there (Baerentzen and
// Aanaes, 2005). One invocation handles one point.

import package::gpu::dispatch::Invocation;
import package::gpu::missing::NONE;
import package::spatial::vertex::{ABSENT, PackedVertex, packed_vertex, position_of};
import package::spatial::bvh::hit::{BEHIND, Facet, Foot, packed_facet};
import package::spatial::bvh::walk::{
    WALKERS, is_fresh, is_walking, suspend_walk, query, step_near, stop_walking, take_triangle, resume_walk
};
import package::spatial::triangle::{
    FrameTransfer, Triangle, has_width, largest, normal_of, rotated, transferred, unit_along, unit_normal_of
};

const PI = 3.14159265;
// A triangle touches a site if it is this close, as a fraction of the site's coordinates. This tolerance bridges
// T-junctions.
const TOUCHING = 2.0e-6;

// The closest point on a triangle. If that point is in the triangle's interior, `place` holds the normal instead.
struct ClosestPoint {
    offset: vec3f,
    is_inside: bool,
    place: vec3f,
}

@group(0) @binding(0) var<uniform> transfer: FrameTransfer;
@group(0) @binding(1) var<storage, read> vertices: array<PackedVertex>;
@group(0) @binding(2) var<storage, read_write> feet: array<Foot>;
// A site that holds a normal, or nothing, is marked `ABSENT`. Any other site is marked `BEHIND` or 0.
@group(0) @binding(3) var<storage, read_write> found_sites: array<PackedVertex>;
@group(0) @binding(4) var<storage, read> sites: array<PackedVertex>;
// The sum of the normals, and then of their weights.
@group(0) @binding(5) var<storage, read_write> normals: array<vec4f>;
// The first triangle in the file that touches each site, as `packed_facet` gives it.
@group(0) @binding(6) var<storage, read_write> firsts: array<vec4u>;

fn square_of(vector: vec3f) -> f32 {
    return dot(vector, vector);
}

fn on_edge(point: vec3f, start: vec3f, end: vec3f) -> ClosestPoint {
    let along = saturate(dot(point - start, end - start) / max(square_of(end - start), 1.0e-36));
    return ClosestPoint(point - start - along * (end - start), false, select(start + along * (end - start), end, along == 1.0));
}

fn nearer(one: ClosestPoint, other: ClosestPoint) -> ClosestPoint {
    if square_of(other.offset) < square_of(one.offset) {
        return other;
    }
    return one;
}

fn on_border(it: Triangle, point: vec3f) -> ClosestPoint {
    return nearer(nearer(on_edge(point, it.a, it.b), on_edge(point, it.b, it.c)), on_edge(point, it.c, it.a));
}

fn nearest_on(it: Triangle, point: vec3f) -> ClosestPoint {
    let ab = it.b - it.a;
    let bc = it.c - it.b;
    let ca = it.a - it.c;
    let normal = unit_normal_of(it);
    let sides = normal * mat3x3f(cross(ab, point - it.a), cross(bc, point - it.b), cross(ca, point - it.c));
    let border = on_border(it, point);
    let height = dot(point - it.a, normal);
    // For a triangle with no area the signs in `sides` are noise. So the projected point must also lie within an edge's
    // length of the border.
    if all(sides > vec3f()) && square_of(border.offset - height * normal) <= min(square_of(ab), square_of(bc)) {
        return ClosestPoint(height * normal, true, normal);
    }
    return border;
}

@compute @workgroup_size(WALKERS)
fn find_feet(invocation: Invocation) {
    if !resume_walk(invocation) {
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
    var best = ClosestPoint(foot.offset, true, vec3f());
    var has_improved = is_fresh();
    var side = 0u;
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
            side = select(0u, BEHIND, dot(site.offset, normal_of(triangle)) < 0.0);
        }
    }
    if has_improved {
        feet[query] = Foot(best.offset, foot.triangle);
        found_sites[query] = packed_vertex(best.place, select(side, ABSENT, best.is_inside));
    }
    suspend_walk();
}

// The angle that a triangle fills around a point at a corner, on an edge or in the interior. The angle is 0 if the
// triangle does not touch the point.
fn angle_around(triangle: Triangle, place: vec3f, reach_squared: f32) -> f32 {
    let squares = vec3f(square_of(triangle.a - place), square_of(triangle.b - place), square_of(triangle.c - place));
    if any(squares <= vec3f(reach_squared)) {
        var it = triangle;
        if squares.y < min(squares.x, squares.z) {
            it = rotated(it);
        } else if squares.z < squares.x {
            it = rotated(rotated(it));
        }
        let sides = array(unit_along(it.b - it.a), unit_along(it.c - it.a));
        return 2.0 * atan2(length(sides[0] - sides[1]), max(length(sides[0] + sides[1]), 1.0e-18));
    }
    if square_of(on_border(triangle, place).offset) <= reach_squared {
        return PI;
    }
    return select(0.0, 2.0 * PI, square_of(nearest_on(triangle, place).offset) <= reach_squared);
}

// Sums the normals of the triangles that touch a site, weighted by their angles there. Unlike the normal of a single
// triangle, this pseudonormal tells inside from outside even at the sharpest point.
@compute @workgroup_size(WALKERS)
fn sum_normals(invocation: Invocation) {
    if !resume_walk(invocation) {
        return;
    }
    let place = position_of(sites[query]);
    let reach = TOUCHING * max(largest(abs(place)), 0.05);
    var sum = select(normals[query], vec4f(), is_fresh());
    var first = select(firsts[query], vec4u(0u, 0u, 0u, NONE), is_fresh());
    if sites[query].w == ABSENT {
        sum = vec4f(place, 1.0);
        stop_walking();
    }
    while is_walking() {
        if !step_near(place, place, reach * reach) {
            continue;
        }
        let triangle = take_triangle();
        let normal = unit_normal_of(triangle);
        let angle = angle_around(triangle, place, reach * reach);
        // A triangle that only fills a T-junction has no width, and its normal is noise.
        if angle > 0.0 && has_width(triangle) {
            sum += angle * vec4f(normal, 1.0);
            if triangle.number < first.w {
                let centroid = (triangle.a + triangle.b + triangle.c) / 3.0;
                first = packed_facet(Facet(normal, unit_along(centroid - place)), triangle.number);
            }
        }
    }
    normals[query] = sum;
    firsts[query] = first;
    suspend_walk();
}
