// One invocation finds where one triangle of the other mesh cuts this one's.

import package::gpu::dispatch::Invocation;
import package::resident::vertex::{PackedVertex, position_of};
import package::spatial::bvh::walk::{WALKERS, is_walking, put_down, query, step_near, take_triangle, take_up};
import package::spatial::crossing::{meet_triangle, ray_from};
import package::spatial::triangle::{Transfer, Triangle, rotated, transferred};

@group(0) @binding(0) var<uniform> transfer: Transfer;
@group(0) @binding(1) var<storage, read> others: array<PackedVertex>;
// Two ends each, in no order.
@group(0) @binding(2) var<storage, read_write> segments: array<vec4f>;
// It counts those that found no room, too.
@group(0) @binding(3) var<storage, read_write> segment_count: array<atomic<u32>>;

var<private> found: u32;
var<private> ends: array<vec3f, 2>;

fn comes_first(a: vec3f, b: vec3f) -> bool {
    return select(select(a.z < b.z, a.y < b.y, a.y != b.y), a.x < b.x, a.x != b.x);
}

// Of all the points that are offered, which lie on a line, the two outermost are kept.
fn offer(point: vec3f) {
    if found == 0u {
        ends = array(point, point);
    }
    let reaches = vec3f(distance(point, ends[0]), distance(point, ends[1]), distance(ends[0], ends[1]));
    if max(reaches.x, reaches.y) > reaches.z {
        ends[u32(reaches.x >= reaches.y)] = point;
    }
    found++;
}

// An edge is taken in one direction from both its triangles, so that they get the very same point and their segments join.
fn pierce(one: vec3f, other: vec3f, triangle: Triangle) {
    let start = select(other, one, comes_first(one, other));
    let end = select(one, other, comes_first(one, other));
    if all(start == end) {
        return;
    }
    let meeting = meet_triangle(triangle, ray_from(start, end - start));
    if meeting.is_inside && meeting.scale > 0.0 && meeting.place.x >= 0.0 && meeting.place.x <= meeting.scale {
        offer(select(start + (end - start) * (meeting.place.x / meeting.scale), end, meeting.place.x == meeting.scale));
    }
}

fn corner_of_other(corner: u32) -> vec3f {
    return transferred(transfer, position_of(others[3u * query + corner]));
}

@compute @workgroup_size(WALKERS)
fn cut_triangles(invocation: Invocation) {
    if !take_up(invocation) {
        return;
    }
    let other = Triangle(corner_of_other(0u), corner_of_other(1u), corner_of_other(2u), 0u);
    while is_walking() {
        if !step_near(min(min(other.a, other.b), other.c), max(max(other.a, other.b), other.c), 0.0) {
            continue;
        }
        let pair = array(other, take_triangle());
        found = 0u;
        var edged = pair[0];
        for (var edge = 0u; edge < 6u; edge++) {
            if edge == 3u {
                edged = pair[1];
            }
            pierce(edged.a, edged.b, pair[u32(edge < 3u)]);
            edged = rotated(edged);
        }
        if found > 1u && any(ends[0] != ends[1]) {
            let place = 2u * atomicAdd(&segment_count[0], 1u);
            if place < arrayLength(&segments) {
                segments[place] = vec4f(ends[0], 0.0);
                segments[place + 1u] = vec4f(ends[1], 0.0);
            }
        }
    }
    put_down();
}
