// Sight over a terrain, tested at every edge that could block it.
//
// For a whole map, the ground about an eye is first cut into thin wedges, and those into rings, by the larger of the
// two coordinates. The middle line of each is followed exactly, and the steepest ground beside it bounds how the
// wedge's other lines can differ. A place then needs the exact test only in its own ring, and where bounds leave doubt.

import package::analysis::coverage::ground::{Foothold, crossing, foothold, ground, height, is_on_surface, level};
import package::analysis::coverage::site::{
    Eye, LANES, OUTSIDE_REGION, UNSCORED, eyes, in_row, is_in_view, on_ground, place, place_at, take_place, watch
};
import package::gpu::bits::lowest_bit;
import package::gpu::dispatch::{Invocation, invocation_number};
import package::gpu::loops::report_cut_loops;
import package::gpu::missing::is_missing;

override HAS_HOLES: bool = true;
override HAS_BOUNDS: bool = false;

// What f32 may add to a height, as a share of the differences that make it up.
const TIE = 4.0e-7;
const STEEP = 1.0e30;

// Sides are east, south, west and north.
struct Rings {
    firsts: vec4u,
    count: u32,
    wedges: u32,
    // In cells.
    width: f32,
}

@group(2) @binding(1) var<uniform> rings: Rings;
// Slopes from the eye that no sight line exceeds in this ring; that none has so far; and that each has reached so far.
@group(2) @binding(2) var<storage, read_write> drafted_bounds: array<vec4f>;
@group(2) @binding(3) var<storage, read> bounds: array<vec4f>;
@group(2) @binding(4) var<storage, read_write> masks: array<u32>;
@group(2) @binding(5) var<storage, read_write> results: array<u32>;
@group(2) @binding(6) var<storage, read_write> heights: array<f32>;

fn watching() -> Eye {
    return eyes[32u * watch.word + lowest_bit(watch.wanted)];
}

fn drop_at(eye: Eye, offset: vec2f) -> f32 {
    let flat = on_ground(eye, offset * vec2f(ground.pitch));
    return ground.bend * dot(flat, flat);
}

