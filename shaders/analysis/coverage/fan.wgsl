// Sight among walls. The turn about each eye is cut into wedges. Each has a distance within which nothing blocks, a
// horizon beyond which all is hidden, and a list of the walls before that, which settle the places between exactly.
// Distances are |x| + |y|. In the first kernels one invocation takes one eye and one wall.

import package::analysis::coverage::site::{LANES, eyes, in_row, is_in_view, place_at, take_place, watch};
import package::analysis::coverage::walls::{Shortlist, bearing, is_clear, walls};
import package::gpu::bits::lowest_bit;
import package::gpu::dispatch::{Invocation, invocation_number};
import package::gpu::loops::report_cut_loops;
import package::spatial::exact::exact_turn;

// Of a wedge, and of a distance: far more than rounding moves either.
const OVERLAP = 0.01;
const MARGIN = 1.002;
// With more power than this, an eye's range is its only horizon.
const MOST_ROUNDS = 7u;

struct Fan {
    wedges_each: u32,
    first_pair: u32,
    pairs: u32,
    // Round n finds where n + 1 walls have surely been crossed.
    round: u32,
}

struct Wedge {
    near: f32,
    horizon: f32,
    first: u32,
    end: u32,
}

@group(2) @binding(0) var<uniform> fan: Fan;
@group(2) @binding(1) var<storage, read> known_horizons: array<f32>;
@group(2) @binding(2) var<storage, read_write> distances: array<atomic<u32>>;
@group(2) @binding(3) var<storage, read_write> cursors: array<atomic<u32>>;
@group(2) @binding(4) var<storage, read_write> entries: array<u32>;
@group(2) @binding(5) var<storage, read_write> packed_wedges: array<Wedge>;
@group(2) @binding(6) var<storage, read> wedges: array<Wedge>;
@group(2) @binding(7) var<storage, read_write> masks: array<u32>;

// A wall as one eye sees it, anticlockwise, from wedge to wedge. `end` may be past a whole turn.
struct Arc {
    eye: u32,
    wall: u32,
    start: f32,
    end: f32,
    along: vec2f,
    area: f32,
    nearest: f32,
}

fn taxicab(way: vec2f) -> f32 {
    return abs(way.x) + abs(way.y);
}

fn arc_of(invocation: Invocation) -> Arc {
    let number = invocation_number(invocation, LANES);
    let pair = fan.first_pair + number;
    var arc = Arc(pair / arrayLength(&walls), pair % arrayLength(&walls), 1.0, -1.0, vec2f(), 0.0, 0.0);
    if number >= fan.pairs || eyes[arc.eye].range < 0.0 {
        return arc;
    }
    var ends = walls[arc.wall] - eyes[arc.eye].at.xyxy;
    ends = select(ends, ends.zwzw, all(ends.xy == vec2i()));
    ends = select(ends, ends.xyxy, all(ends.zw == vec2i()));
    let area = exact_turn(ends.xy, ends.zw);
    ends = select(ends, ends.zwxy, area < 0.0);
    let bearings = vec2f(bearing(vec2f(ends.xy)), bearing(vec2f(ends.zw)));
    let scale = f32(fan.wedges_each) / 4.0;
    arc.start = (4.0 + bearings.x) * scale;
    arc.end = (4.0 + bearings.y + select(0.0, 4.0, bearings.y < bearings.x - 1.0)) * scale;
    arc.along = vec2f(ends.zw - ends.xy);
    arc.area = abs(area);
    if area != 0.0 {
        arc.nearest = max(taxicab(vec2f(ends.xy)) / MARGIN - taxicab(arc.along) * MARGIN, 0.0);
    }
    // Rounding can swap the ends of a wall that points at the eye, and hide that one through it has two bearings.
    arc.end = select(arc.end, arc.start + 2.0 * scale, area == 0.0 && dot(vec2f(ends.xy), vec2f(ends.zw)) < 0.0);
    return arc;
}

fn wedge_number(arc: Arc, wedge: f32) -> u32 {
    return arc.eye * fan.wedges_each + u32(wedge) % fan.wedges_each;
}

