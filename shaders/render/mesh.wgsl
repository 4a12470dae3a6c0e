// One invocation places one corner of one triangle.

import package::render::facet::facet_corner;
import package::render::paint::{colour_of, matte, paint};
import package::render::view::{Fragment, unit_or};

@vertex
fn place(@builtin(vertex_index) number: u32) -> Fragment {
    return facet_corner(number);
}

fn lit(fragment: Fragment) -> vec4f {
    return matte(colour_of(fragment.tone), unit_or(fragment.detail, vec3f(0.0, 0.0, 1.0)));
}

@fragment
fn shade(fragment: Fragment) -> @location(0) vec4f {
    return lit(fragment);
}

// Apart from `shade`, since a shader that may discard loses the early depth test.
@fragment
fn shade_open(fragment: Fragment) -> @location(0) vec4f {
    if fragment.eye.z > paint.cut {
        discard;
    }
    return lit(fragment);
}

// An area of a 2D plot.
@fragment
fn tint(fragment: Fragment) -> @location(0) vec4f {
    return paint.opacity * vec4f(colour_of(fragment.tone), 1.0);
}