// One invocation takes one ring of one wedge.
@compute @workgroup_size(LANES)
fn bound_rings(invocation: Invocation) {
    if !take_place(invocation) {
        return;
    }
    let number = place;
    let row = number / rings.wedges;
    let side = dot(vec3u(rings.firsts.yzw <= vec3u(row)), vec3u(1u));
    let ahead = select(vec2i(1, 0), vec2i(0, 1), side % 2u == 1u) * select(1, -1, side >= 2u);
    let aside = abs(ahead.yx);
    let way = vec2f(ahead) + vec2f(aside) * ((2.0 * f32(number % rings.wedges) + 1.0) / f32(rings.wedges) - 1.0);
    let near = max(f32(row - rings.firsts[side]) * rings.width - 1.0, 0.0);
    let far = f32(row - rings.firsts[side] + 1u) * rings.width + 1.0;
    let eye = watching();
    let hold = foothold(eye.at.xy);

    var steepest = 0.0;
    var highest = -STEEP;
    var has_hole = false;
    let lead = dot(hold.within, vec2f(ahead));
    for (var line = floor(near + lead); line <= ceil(far + lead); line += 1.0) {
        let lateral = dot(hold.within + (line - lead) * way, vec2f(aside));
        let first = hold.cell + i32(line) * ahead + i32(floor(lateral - 1.5)) * aside;
        let four = vec4f(height(first), height(first + aside), height(first + 2 * aside), height(first + 3 * aside));
        let later = vec4f(four.yzw, height(first + 4 * aside));
        let steps = abs(later - four);
        steepest = max(max(steepest, max(steps.x, steps.y)), max(steps.z, steps.w));
        if HAS_HOLES {
            let known = max(select(four, vec4f(-STEEP), four > vec4f(1.0e38)), select(later, vec4f(-STEEP), later > vec4f(1.0e38)));
            highest = max(max(highest, max(known.x, known.y)), max(known.z, known.w));
            has_hole |= any(max(four, later) > vec4f(1.0e38));
        }
    }
    if has_hole {
        let rise = highest - hold.base - hold.rise - eye.height;
        drafted_bounds[number] = vec4f(max(rise / max(near, 1.0e-6), rise / far) + 1.0e-6, 0.0, -STEEP, 0.0);
        return;
    }

    var slopes = vec2f(-STEEP);
    for (var family = 0u; family < 3u; family++) {
        let sense = sign(level(family, way));
        let start = sense * level(family, hold.within);
        let rate = abs(level(family, way));
        for (var line = floor(start + near * rate) + 1.0; line <= start + far * rate; line += 1.0) {
            let reach = (line - start) / rate;
            let edge = crossing(family, hold.cell, hold.within + reach * way, i32(sense * line));
            let ends = vec2f(height(edge.corner), height(edge.corner + edge.step)) - hold.base;
            let rise = ends.x + edge.share * (ends.y - ends.x) - hold.rise - eye.height - drop_at(eye, reach * way);
            let doubt = 4.0 * TIE * (abs(ends.x) + abs(hold.rise) + eye.height + abs(ends.y - ends.x) * (1.0 + reach));
            slopes = max(slopes, (rise + vec2f(doubt, -doubt)) / reach);
        }
    }
    let slack = steepest * (1.0 / f32(rings.wedges) + 2.0e-6) + 4.0 * (drop_at(eye, vec2f(1.0, 0.0)) + drop_at(eye, vec2f(0.0, 1.0)));
    drafted_bounds[number] = vec4f(slopes.x + slack, 0.0, slopes.y - slack, 0.0);
}

// One invocation takes one wedge.
@compute @workgroup_size(LANES)
fn carry_bounds(invocation: Invocation) {
    let number = invocation_number(invocation, LANES);
    let side = number / rings.wedges;
    if side < 4u {
        var so_far = vec2f(-STEEP);
        for (var row = rings.firsts[side]; row < vec4u(rings.firsts.yzw, rings.count)[side]; row++) {
            let index = row * rings.wedges + number % rings.wedges;
            let own = drafted_bounds[index];
            so_far = max(so_far, own.xz);
            drafted_bounds[index] = vec4f(own.x, so_far, 0.0);
        }
    }
}

// From the target back to the eye.
struct SightLine {
    start: Foothold,
    way: vec2f,
    // Of each family's level.
    rates: vec3f,
    // From the ground at the target to the eye.
    lift: f32,
    drop: f32,
}

fn is_blocked_by(family: u32, sight: SightLine, shares: vec2f) -> bool {
    let sense = sign(sight.rates[family]);
    let start = sense * level(family, sight.start.within);
    let rate = abs(sight.rates[family]);
    let reach = max(abs(sight.way.x), abs(sight.way.y));
    let per_line = 1.0 / max(rate, 1.0e-20);
    for (var line = floor(start + shares.x * rate) + 1.0; line <= start + shares.y * rate; line += 1.0) {
        let share = (line - start) * per_line;
        var edge = crossing(family, sight.start.cell, sight.start.within + share * sight.way, i32(sense * line));
        if HAS_HOLES && abs(edge.share - 0.5) > 0.5 - TIE * (1.0 + share * reach) {
            edge.corner += edge.step * i32(edge.share > 0.5);
            edge.step = vec2i();
        }
        let ends = vec2f(height(edge.corner), height(edge.corner + edge.step)) - sight.start.base;
        if HAS_HOLES && is_missing(max(ends.x, ends.y)) {
            continue;
        }
        let rise = ends.x + edge.share * (ends.y - ends.x) - sight.start.rise;
        let line_height = share * sight.lift + (1.0 - share) * (ground.target_height - share * sight.drop);
        let size = abs(ends.x) + abs(sight.start.rise) + abs(line_height) + abs(ends.y - ends.x) * (1.0 + share * reach);
        if rise - line_height > TIE * size && (!HAS_HOLES || is_on_surface(edge.corner, edge.step)) {
            return true;
        }
    }
    return false;
}

