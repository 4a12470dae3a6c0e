// One invocation interpolates a field at a few vertices in a row. They often share a cell, and loading its corners
// is most of the cost.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::resident::grid::{Corners, corners_of, value_within};
import package::resident::vertex::{PackedVertex, position_of};

const RUN = 4u;

// Whether the scalar is a vector's length.
override OF_VECTOR: bool = false;

@group(0) @binding(0) var<storage, read> vertices: array<PackedVertex>;
@group(0) @binding(1) var<storage, read_write> scalars: array<f32>;
// With the length in w.
@group(0) @binding(2) var<storage, read_write> vectors: array<vec4f>;

var<private> cell: vec3f;
var<private> corners: Corners;

fn probe(vertex: u32) -> vec4f {
    let index = position_of(vertices[vertex]);
    if vertex % RUN == 0u || any(floor(index) != cell) {
        cell = floor(index);
        corners = corners_of(vec3i(cell));
    }
    return value_within(corners, index - cell);
}

@compute @workgroup_size(128)
fn probe_scalar(invocation: Invocation) {
    let first = RUN * invocation_number(invocation, 128u);
    for (var i = first; i < min(first + RUN, arrayLength(&vertices)); i++) {
        let value = probe(i);
        scalars[i] = select(value.x, value.w, OF_VECTOR);
    }
}

@compute @workgroup_size(128)
fn probe_vector(invocation: Invocation) {
    let first = RUN * invocation_number(invocation, 128u);
    for (var i = first; i < min(first + RUN, arrayLength(&vertices)); i++) {
        vectors[i] = probe(i);
    }
}
