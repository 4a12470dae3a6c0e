// A node holds the boxes of up to four children, first nodes and then single triangles, in 64 bytes.

// Boxes are f16 offsets from the node's origin, rounded outwards. This unit keeps them in range.
const BOX_UNIT = 1.0 / 16384.0;
// Of a distance: twice what the box test and the watertight test can be off by together.
const SLACK = 1.0 / 524288.0;

struct Quad {
    // The origin, whose three lowest bytes are also the number of the first triangle. Then the number of the first child
    // node, above four bits for the children that are triangles and four for those that are nodes.
    head: vec4u,
    // Two words of low ends, and two of high.
    x: vec4u,
    y: vec4u,
    z: vec4u,
}

const LEAF = 0x80000000u;

// While building: a triangle's index with `LEAF`, or the number of a pair.
struct Cluster {
    low: vec3f,
    link: u32,
    high: vec3f,
}

fn united(a: Cluster, b: Cluster) -> Cluster {
    return Cluster(min(a.low, b.low), 0u, max(a.high, b.high));
}

fn half_area(cluster: Cluster) -> f32 {
    let size = max(cluster.high - cluster.low, vec3f());
    return dot(size, size.yzx);
}
