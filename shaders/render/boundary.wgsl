// The six faces of a grid, with the field interpolated at every pixel.

import package::render::paint::{colour_of, matte, paint, tone_of};
import package::render::view::{Fragment, square_corner, to_clip, to_eye, unit_or};
import package::resident::grid::{grid, value_at};

@vertex
fn place(@builtin(vertex_index) number: u32) -> Fragment {
    let face = number / 6u;
    let corner = vec3f(square_corner(number % 6u), f32(face % 2u));
    let share = select(select(corner.zxy, corner.yzx, face >= 2u), corner, face >= 4u);
    var fragment: Fragment;
    fragment.detail = share * vec3f(grid.last);
    fragment.eye = to_eye(fragment.detail);
    fragment.clip = to_clip(fragment.eye);
    return fragment;
}

@fragment
fn shade(fragment: Fragment) -> @location(0) vec4f {
    let normal = unit_or(cross(dpdx(fragment.eye), dpdy(fragment.eye)), vec3f(0.0, 0.0, 1.0));
    let tone = select(tone_of(value_at(fragment.detail)[paint.offset]), vec2f(0.0, 1.0), paint.stride == 0u);
    return matte(colour_of(tone), normal);
}
