// One invocation lights one triangle of a translucent mesh, and gives it a key that sorts it from far to near.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::render::facet::facet_corner;
import package::render::paint::{colour_of, matte, paint};
import package::render::veil::pane::Pane;
import package::render::view::towards_camera;

struct Veiling {
    first_triangle: u32,
    first_pane: u32,
    count: u32,
}

@group(1) @binding(0) var<uniform> veiling: Veiling;
@group(1) @binding(1) var<storage, read_write> panes: array<Pane>;
@group(1) @binding(2) var<storage, read_write> keys: array<u32>;
@group(1) @binding(3) var<storage, read_write> order: array<u32>;

@compute @workgroup_size(64)
fn gather_panes(invocation: Invocation) {
    let i = invocation_number(invocation, 64u);
    if i >= veiling.count {
        return;
    }
    let place = veiling.first_pane + i;
    var depth = 0.0;
    for (var corner = 0u; corner < 3u; corner++) {
        let it = facet_corner(3u * (veiling.first_triangle + i) + corner);
        // A sheet that is seen aslant is thicker along the line of sight, which gives it an outline.
        let slant = max(abs(dot(it.detail, towards_camera(it.eye - vec3f(0.0, 0.0, 1.0e-9)))), 0.35);
        let opacity = 1.0 - pow(1.0 - paint.opacity, (1.0 + paint.denser * saturate(it.tone.x)) / slant);
        panes[place].corners[corner] = vec4u(bitcast<vec3u>(it.eye), pack4x8unorm(vec4f(matte(colour_of(it.tone), it.detail).rgb, opacity)));
        depth += it.eye.z;
    }
    panes[place].cut = paint.cut;
    keys[place] = bitcast<u32>(depth) ^ select(0x80000000u, 0xffffffffu, depth < 0.0);
    order[place] = place;
}
