// One invocation moves one computed value into a field's texture.

import package::gpu::dispatch::{Invocation, invocation_number};

struct Pouring {
    // Among the texture's texels.
    first: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> pouring: Pouring;
@group(0) @binding(1) var<storage, read> values: array<f32>;
@group(0) @binding(2) var scalars: texture_storage_3d<r32float, write>;
@group(0) @binding(3) var vectors: texture_storage_3d<rgba32float, write>;

fn texel_at(i: u32, size: vec3u) -> vec3u {
    let number = pouring.first + i;
    return vec3u(number % size.x, number / size.x % size.y, number / size.x / size.y);
}

@compute @workgroup_size(256)
fn pour_scalars(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i < pouring.count {
        textureStore(scalars, texel_at(i, textureDimensions(scalars)), vec4f(values[i]));
    }
}

@compute @workgroup_size(256)
fn pour_vectors(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i < pouring.count {
        textureStore(vectors, texel_at(i, textureDimensions(vectors)), vec4f(values[4u * i], values[4u * i + 1u], values[4u * i + 2u], 0.0));
    }
}
