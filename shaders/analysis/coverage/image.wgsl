// Sight across an image. One invocation takes one place, and follows each sight line through the pixels that it
// touches, by exact tests at their corners. It leaps over open ground.

import package::analysis::coverage::site::{LANES, OUTSIDE_REGION, UNSCORED, eyes, in_row, is_in_view, place, place_at, take_place, watch};
import package::gpu::bits::lowest_bit;
import package::gpu::dispatch::Invocation;
import package::gpu::loops::report_cut_loops;
import package::spatial::exact::quick_turn;

struct PixelGrid {
    size: vec2i,
    // A pixel's sides on the lattice, whose origin is the image's corner.
    pitch: vec2i,
}

@group(1) @binding(0) var<uniform> image: PixelGrid;
// Two in a word: a byte of opacity, and one of the pixels from it to the nearest that has any.
@group(1) @binding(1) var<storage, read> pixels: array<u32>;
@group(1) @binding(2) var<storage, read_write> masks: array<u32>;
@group(1) @binding(3) var<storage, read_write> results: array<u32>;

fn pixel_of(at: vec2i) -> vec2i {
    return select(at, at - image.pitch + 1, at < vec2i()) / image.pitch;
}

// Its opacity and its clearance.
fn pixel(mirrored: vec2i, is_mirrored: vec2<bool>) -> vec2u {
    let at = select(mirrored, -1 - mirrored, is_mirrored);
    let within = clamp(at, vec2i(), image.size - 1);
    let number = u32(within.y * image.size.x + within.x);
    let both = pixels[number / 2u] >> (16u * (number % 2u));
    let outside = u32(max(abs(at.x - within.x), abs(at.y - within.y)));
    return vec2u(select(0u, both & 255u, outside == 0u), max((both >> 8u) & 255u, outside));
}

fn is_clear(eye: vec2i, at: vec2i, power: u32) -> bool {
    // Mirrored, so that both coordinates rise.
    let is_mirrored = at < eye;
    let start = select(eye, -eye, is_mirrored);
    let sight = abs(at - eye);
    let home = pixel_of(start);
    let inset = start - home * image.pitch;
    // A line along a border touches the pixels on both sides.
    let twin = vec2i((sight == vec2i()) & (inset == vec2i()));
    let span = vec2f(sight) / vec2f(image.pitch);
    var gone = vec2i();
    var cost = 0u;
    var run = 0u;
    while any(sight != vec2i()) {
        let here = pixel(home + gone, is_mirrored);
        var opacity = here.x;
        if any(twin != vec2i()) {
            opacity = max(opacity, pixel(home + gone - twin, is_mirrored).x);
        }
        cost += select(0u, run, opacity == 0u);
        run = select(max(run, opacity), 0u, opacity == 0u);
        if cost + run > power {
            return false;
        }
        if here.y >= 6u {
            let offset = vec2f(inset) / vec2f(image.pitch);
            let reached = (vec2f(gone) + f32(here.y - 3u) + 0.5 - offset) / max(span, vec2f(1.0e-9));
            let share = select(reached.y, reached.x, span.x >= span.y);
            if share >= 1.0 {
                return true;
            }
            // A pixel too low is put right by the next step, and one too high would not be.
            gone = max(gone, vec2i(floor(offset + share * span - 0.05)));
            continue;
        }
        let corner = (gone + 1) * image.pitch - inset;
        var steps = corner < sight;
        if all(steps) {
            let turn = quick_turn(sight, corner);
            steps = vec2(turn >= 0.0, turn <= 0.0);
        }
        if all(steps) {
            run = max(run, max(pixel(home + gone + vec2i(1, 0), is_mirrored).x, pixel(home + gone + vec2i(0, 1), is_mirrored).x));
        } else if !any(steps) {
            break;
        }
        gone += vec2i(steps);
    }
    return true;
}

@compute @workgroup_size(LANES)
fn see_across_image(invocation: Invocation) {
    if take_place(invocation) {
        let at = place_at().xy;
        var mask = masks[in_row(watch.word)] & ~watch.wanted;
        for (var left = watch.wanted; left != 0u; left &= left - 1u) {
            let eye = eyes[32u * watch.word + lowest_bit(left)];
            let sees = is_in_view(eye, vec3f(vec2f(at - eye.at.xy), 0.0)) && is_clear(eye.at.xy, at, eye.power);
            mask |= u32(sees) << lowest_bit(left);
        }
        masks[in_row(watch.word)] = mask;
        report_cut_loops();
    }
}

// A map's cells within walls are not scored.
@compute @workgroup_size(LANES)
fn leave_out_walls(invocation: Invocation) {
    if take_place(invocation) && pixel(pixel_of(place_at().xy), vec2(false)).x > 0u {
        results[place] = UNSCORED | OUTSIDE_REGION;
    }
}
