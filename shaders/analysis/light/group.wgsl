// The discs of one node of the octree, as a whole. Nodes are in post-order, so the root is the last.

// Above this level the tree parts discs by where they face and whether they shine, and not by where they are.
const SORTING_LEVELS = 2u;

struct DiscGroup {
    // By area.
    centre: vec3f,
    radius: f32,
    axis: vec3f,
    // No normal is further from the axis, as a chord.
    cone: f32,
    // No disc's centre is further along the axis.
    thickness: f32,
    area: f32,
    // Its share of the lights, each of which counts alike, whatever its brightness.
    importance: f32,
    level: u32,
    first: u32,
    end: u32,
    // A leaf is its own. The node before that is the sibling before this one, if there is one.
    first_descendant: u32,
    // Lamps and the sky neither block light nor take any.
    is_solid: u32,
}

// Around the discs that block.
struct Shell {
    low: vec3f,
    first_descendant: u32,
    high: vec3f,
    is_solid: u32,
}

// How far a group may reach along a direction.
fn extent_along(own: DiscGroup, way: vec3f) -> f32 {
    return min(own.radius, own.radius * length(cross(own.axis, way)) + own.thickness);
}
