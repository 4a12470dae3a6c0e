// Marching tetrahedra (Doi and Koide, 1991) in one box of a grid. One invocation takes one sample: the seven edges that
// start there, and the cell whose first corner it is. A corner's bits are x, y and z, and an edge is named by the
// corner that it leads to.

import package::gpu::bits::lowest_bit;
import package::gpu::dispatch::{Invocation, invocation_number};
import package::gpu::missing::is_missing;
import package::resident::grid::{Corners, careful_length, corners_of, interpolate, is_hidden, nearest_sample, value_at};
import package::spatial::vertex::{PackedVertex, packed_vertex};

struct MarchingBox {
    first: vec3u,
    level: f32,
    size: vec3u,
    is_vector: u32,
    // 1 if the grid's axes are left-handed.
    is_mirrored: u32,
}

@group(0) @binding(0) var<uniform> marching: MarchingBox;
// Bit 0: the sample is at or above the level. Bits 1 to 7: the level is crossed on that edge.
@group(0) @binding(1) var<storage, read_write> crossings: array<u32>;
// A count for each sample, which then becomes an inclusive prefix sum.
@group(0) @binding(2) var<storage, read_write> vertex_counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> triangle_counts: array<u32>;
@group(0) @binding(4) var<storage, read_write> vertices: array<PackedVertex>;
@group(0) @binding(5) var<storage, read_write> triangles: array<u32>;

fn corner_offset(corner: u32) -> vec3u {
    return (vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u);
}

fn in_box(sample: u32) -> vec3u {
    return vec3u(sample % marching.size.x, sample / marching.size.x % marching.size.y, sample / marching.size.x / marching.size.y);
}

fn height_of(value: vec3f) -> f32 {
    return select(value.x, careful_length(value), marching.is_vector != 0u) - marching.level;
}

// The six tetrahedra of a cell all run from corner 0 to corner 7, so neighbouring cells split their shared faces alike.
fn tetrahedron(number: u32) -> vec4u {
    let first = number / 2u;
    return vec4u(0u, 1u << first, (1u << first) | (1u << ((first + 1u + number % 2u) % 3u)), 7u);
}

fn are_above(crossed: u32, corners: vec4u) -> vec4u {
    return ((vec4u(crossed & 0xfeu) >> corners) ^ vec4u(crossed)) & vec4u(1u);
}

@compute @workgroup_size(64)
fn find_crossings(invocation: Invocation) {
    let i = invocation_number(invocation, 64u);
    if i >= arrayLength(&crossings) {
        return;
    }
    let at = in_box(i);
    let own = nearest_sample(vec3f(marching.first + at));
    var crossed = u32(height_of(own) >= 0.0);
    var is_cell = !is_hidden(vec3i(marching.first + at));
    for (var corner = 1u; corner < 8u; corner++) {
        let other = nearest_sample(vec3f(marching.first + at + corner_offset(corner)));
        let is_edge = all(at + corner_offset(corner) < marching.size) && !is_missing(max(own.x, other.x));
        crossed |= u32(is_edge && u32(height_of(other) >= 0.0) != (crossed & 1u)) << corner;
        is_cell &= is_edge;
    }
    var count = 0u;
    for (var number = 0u; number < 6u; number++) {
        let above = dot(are_above(crossed, tetrahedron(number)), vec4u(1u));
        count += min(above, 4u - above);
    }
    crossings[i] = crossed;
    vertex_counts[i] = countOneBits(crossed >> 1u);
    triangle_counts[i] = select(0u, count, is_cell);
}

// Along a diagonal the field is not linear, so the level is found by bisection.
fn crossing_on(corners: Corners, direction: vec3f, starts_above: bool) -> vec3f {
    var fraction = 0.5;
    for (var step = 0.25; step > 1.0e-7; step *= 0.5) {
        fraction += select(-step, step, (height_of(interpolate(corners, fraction * direction)) >= 0.0) == starts_above);
    }
    return fraction * direction;
}

