// One translucent triangle, lit, in eye space.

struct Pane {
    // Each is a position's bits, and a colour with its opacity.
    corners: array<vec4u, 3>,
    cut: f32,
}
