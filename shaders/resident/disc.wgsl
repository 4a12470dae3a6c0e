// A point as a piece of surface.

const DISC_NEIGHBOURS = 12u;

struct Disc {
    position: vec3f,
    // Within this it blocks light and is drawn. It reaches the corners of the point's own share of the surface.
    radius: f32,
    normal: vec3f,
    area: f32,
    // It ends at a crease or a border, where an offset's product with one of these is 1.
    cut: vec3f,
    second_cut: vec3f,
}

// Two directions in its plane.
fn plane_of(normal: vec3f) -> mat2x3f {
    let across = normalize(cross(normal, select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), abs(normal.x) > 0.7)));
    return mat2x3f(across, cross(normal, across));
}