fn slope_along(position: vec3f, direction: vec3f) -> f32 {
    let ends = array(value_at(position + 0.5 * direction), value_at(position - 0.5 * direction));
    return select(height_of(ends[0].xyz) - height_of(ends[1].xyz), 0.0, is_missing(max(ends[0].x, ends[1].x)));
}

// The direction of the gradient, as three bytes.
fn packed_gradient(position: vec3f) -> u32 {
    var gradient = vec3f();
    for (var axis = 0u; axis < 3u; axis++) {
        let direction = vec3f(corner_offset(1u << axis));
        gradient = select(gradient, vec3f(slope_along(position, direction)), direction > vec3f());
    }
    return pack4x8snorm(vec4f(gradient / max(careful_length(gradient), 1.0e-37), 0.0));
}

@compute @workgroup_size(64)
fn place_crossings(invocation: Invocation) {
    let i = invocation_number(invocation, 64u);
    if i >= arrayLength(&crossings) || crossings[i] < 2u {
        return;
    }
    let at = marching.first + in_box(i);
    let corners = corners_of(vec3i(at));
    for (var left = crossings[i] & 0xfeu; left != 0u; left &= left - 1u) {
        let position = vec3f(at) + crossing_on(corners, vec3f(corner_offset(lowest_bit(left))), (crossings[i] & 1u) != 0u);
        vertices[vertex_counts[i] - countOneBits(left)] = packed_vertex(position, packed_gradient(position));
    }
}

// The vertex on the edge between two corners of a tetrahedron. The index of one corner has all the bits of the other
// corner's index.
fn vertex_between(cell: u32, ends: vec2u) -> u32 {
    let owner = cell + dot(corner_offset(ends.x & ends.y), vec3u(1u, marching.size.x, marching.size.x * marching.size.y));
    return vertex_counts[owner] - countOneBits(crossings[owner] >> (ends.x ^ ends.y));
}

// Writes one triangle, facing the lower values. Each edge runs from a corner above the level to a corner below it.
fn put_triangle(cell: u32, place: u32, a: vec2u, b: vec2u, c: vec2u) {
    let middles = array(vec3f(corner_offset(a.x) + corner_offset(a.y)), vec3f(corner_offset(b.x) + corner_offset(b.y)), vec3f(corner_offset(c.x) + corner_offset(c.y)));
    let facing = dot(cross(middles[1] - middles[0], middles[2] - middles[0]), vec3f(corner_offset(a.y)) - vec3f(corner_offset(a.x)));
    let is_reversed = (facing < 0.0) != (marching.is_mirrored != 0u);
    triangles[3u * place] = vertex_between(cell, a);
    triangles[3u * place + 1u] = vertex_between(cell, select(b, c, is_reversed));
    triangles[3u * place + 2u] = vertex_between(cell, select(c, b, is_reversed));
}

@compute @workgroup_size(64)
fn join_crossings(invocation: Invocation) {
    let i = invocation_number(invocation, 64u);
    if i >= arrayLength(&crossings) {
        return;
    }
    var place = select(triangle_counts[max(i, 1u) - 1u], 0u, i == 0u);
    for (var number = 0u; place < triangle_counts[i] && number < 6u; number++) {
        let corners = tetrahedron(number);
        let flags = are_above(crossings[i], corners);
        // The corners above the level come first.
        var sorted = vec4u();
        var above = 0u;
        for (var corner = 0u; corner < 4u; corner++) {
            let slot = select(3u - (corner - above), above, flags[corner] != 0u);
            sorted = select(sorted, vec4u(corners[corner]), vec4u(0u, 1u, 2u, 3u) == vec4u(slot));
            above += flags[corner];
        }
        if above == 1u {
            put_triangle(i, place, sorted.xy, sorted.xz, sorted.xw);
        } else if above == 3u {
            put_triangle(i, place, sorted.xw, sorted.yw, sorted.zw);
        } else if above == 2u {
            put_triangle(i, place, sorted.xz, sorted.xw, sorted.yw);
            put_triangle(i, place + 1u, sorted.xz, sorted.yw, sorted.yz);
        }
        place += min(above, 4u - above);
    }
}
