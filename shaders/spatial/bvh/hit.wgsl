// What queries find.

// A miss has the triangle `NONE`. So has a ray with no origin or no direction, whose t is missing.
struct Hit {
    t: f32,
    u: f32,
    v: f32,
    triangle: u32,
}

// The nearest place on a mesh.
struct Foot {
    // From it to the point.
    offset: vec3f,
    triangle: u32,
}
