struct Vertex {
    position: vec3f,
    // Neighbours in a buffer of lines are joined if this is the same for both.
    line: u32,
}

// The `line` of a point that has no position.
const ABSENT = 0xffffffffu;

// The same bytes. Drivers move a struct field by field and a vector at once, which counts in a kernel that does little else.
alias PackedVertex = vec4u;

fn packed_vertex(position: vec3f, line: u32) -> PackedVertex {
    return vec4u(bitcast<vec3u>(position), line);
}

fn position_of(vertex: PackedVertex) -> vec3f {
    return bitcast<vec3f>(vertex.xyz);
}
