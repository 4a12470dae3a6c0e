struct Vertex {
    position: vec3f,
    // Neighbours in a buffer of lines are joined if this is the same for both.
    line: u32,
}

// The `line` of a point that has no position.
const ABSENT = 0xffffffffu;
