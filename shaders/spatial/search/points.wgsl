// The points that are searched, in Hilbert order, and the boxes around them.
//
// A leaf is eight points in a row. A node of tier 0 holds the boxes of four leaves, and one of any other tier those of
// four nodes of the tier below; so the tree needs no pointers.

// Where the points and boxes that pad the last of each tier lie.
const NOWHERE = 1.0e18f;
// A squared distance that is beyond any real point, and short of those.
const UNBOUNDED = 1.0e36f;

struct Boxes {
    low_x: vec4f,
    low_y: vec4f,
    low_z: vec4f,
    high_x: vec4f,
    high_y: vec4f,
    high_z: vec4f,
}

struct Tiers {
    count: u32,
    // Four thirds of the nodes of tier 0, of which each tier takes three quarters of what is left.
    room: u32,
    points: u32,
}

@group(1) @binding(0) var<uniform> tiers: Tiers;
@group(1) @binding(1) var<storage, read> xs: array<vec4f>;
@group(1) @binding(2) var<storage, read> ys: array<vec4f>;
@group(1) @binding(3) var<storage, read> zs: array<vec4f>;

fn tier_start(tier: u32) -> u32 {
    return tiers.room - (tiers.room >> (2u * tier)) + 2u * tier;
}

fn point_at(i: u32) -> vec3f {
    return vec3f(xs[i / 4u][i % 4u], ys[i / 4u][i % 4u], zs[i / 4u][i % 4u]);
}

fn squared_lengths(x: vec4f, y: vec4f, z: vec4f) -> vec4f {
    return x * x + y * y + z * z;
}

// To points 4 `four` and the three after it.
fn squared_distances(position: vec3f, four: u32) -> vec4f {
    return squared_lengths(xs[four] - position.x, ys[four] - position.y, zs[four] - position.z);
}
