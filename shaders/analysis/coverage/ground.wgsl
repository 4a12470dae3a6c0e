// A terrain as triangles through its cells' centres, each square split from north-west to south-east.

import package::gpu::missing::{MISSING, is_missing};
import package::resident::grid::{folded, grid, texel};

struct Ground {
    // From one centre to the next on the lattice, whose origin is the first.
    pitch: vec2i,
    // The drop at a distance of 1.
    bend: f32,
    target_height: f32,
}

@group(2) @binding(0) var<uniform> ground: Ground;

// Its height is `base + rise`, apart so that small differences keep their digits. Off the surface `base` is missing.
struct Foothold {
    cell: vec2i,
    within: vec2f,
    base: f32,
    rise: f32,
}

// Where a line meets an edge.
struct Crossing {
    corner: vec2i,
    step: vec2i,
    share: f32,
}

// Beyond the border, the border's.
fn height(cell: vec2i) -> f32 {
    let at = vec3i(clamp(cell, vec2i(), grid.last.xy), 0);
    if grid.fold_bits != 0u {
        return texel(folded(at)).x;
    }
    return texel(at).x;
}

fn is_known(cell: vec2i) -> bool {
    return all(cell == clamp(cell, vec2i(), grid.last.xy)) && !is_missing(height(cell));
}

fn foothold(at: vec2i) -> Foothold {
    let cell = at / ground.pitch;
    let rest = at - cell * ground.pitch;
    var hold = Foothold(cell, vec2f(rest) / vec2f(ground.pitch), height(cell), 0.0);
    if any(rest != vec2i()) {
        let weights = vec2f(abs(hold.within.x - hold.within.y), min(hold.within.x, hold.within.y));
        let side = select(vec2i(0, 1), vec2i(1, 0), hold.within.x > hold.within.y);
        let others = select(vec2f(hold.base), vec2f(height(cell + side), height(cell + 1)), weights > vec2f());
        hold.rise = dot(weights, others - hold.base);
        hold.base = select(hold.base, MISSING, is_missing(max(others.x, others.y)));
    }
    hold.base = select(hold.base, MISSING, any(at < vec2i()) || any(at > grid.last.xy * ground.pitch));
    return hold;
}

// Edges lie on three families of lines, on which this is a whole number: columns, rows and diagonals.
fn level(family: u32, at: vec2f) -> f32 {
    return vec3f(at, at.x - at.y)[family];
}

// `at` is on line number `line` of the family. Both count from `cell`.
fn crossing(family: u32, cell: vec2i, at: vec2f, line: i32) -> Crossing {
    let along = select(at.x, at.y, family == 0u);
    let whole = i32(floor(along));
    let corner = select(vec2i(whole, select(line, whole - line, family == 2u)), vec2i(line, whole), family == 0u);
    return Crossing(cell + corner, vec2i(vec2(family != 0u, family != 1u)), along - floor(along));
}

// Whether a triangle that is present has this edge, or with no step this corner.
fn is_on_surface(corner: vec2i, step: vec2i) -> bool {
    var way = vec2i(1, 0);
    var is_found = false;
    for (var turn = 0; turn < 6; turn++) {
        let next = vec2i(way.x - way.y, way.x);
        let has_edge = any(vec3(all(step == vec2i()), all(step == way), all(step == next)));
        is_found |= has_edge && is_known(corner + way) && is_known(corner + next);
        way = next;
    }
    return is_found && is_known(corner);
}