fn sees(eye: Eye, at: vec2i, start: Foothold) -> bool {
    let hold = foothold(eye.at.xy);
    if is_missing(hold.base) || !is_in_view(eye, vec3f(vec2f(at - eye.at.xy), 0.0)) {
        return false;
    }
    let whole = vec2f(hold.cell - start.cell);
    let part = hold.within - start.within;
    let way = whole + part;
    let lift = (hold.base - start.base) + (hold.rise - start.rise) + eye.height;
    let sight = SightLine(start, way, vec3f(way, (whole.x - whole.y) + (part.x - part.y)), lift, drop_at(eye, -way));

    let is_upright = abs(way.y) > abs(way.x);
    let turned = -select(way, way.yx, is_upright);
    let reach = max(abs(turned.x), 1.0e-9);
    let slope = (ground.target_height - lift - sight.drop) / reach;
    var ring = 0;
    var first = 0u;
    if HAS_BOUNDS {
        let wedge = min(u32((turned.y / reach + 1.0) * 0.5 * f32(rings.wedges)), rings.wedges - 1u);
        first = rings.firsts[u32(is_upright) + 2u * u32(turned.x < 0.0)] * rings.wedges + wedge;
        ring = i32(max(reach - 2.01, 0.0) / rings.width);
        if ring > 0 && bounds[first + u32(ring - 1) * rings.wedges].z > slope {
            return false;
        }
    }
    var shares = vec2f(0.0, 1.0 - (f32(ring) * rings.width - 0.01) / reach);
    loop {
        shares.y = min(shares.y, 1.0 - TIE);
        if is_blocked_by(0u, sight, shares) || is_blocked_by(1u, sight, shares) || is_blocked_by(2u, sight, shares) {
            return false;
        }
        for (ring--; ring >= 0; ring--) {
            let own = bounds[first + u32(ring) * rings.wedges];
            if own.y <= slope {
                return true;
            } else if own.x > slope {
                break;
            }
        }
        if ring < 0 {
            break;
        }
        shares = 1.0 - (vec2f(f32(ring + 1), f32(ring)) * rings.width + vec2f(0.01, -0.01)) / reach;
    }
    return true;
}

// One invocation takes one place. With bounds, one eye is wanted.
@compute @workgroup_size(LANES)
fn see_over_terrain(invocation: Invocation) {
    if take_place(invocation) {
        let at = place_at().xy;
        let start = foothold(at);
        var mask = masks[in_row(watch.word)] & ~watch.wanted;
        for (var left = select(watch.wanted, 0u, is_missing(start.base)); left != 0u; left &= left - 1u) {
            mask |= u32(sees(eyes[32u * watch.word + lowest_bit(left)], at, start)) << lowest_bit(left);
        }
        masks[in_row(watch.word)] = mask;
        report_cut_loops();
    }
}

@compute @workgroup_size(LANES)
fn leave_out_holes(invocation: Invocation) {
    if take_place(invocation) && is_missing(foothold(place_at().xy).base) {
        results[place] = UNSCORED | OUTSIDE_REGION;
    }
}

@compute @workgroup_size(LANES)
fn find_heights(invocation: Invocation) {
    if take_place(invocation) {
        let hold = foothold(place_at().xy);
        heights[place] = select(hold.base + hold.rise, hold.base, is_missing(hold.base));
    }
}

@compute @workgroup_size(LANES)
fn forget_eyes(invocation: Invocation) {
    if take_place(invocation) {
        masks[in_row(watch.word)] &= ~watch.wanted;
    }
}
