// One invocation places one corner of one triangle.

import package::render::paint::{colour_of, matte, tone_at};
import package::render::view::{Fragment, nothing, to_clip, to_eye, unit_or};
import package::resident::vertex::{ABSENT, Vertex};

@group(0) @binding(3) var<storage, read> vertices: array<Vertex>;
@group(0) @binding(4) var<storage, read> triangles: array<u32>;

@vertex
fn place(@builtin(vertex_index) number: u32) -> Fragment {
    let first = number - number % 3u;
    let a = vertices[triangles[first]];
    let b = vertices[triangles[first + 1u]];
    let c = vertices[triangles[first + 2u]];
    if max(max(a.line, b.line), c.line) == ABSENT {
        return nothing();
    }
    let index = triangles[number];
    let sides = array(to_eye(b.position) - to_eye(a.position), to_eye(c.position) - to_eye(a.position));
    var fragment: Fragment;
    fragment.eye = to_eye(vertices[index].position);
    fragment.clip = to_clip(fragment.eye);
    fragment.detail = unit_or(cross(sides[0], sides[1]), vec3f(0.0, 0.0, 1.0));
    fragment.tone = tone_at(index);
    fragment.vertex = index;
    return fragment;
}

@fragment
fn shade(fragment: Fragment) -> @location(0) vec4f {
    return matte(colour_of(fragment.tone), normalize(fragment.detail));
}
