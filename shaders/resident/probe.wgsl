// One invocation interpolates a field at one vertex.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::resident::grid::value_at;
import package::resident::vertex::Vertex;

struct Probing {
    is_vector: u32,
    // 4 for a whole vector with its length; 1 for a scalar or a length alone.
    stride: u32,
}

@group(0) @binding(0) var<uniform> probing: Probing;
@group(0) @binding(1) var<storage, read> vertices: array<Vertex>;
@group(0) @binding(2) var<storage, read_write> values: array<f32>;

@compute @workgroup_size(128)
fn probe(invocation: Invocation) {
    let i = invocation_number(invocation, 128u);
    if i >= arrayLength(&vertices) {
        return;
    }
    let value = value_at(vertices[i].position);
    if probing.stride == 1u {
        values[i] = select(value.x, value.w, probing.is_vector != 0u);
        return;
    }
    values[4u * i] = value.x;
    values[4u * i + 1u] = value.y;
    values[4u * i + 2u] = value.z;
    values[4u * i + 3u] = value.w;
}
