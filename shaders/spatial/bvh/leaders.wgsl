// Carries the winding number from the leader of a group of nearby points to the other points, along short segments.
// `leaders.rs` describes the method.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::gpu::missing::NONE;
import package::spatial::vertex::{ABSENT, PackedVertex, position_of};
import package::spatial::bvh::hit::{BEHIND, Foot, Passage, vote_for};
import package::spatial::bvh::walk::{
    WALKERS, beam_from, is_fresh, is_walking, suspend_walk, query, step_along, stop_walking, take_triangle, resume_walk
};
import package::spatial::crossing::{crossing_sign, ray_from};
import package::spatial::triangle::{FrameTransfer, transferred, unit_along, unit_normal_of};

// Must equal the constant in `leaders.rs`.
const GROUP_SIZE = 32u;

struct FollowingParams {
    // A point that is further than this from its leader does not follow the leader.
    max_length: f32,
    // The winding number inside the solid: 1 if the mesh faces outwards, and -1 if it faces inwards.
    inner_winding: i32,
}

@group(0) @binding(0) var<uniform> transfer: FrameTransfer;
@group(0) @binding(1) var<uniform> following: FollowingParams;
@group(0) @binding(2) var<storage, read> vertices: array<PackedVertex>;
@group(0) @binding(3) var<storage, read> feet: array<Foot>;
@group(0) @binding(4) var<storage, read> sites: array<PackedVertex>;
@group(0) @binding(5) var<storage, read_write> leaders: array<u32>;
// Each point's segment to its leader, and then each point's segment to its second leader. A segment holds the point's
// winding number less the leader's, and the number of crossings.
@group(0) @binding(6) var<storage, read_write> segments: array<vec2i>;
// The first ray of every leader, then the second ray of every leader, and so on.
@group(0) @binding(7) var<storage, read> passages: array<Passage>;
@group(0) @binding(8) var<storage, read_write> votes: array<u32>;
@group(0) @binding(9) var<storage, read_write> is_pending: array<u32>;

fn point_at(index: u32) -> vec3f {
    return transferred(transfer, position_of(vertices[index]));
}

// One invocation takes one group. The point furthest from the surface leads, because rounding affects it least.
@compute @workgroup_size(64)
fn choose_leaders(invocation: Invocation) {
    let group = invocation_number(invocation, 64u);
    if group >= arrayLength(&leaders) {
        return;
    }
    var leader = group * GROUP_SIZE;
    var max_square = 0.0;
    for (var i = group * GROUP_SIZE; i < min((group + 1u) * GROUP_SIZE, arrayLength(&feet)); i++) {
        let foot = feet[i];
        if foot.triangle != NONE && dot(foot.offset, foot.offset) > max_square {
            max_square = dot(foot.offset, foot.offset);
            leader = i;
        }
    }
    leaders[group] = leader;
}

fn may_follow(point: u32, leader: u32) -> bool {
    let have_feet = feet[point].triangle != NONE && feet[leader].triangle != NONE;
    return have_feet && distance(point_at(point), point_at(leader)) <= following.max_length;
}

// No triangle is nearer to a point than its foot, so a segment is clear if those two empty balls cover it.
fn is_surely_clear(point: u32, leader: u32) -> bool {
    return distance(point_at(point), point_at(leader)) <= 0.99 * (length(feet[point].offset) + length(feet[leader].offset));
}

// The group before or after a point's own, whichever is nearer in the order.
fn second_group(point: u32) -> u32 {
    let group = point / GROUP_SIZE;
    let is_early = point % GROUP_SIZE < GROUP_SIZE / 2u || group + 1u == arrayLength(&leaders);
    return min(select(group + 1u, group - 1u, is_early && group > 0u), arrayLength(&leaders) - 1u);
}

// One invocation takes one segment.
@compute @workgroup_size(WALKERS)
fn cross_segments(invocation: Invocation) {
    if !resume_walk(invocation) {
        return;
    }
    let point = query % arrayLength(&feet);
    let first_leader = leaders[point / GROUP_SIZE];
    let leader = select(first_leader, leaders[second_group(point)], query != point);
    if is_surely_clear(point, first_leader) || is_surely_clear(point, leader) || !may_follow(point, leader) {
        stop_walking();
    }
    let start = point_at(point);
    let end = point_at(leader);
    let span = distance(start, end);
    var crossed = select(segments[query], vec2i(), is_fresh());
    let ray = ray_from(start, unit_along(end - start));
    let beam = beam_from(ray.origin, ray.direction);
    while is_walking() {
        if !step_along(beam, 1.001 * span) {
            continue;
        }
        let triangle = take_triangle();
        let sense = crossing_sign(triangle, ray);
        if sense == 0.0 {
            continue;
        }
        let normal = sense * unit_normal_of(triangle);
        if dot(start - triangle.a, normal) > 0.0 && dot(end - triangle.a, normal) <= 0.0 {
            crossed += vec2i(-i32(sense), 1);
        }
    }
    segments[query] = crossed;
    suspend_walk();
}

// Whether all the rays of a group's leader found one winding number, and none met coincident faces.
fn is_unanimous(group: u32) -> bool {
    for (var ray = group; ray < arrayLength(&passages); ray += arrayLength(&leaders)) {
        if passages[ray].winding != passages[group].winding || passages[ray].sheets < passages[ray].crossings {
            return false;
        }
    }
    return true;
}

// Whether a group's leader and the segment to that leader give a point this winding number.
fn leads_to(point: u32, group: u32, crossed: vec2i, winding: i32) -> bool {
    return may_follow(point, leaders[group]) && is_unanimous(group) && passages[group].winding + crossed.x == winding;
}

// 1 if the tangent plane at a point's foot separates the point from `other`, and otherwise 0.
fn expected_crossings(point: u32, other: u32) -> i32 {
    let offset = feet[point].offset;
    return i32(dot(point_at(other) - point_at(point) + offset, offset) < 0.0);
}

fn is_behind_its_triangle(point: u32) -> bool {
    let site = sites[point];
    return select(site.w == BEHIND, dot(feet[point].offset, position_of(site)) < 0.0, site.w == ABSENT);
}

// One invocation takes one point.
@compute @workgroup_size(256)
fn follow_leaders(invocation: Invocation) {
    let point = invocation_number(invocation, 256u);
    if point >= arrayLength(&votes) {
        return;
    }
    let group = point / GROUP_SIZE;
    let leader = leaders[group];
    let crossed = segments[point];
    let is_inside = is_behind_its_triangle(point) == (following.inner_winding > 0);
    let winding = select(0, following.inner_winding, is_inside);
    let is_expected = crossed.y == expected_crossings(point, leader) && crossed.y == expected_crossings(leader, point);
    let is_confirmed = is_surely_clear(point, leader)
        || (second_group(point) != group && leads_to(point, second_group(point), segments[arrayLength(&votes) + point], winding));
    let is_settled = is_expected && is_confirmed && leads_to(point, group, crossed, winding);
    votes[point] = vote_for(is_inside, u32(is_settled));
    is_pending[point] = u32(!is_settled);
}
