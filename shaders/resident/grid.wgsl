// Trilinear interpolation in a uniform grid, in grid indices. It is done by hand: hardware filtering has 8-bit weights.

import package::gpu::missing::{MISSING, is_missing};

struct GridShape {
    // The index of the last sample along each axis.
    last: vec3i,
    // If not 0, samples are numbered in order and laid out in square layers of side 2^fold_bits.
    fold_bits: u32,
}

// The eight samples around a cell; the digits are x, y and z. A scalar is in x.
struct Corners {
    v000: vec3f,
    v100: vec3f,
    v010: vec3f,
    v110: vec3f,
    v001: vec3f,
    v101: vec3f,
    v011: vec3f,
    v111: vec3f,
}

@group(1) @binding(0) var<uniform> grid: GridShape;
@group(1) @binding(1) var grid_samples: texture_3d<f32>;

fn plain_sample(x: i32, y: i32, z: i32) -> vec3f {
    return textureLoad(grid_samples, vec3i(x, y, z), 0).xyz;
}

fn folded_sample(x: i32, y: i32, z: i32) -> vec3f {
    let number = (z * (grid.last.y + 1) + y) * (grid.last.x + 1) + x;
    let mask = (1 << grid.fold_bits) - 1;
    return plain_sample(number & mask, (number >> grid.fold_bits) & mask, number >> (2u * grid.fold_bits));
}

// Beyond the border the field keeps the border's values.
fn corners_of(cell: vec3i) -> Corners {
    let a = clamp(cell, vec3i(0), grid.last);
    let b = clamp(cell + 1, vec3i(0), grid.last);
    if grid.fold_bits == 0u {
        return Corners(
            plain_sample(a.x, a.y, a.z), plain_sample(b.x, a.y, a.z),
            plain_sample(a.x, b.y, a.z), plain_sample(b.x, b.y, a.z),
            plain_sample(a.x, a.y, b.z), plain_sample(b.x, a.y, b.z),
            plain_sample(a.x, b.y, b.z), plain_sample(b.x, b.y, b.z),
        );
    }
    return Corners(
        folded_sample(a.x, a.y, a.z), folded_sample(b.x, a.y, a.z),
        folded_sample(a.x, b.y, a.z), folded_sample(b.x, b.y, a.z),
        folded_sample(a.x, a.y, b.z), folded_sample(b.x, a.y, b.z),
        folded_sample(a.x, b.y, b.z), folded_sample(b.x, b.y, b.z),
    );
}

// A cell with a corner that has no value has none itself.
fn is_blank(c: Corners) -> bool {
    let near = max(max(c.v000.x, c.v100.x), max(c.v010.x, c.v110.x));
    let far = max(max(c.v001.x, c.v101.x), max(c.v011.x, c.v111.x));
    return is_missing(max(near, far));
}

// Exact where both ends are equal, which `mix` need not be.
fn between(a: vec3f, b: vec3f, t: f32) -> vec3f {
    return a + t * (b - a);
}

fn interpolate(c: Corners, t: vec3f) -> vec3f {
    let near = between(between(c.v000, c.v100, t.x), between(c.v010, c.v110, t.x), t.y);
    let far = between(between(c.v001, c.v101, t.x), between(c.v011, c.v111, t.x), t.y);
    return between(near, far, t.z);
}

// The length of a vector whose squares may underflow.
fn careful_length(v: vec3f) -> f32 {
    let size = max(max(abs(v.x), abs(v.y)), max(abs(v.z), 1e-37));
    return size * length(v / size);
}

// The value at a grid index, and its length in w.
fn value_at(index: vec3f) -> vec4f {
    let cell = floor(index);
    let corners = corners_of(vec3i(cell));
    if is_blank(corners) {
        return vec4f(MISSING);
    }
    let value = interpolate(corners, index - cell);
    return vec4f(value, careful_length(value));
}
