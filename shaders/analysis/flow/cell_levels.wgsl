// Marching tetrahedra (Doi and Koide, 1991) in a range of a mesh's cells, in each cell's parametric coordinates. One
// invocation takes one cell.
import package::analysis::flow::isosurface::{height_of, marching, tetrahedron, triangle_counts, triangles, vertices, corner_offset};
import package::gpu::dispatch::{Invocation, invocation_number};
import package::resident::cells::{adjugate, any_is_missing, corners_of_cell, is_tetrahedron, positions_of, trilinear, trilinear_slopes, values_of};
import package::resident::grid::careful_length;
import package::spatial::vertex::packed_vertex;

// The cell's corner positions and corner values. Each array holds the bottom face, and then the differences from the
// bottom face to the top face.
var<private> places: array<mat4x3f, 2>;
var<private> held: array<mat4x3f, 2>;
// A bit for each corner that is at or above the level.
var<private> above: u32;

// A tetrahedron is treated as the first of the six tetrahedra in its parallelepiped.
fn as_hexahedron(corners: mat4x3f) -> array<mat4x3f, 2> {
    let rise = corners[3] - corners[2];
    return array(mat4x3f(corners[0], corners[1], corners[0] + corners[2] - corners[1], corners[2]), mat4x3f(rise, rise, rise, rise));
}

// Loads a cell, and returns the number of its tetrahedra.
fn take_cell(cell: u32) -> u32 {
    let corners = corners_of_cell(cell);
    let is_simple = is_tetrahedron(corners);
    let top = select(corners.top, corners.bottom, is_simple);
    let values = array(values_of(corners.bottom), values_of(top));
    places = array(positions_of(corners.bottom), positions_of(top) - positions_of(corners.bottom));
    held = array(values[0], values[1] - values[0]);
    for (var corner = 0u; corner < 8u; corner++) {
        above |= u32(height_of(values[corner / 4u][corner % 4u]) >= 0.0) << corner;
    }
    if is_simple {
        places = as_hexahedron(places[0]);
        held = as_hexahedron(held[0]);
        above = (above & 3u) | ((above & 4u) << 1u) | ((above & 8u) << 4u);
    }
    return select(select(6u, 1u, is_simple), 0u, any_is_missing(values[0]) || any_is_missing(values[1]));
}

fn flags_of(corners: vec4u) -> vec4u {
    return (vec4u(above) >> corners) & vec4u(1u);
}

@compute @workgroup_size(64)
fn count_in_cells(invocation: Invocation) {
    let i = invocation_number(invocation, 64u);
    if i < arrayLength(&triangle_counts) {
        var count = 0u;
        for (var left = take_cell(marching.first.x + i); left > 0u; left--) {
            let high = dot(flags_of(tetrahedron(left - 1u)), vec4u(1u));
            count += min(high, 4u - high);
        }
        triangle_counts[i] = count;
    }
}

// Finds the crossing between a corner above the level and a corner below it, by bisection.
fn crossing(ends: vec2u) -> vec3f {
    var fraction = 0.5;
    for (var step = 0.25; step > 1.0e-7; step *= 0.5) {
        fraction += select(-step, step, height_of(trilinear(held[0], held[1], mix(vec3f(corner_offset(ends.x)), vec3f(corner_offset(ends.y)), fraction))) >= 0.0);
    }
    return mix(vec3f(corner_offset(ends.x)), vec3f(corner_offset(ends.y)), fraction);
}

fn gradient_at(along: vec3f) -> vec3f {
    let value = trilinear(held[0], held[1], along);
    let sides = trilinear_slopes(places[0], places[1], along);
    let rates = select(vec3f(1.0, 0.0, 0.0), value / max(careful_length(value), 1.0e-37), marching.is_vector != 0u) * trilinear_slopes(held[0], held[1], along);
    let gradient = adjugate(sides) * rates * sign(determinant(sides));
    return gradient / max(careful_length(gradient), 1.0e-37);
}

// Writes one triangle, facing the lower values.
fn put_triangle(place: u32, edges: array<vec2u, 3>) {
    var corners: array<vec3f, 3>;
    var uphill = vec3f();
    for (var corner = 0u; corner < 3u; corner++) {
        let along = crossing(edges[corner]);
        corners[corner] = trilinear(places[0], places[1], along);
        let gradient = gradient_at(along);
        uphill += gradient;
        vertices[3u * place + corner] = packed_vertex(corners[corner], pack4x8snorm(vec4f(gradient, 0.0)));
    }
    let is_reversed = u32(dot(cross(corners[1] - corners[0], corners[2] - corners[0]), uphill) > 0.0);
    triangles[3u * place] = 3u * place;
    triangles[3u * place + 1u] = 3u * place + 1u + is_reversed;
    triangles[3u * place + 2u] = 3u * place + 2u - is_reversed;
}

@compute @workgroup_size(64)
fn cut_cells(invocation: Invocation) {
    let i = invocation_number(invocation, 64u);
    var place = select(triangle_counts[max(i, 1u) - 1u], 0u, i == 0u);
    if i >= arrayLength(&triangle_counts) || place == triangle_counts[i] {
        return;
    }
    for (var left = take_cell(marching.first.x + i); left > 0u; left--) {
        let corners = tetrahedron(left - 1u);
        let flags = flags_of(corners);
        // The corners above the level come first.
        var sorted = vec4u();
        var high = 0u;
        for (var corner = 0u; corner < 4u; corner++) {
            let slot = select(3u - (corner - high), high, flags[corner] != 0u);
            sorted = select(sorted, vec4u(corners[corner]), vec4u(0u, 1u, 2u, 3u) == vec4u(slot));
            high += flags[corner];
        }
        for (var part = 0u; part < min(high, 4u - high); part++) {
            let first = select(select(sorted.xz, sorted.xy, high == 1u), sorted.zw, high == 3u);
            let last = select(select(sorted.yw, sorted.xz, high == 1u), sorted.yw, high == 3u);
            put_triangle(place, array(first, select(sorted.xw, sorted.yz, part == 1u), last));
            place++;
        }
    }
}