// The least and the greatest distance of the wall's line within a wedge.
fn distances_within(arc: Arc, wedge: f32) -> vec2f {
    let turns = 4.0 * fract((wedge % f32(fan.wedges_each) + vec2f(-OVERLAP, 1.0 + OVERLAP)) / f32(fan.wedges_each));
    let x = abs(turns - 2.0) - 1.0;
    let y = (1.0 - abs(x)) * select(vec2f(-1.0), vec2f(1.0), turns < vec2f(2.0));
    let rates = x * arc.along.y - y * arc.along.x;
    let doubt = 1.0e-5 * taxicab(arc.along) + 1.0e-9;
    let fastest = max(max(rates.x, rates.y) + doubt, doubt) * MARGIN;
    let slowest = (min(rates.x, rates.y) - doubt) / MARGIN;
    return vec2f(max(arc.area / fastest, arc.nearest), select(1.0e30, arc.area / slowest, slowest > doubt));
}

// One invocation takes one wedge.
@compute @workgroup_size(LANES)
fn begin_round(invocation: Invocation) {
    let wedge = invocation_number(invocation, LANES);
    if wedge < arrayLength(&distances) {
        let eye = eyes[wedge / fan.wedges_each];
        let horizon = select(1.5 * max(eye.range, 0.0), known_horizons[wedge], eye.power / 255u < fan.round);
        atomicStore(&distances[wedge], bitcast<u32>(horizon));
    }
}

@compute @workgroup_size(LANES)
fn lower_horizons(invocation: Invocation) {
    let arc = arc_of(invocation);
    if arc.end < 0.0 || arc.area == 0.0 {
        return;
    }
    let power = eyes[arc.eye].power / 255u;
    if power < fan.round || power > MOST_ROUNDS {
        return;
    }
    for (var wedge = ceil(arc.start + 2.0 * OVERLAP); wedge + 1.0 + 2.0 * OVERLAP < arc.end; wedge += 1.0) {
        let within = distances_within(arc, wedge);
        if fan.round == 0u || within.x > known_horizons[wedge_number(arc, wedge)] {
            atomicMin(&distances[wedge_number(arc, wedge)], bitcast<u32>(within.y));
        }
    }
}

fn shortlist(arc: Arc, is_counting: bool) {
    for (var wedge = floor(arc.start - OVERLAP); wedge < arc.end + OVERLAP; wedge += 1.0) {
        let number = wedge_number(arc, wedge);
        let near = distances_within(arc, wedge).x;
        if near > known_horizons[number] {
            continue;
        } else if is_counting {
            atomicAdd(&cursors[number], 1u);
            atomicMin(&distances[number], bitcast<u32>(near));
        } else {
            entries[atomicSub(&cursors[number], 1u) - 1u] = arc.wall;
        }
    }
}

// Run twice, so that both passes take the very same decisions: with no round it counts, and with one it fills.
@compute @workgroup_size(LANES)
fn list_walls(invocation: Invocation) {
    shortlist(arc_of(invocation), fan.round == 0u);
}

// One invocation takes one wedge.
@compute @workgroup_size(LANES)
fn pack_wedges(invocation: Invocation) {
    let i = invocation_number(invocation, LANES);
    if i < arrayLength(&packed_wedges) {
        let near = bitcast<f32>(atomicLoad(&distances[i]));
        packed_wedges[i] = Wedge(near, known_horizons[i], atomicLoad(&cursors[i]), atomicLoad(&cursors[i + 1u]));
    }
}

fn sees(number: u32, at: vec2i) -> bool {
    let sight = at - eyes[number].at.xy;
    let way = vec2f(sight);
    let turned = select(bearing(way), 0.0, all(sight == vec2i()));
    let wedge = wedges[number * fan.wedges_each + (u32(turned * f32(fan.wedges_each / 4u)) & (fan.wedges_each - 1u))];
    if taxicab(way) > wedge.horizon {
        return false;
    }
    let eye = eyes[number];
    if !is_in_view(eye, vec3f(way, 0.0)) {
        return false;
    }
    return taxicab(way) < wedge.near || is_clear(eye.at.xy, sight, eye.power / 255u, Shortlist(wedge.first, wedge.end, true));
}

// One invocation takes one place.
@compute @workgroup_size(LANES)
fn see_past_walls(invocation: Invocation) {
    if take_place(invocation) {
        let at = place_at().xy;
        var mask = masks[in_row(watch.word)] & ~watch.wanted;
        for (var left = watch.wanted; left != 0u; left &= left - 1u) {
            mask |= u32(sees(32u * watch.word + lowest_bit(left), at)) << lowest_bit(left);
        }
        masks[in_row(watch.word)] = mask;
        report_cut_loops();
    }
}
