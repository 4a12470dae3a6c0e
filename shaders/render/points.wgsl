// Six invocations make a square for one point, which is shaded as a ball.

import package::render::paint::{colour_of, glossy, paint, tone_at};
import package::render::view::{Fragment, nothing, pixel_at, square_corner, to_clip, to_eye, towards_camera, view};
import package::resident::vertex::{ABSENT, Vertex};

@group(0) @binding(3) var<storage, read> vertices: array<Vertex>;

@vertex
fn expand(@builtin(vertex_index) number: u32) -> Fragment {
    let index = number / 6u;
    if vertices[index].line == ABSENT {
        return nothing();
    }
    var fragment: Fragment;
    fragment.eye = to_eye(vertices[index].position);
    fragment.across = 2.0 * square_corner(number % 6u) - 1.0;
    let radius = 0.5 * paint.width * pixel_at(fragment.eye);
    fragment.clip = to_clip(fragment.eye + radius * (vec3f(fragment.across, 0.0) + 2.0 * towards_camera(fragment.eye)));
    fragment.tone = tone_at(index);
    fragment.vertex = index;
    return fragment;
}

// A cloud of millions has a pixel for each point.
@vertex
fn dot_only(@builtin(vertex_index) index: u32) -> Fragment {
    if vertices[index].line == ABSENT {
        return nothing();
    }
    var fragment: Fragment;
    fragment.eye = to_eye(vertices[index].position);
    fragment.clip = to_clip(fragment.eye);
    fragment.tone = tone_at(index);
    fragment.vertex = index;
    return fragment;
}

// What is further away is darker.
fn faded(fragment: Fragment) -> vec3f {
    let depth = (view.z_range.x - fragment.eye.z) / max(view.z_range.x - view.z_range.y, 1e-3);
    return colour_of(fragment.tone) * mix(1.1, 0.68, saturate(depth));
}

@fragment
fn shade(fragment: Fragment) -> @location(0) vec4f {
    let height = 1.0 - dot(fragment.across, fragment.across);
    if height < 0.0 {
        discard;
    }
    return glossy(faded(fragment), vec3f(fragment.across, sqrt(max(height, 0.0))), fragment.eye);
}
