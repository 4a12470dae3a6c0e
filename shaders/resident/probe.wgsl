// One invocation interpolates a field at one vertex.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::resident::grid::value_at;
import package::resident::vertex::{PackedVertex, position_of};

// Whether the scalar is a vector's length.
override OF_VECTOR: bool = false;

@group(0) @binding(0) var<storage, read> vertices: array<PackedVertex>;
@group(0) @binding(1) var<storage, read_write> scalars: array<f32>;
// With the length in w.
@group(0) @binding(2) var<storage, read_write> vectors: array<vec4f>;

@compute @workgroup_size(256)
fn probe_scalar(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i < arrayLength(&vertices) {
        let value = value_at(position_of(vertices[i]));
        scalars[i] = select(value.x, value.w, OF_VECTOR);
    }
}

@compute @workgroup_size(256)
fn probe_vector(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i < arrayLength(&vertices) {
        vectors[i] = value_at(position_of(vertices[i]));
    }
}
