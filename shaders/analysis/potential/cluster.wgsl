// The sources or the targets of one node of the octree. Nodes are in post-order, so the root is the last.

// Bodies are measured so that the root is about this large, and their charges are at most `CHARGE_UNIT`. Then no term
// of an expansion leaves f32's range, from the root down to `CLOSEST`, the least distance at which one is made.
const CLOSEST = 0.00048828125;
const CHARGE_UNIT = 0.000244140625;

struct BodyCluster {
    centre: vec3f,
    // Negative if it has no bodies.
    radius: f32,
    // Of the sorted bodies.
    first: u32,
    end: u32,
    // Its level, above the number of its first descendant.
    link: u32,
    // Of a leaf.
    charge: f32,
}

// Some of the nodes, and where their lists begin among all of them.
struct NodeRun {
    first: u32,
    count: u32,
    first_far: u32,
    first_near: u32,
}

fn level_of(cluster: BodyCluster) -> u32 {
    return cluster.link >> 27u;
}

// A leaf is its own. The node before that is the sibling before this one, if there is one.
fn first_descendant(cluster: BodyCluster) -> u32 {
    return cluster.link & 0x7ffffffu;
}
