// Sight among triangles. Every eye first sees what is in its view. Then one invocation takes one sight line through
// the BVH: any hit ends one with no power, and the others find their next crossing in each pass.

import package::analysis::coverage::site::{LANES, eyes, in_row, is_in_view, place, place_at, stretch, take_place, watch};
import package::gpu::bits::lowest_bit;
import package::gpu::dispatch::{Invocation, invocation_number};
import package::spatial::bvh::walk::{
    WALKERS, beam_from, is_walking, put_down, query, step_along, stop_walking, take_triangle, take_up
};
import package::spatial::crossing::{Ray, hit_at, meet_triangle, ray_from};
import package::spatial::triangle::{Triangle, largest, unit_normal_of};

// Of the coordinates: an end that is this near a triangle's plane lies in it, and crossings this near are one.
const CONTACT = 2.0e-6;
const NOWHERE = 1.0e30;

struct Progress {
    reached: f32,
    // Negative once all of them are known.
    crossings: f32,
    next: vec2f,
}

@group(3) @binding(0) var<uniform> to_frame: mat4x4f;
@group(3) @binding(1) var<storage, read_write> masks: array<atomic<u32>>;
@group(3) @binding(2) var<storage, read_write> progress: array<Progress>;
@group(3) @binding(3) var<storage, read_write> going_on: array<u32>;

@compute @workgroup_size(LANES)
fn see_in_view(invocation: Invocation) {
    if take_place(invocation) {
        let at = place_at();
        var mask = 0u;
        for (var left = watch.wanted; left != 0u; left &= left - 1u) {
            let eye = eyes[32u * watch.word + lowest_bit(left)];
            mask |= u32(is_in_view(eye, vec3f(at - eye.at))) << lowest_bit(left);
        }
        atomicStore(&masks[in_row(watch.word)], mask);
    }
}

// Sets the place, and gives the eye's bit.
fn take_line(line: u32) -> u32 {
    place = stretch.first + line % stretch.count;
    return line / stretch.count;
}

fn in_frame(at: vec3i) -> vec3f {
    return (to_frame * vec4f(vec3f(at), 1.0)).xyz;
}

fn within_edge(so_far: vec2f, ray: Ray, inwards: vec3f, corner: vec3f) -> vec2f {
    let inside = dot(inwards, ray.origin - corner) + CONTACT * length(inwards);
    let rate = dot(inwards, ray.direction);
    if abs(rate) < 1.0e-20 {
        return select(vec2f(NOWHERE, 0.0), so_far, inside > 0.0);
    }
    return select(vec2f(so_far.x, min(so_far.y, -inside / rate)), vec2f(max(so_far.x, -inside / rate), so_far.y), rate > 0.0);
}

// From where to where the open sight line lies on a triangle. If it does not, the first is the greater.
fn contact(triangle: Triangle, ray: Ray, reach: f32, near: f32) -> vec2f {
    let normal = unit_normal_of(triangle);
    let height = dot(normal, ray.origin - triangle.a);
    let are_in_plane = abs(vec2f(height, height + reach * dot(normal, ray.direction))) <= vec2f(near);
    if all(are_in_plane) {
        var part = vec2f(8.0 * near, reach - 8.0 * near);
        part = within_edge(part, ray, cross(normal, triangle.b - triangle.a), triangle.a);
        part = within_edge(part, ray, cross(normal, triangle.c - triangle.b), triangle.b);
        return within_edge(part, ray, cross(normal, triangle.a - triangle.c), triangle.c);
    }
    let t = hit_at(meet_triangle(triangle, ray)).x;
    return select(vec2f(NOWHERE, 0.0), vec2f(t), all(vec3(t > 0.0, t < reach, !any(are_in_plane))));
}

@compute @workgroup_size(WALKERS)
fn find_crossings(invocation: Invocation) {
    if !take_up(invocation) {
        return;
    }
    let bit = take_line(query);
    let eye = eyes[32u * watch.word + bit];
    let at = place_at();
    let has_power = eye.power >= 255u;
    var own = Progress(0.0, 0.0, vec2f(NOWHERE));
    if has_power {
        own = progress[query];
    }
    if ((atomicLoad(&masks[in_row(watch.word)]) >> bit) & 1u) == 0u || own.crossings < 0.0 || all(at == eye.at) {
        stop_walking();
    }
    let origin = in_frame(eye.at);
    let way = (to_frame * vec4f(vec3f(at - eye.at), 0.0)).xyz;
    let reach = max(largest(abs(way)), 1.0e-20);
    let near = CONTACT * max(largest(max(abs(origin), abs(origin + way))), 0.5);
    let ray = ray_from(origin, way / reach);
    let beam = beam_from(origin, ray.direction);
    while is_walking() {
        if !step_along(beam, select(reach, min(reach, own.next.x), own.next.x > 0.0)) {
            continue;
        }
        let part = contact(take_triangle(), ray, reach, near);
        if part.x > part.y {
            continue;
        } else if !has_power {
            atomicAnd(&masks[in_row(watch.word)], ~(1u << bit));
            stop_walking();
        } else if part.y > own.reached && (own.next.x == 0.0 || part.x < own.next.x) {
            own.next = vec2f(part.x, part.y + 2.0 * near);
        }
    }
    if has_power {
        progress[query] = own;
    }
    put_down();
}

@compute @workgroup_size(LANES)
fn count_crossings(invocation: Invocation) {
    let line = invocation_number(invocation, LANES);
    if line >= arrayLength(&progress) {
        return;
    }
    let bit = take_line(line);
    let own = progress[line];
    let crossings = own.crossings + f32(own.next.x > own.reached);
    if own.next.x == 0.0 {
        progress[line].crossings = -1.0;
    } else if crossings > f32(eyes[32u * watch.word + bit].power / 255u) {
        atomicAnd(&masks[in_row(watch.word)], ~(1u << bit));
        progress[line] = Progress(0.0, -1.0, vec2f());
    } else {
        progress[line] = Progress(own.next.y, crossings, vec2f());
        going_on[0] = 1u;
    }
}
