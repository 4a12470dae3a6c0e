// Half-space depth (Rousseeuw and Ruts, 1996) and depth contours (Ruts and Rousseeuw, 1996) by an angular sweep. Those
// methods sort all the angles, whereas this sweep uses branch and bound to sort only the angles that matter. One
// workgroup rotates a line through a window of one pencil, and tracks the weight to the left of the line.
//
// It sorts up to 255 of the window's spokes, and tallies the other spokes on those lines or in the gaps between them.
// That gives the exact count at each line, and bounds for each gap. A gap that may matter becomes a window of its own.
// With `BORDERS`, a gap matters if it may contain a line with a wanted weight beyond it. Otherwise it matters if it may
// contain a line with less weight beyond it than any line so far.

import package::analysis::depth::spoke::{
    IS_3D, IS_WIDE, Spoke, along_axis, axis, flat_of, partner, pivot, precedence, set_axis, spoke_from, spoke_named
};
import package::analysis::depth::wide::sites;
import package::gpu::dispatch::{Invocation, group_number};
import package::gpu::loops::were_loops_cut;
import package::gpu::missing::NONE;

override BORDERS: bool = false;

const LANES = 128u;
const MAX_LINES = 255u;
const MAX_CHILDREN = 9u;
// Weights are in eighths of a row. A site that stands for no row weighs one eighth, and there are at most four such
// sites.
const EIGHTH_BITS = 3u;

// An angular window of a pencil. `a` and `b` are the pivots, which coincide in 2D. The window lies strictly between the
// spokes `after` and `before`.
struct Window {
    a: u32,
    b: u32,
    after: u32,
    before: u32,
}

struct SweepParams {
    first: u32,
    count: u32,
    // If this is not 0, the windows are whole pencils, and each pivot from `first_pivot` on has this many.
    partners: u32,
    first_pivot: u32,
    // Whether the pivots are the sites.
    are_own: u32,
    total_weight: u32,
    // The weight of about as many spokes as are sorted at once.
    fitting_weight: u32,
    site_count: u32,
}

// Sums of the weights of the sites that a lane has visited.
struct Census {
    // The weight to the left of the line where the window begins.
    left: u32,
    on_axis: u32,
    // The weights of the sites on the axis: up to `a`, from `a` on, up to `b`, and from `b` on.
    ends: vec4u,
    // This is 1 if two earlier sites define the same axis.
    is_repeat: u32,
}

@group(0) @binding(0) var<uniform> sweeping: SweepParams;
@group(0) @binding(1) var<storage, read> pivots: array<vec4i>;
@group(0) @binding(2) var<storage, read> windows: array<Window>;
@group(0) @binding(3) var<storage, read_write> children: array<Window>;
// The number of children, the number of borders, and 1 if a loop was cut short.
@group(0) @binding(4) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> depths: array<atomic<u32>>;
// For each number of rows, the next wanted level above that number, and that level's index among the wanted levels.
@group(0) @binding(6) var<storage, read> wanted: array<vec2u>;
// Two or three sites that have the outside to their left, with the index of the level in w.
@group(0) @binding(7) var<storage, read_write> borders: array<vec4u>;

var<workgroup> gathered: atomic<u32>;
var<workgroup> gathered_in_all: u32;
var<workgroup> flats: array<vec2f, 256>;
var<workgroup> ids: array<u32, 256>;
// Four weights for each line: the upright and the flipped spokes in the gap before the line, and then the same for the
// spokes on the line.
var<workgroup> tallies: array<atomic<u32>, 1024>;
// Workgroup memory starts at 0, so a minimum is stored as the maximum of the complements.
var<workgroup> first_ids: array<atomic<u32>, 256>;
var<workgroup> min_beyond: atomic<u32>;
var<workgroup> first_gaps: array<atomic<u32>, MAX_CHILDREN>;
var<workgroup> last_gaps: array<atomic<u32>, MAX_CHILDREN>;
var<workgroup> census_sums: array<atomic<u32>, 7>;
var<workgroup> lane_sums: array<vec2u, LANES>;
var<workgroup> octet_sums: array<vec2u, 16>;

var<private> window: Window;
var<private> after: Spoke;
var<private> before: Spoke;
var<private> census: Census;

// Starts work on a window, and returns the number of sites to visit.
fn open_window(number: u32) -> u32 {
    let site_count = sweeping.site_count;
    let place = sweeping.first + min(number, sweeping.count - 1u);
    if sweeping.partners == 0u {
        window = windows[place];
    } else {
        let a = sweeping.first_pivot + place / sweeping.partners;
        let rank = place % sweeping.partners;
        let next = (a + 1u + rank) % site_count;
        let pair = select(vec2u(a), select(vec2u(a, rank), vec2u(min(a, next), max(a, next)), sweeping.are_own != 0u), IS_3D);
        window = Window(pair.x, pair.y, NONE, NONE);
    }
    set_axis(pivots[window.a].xyz, select(pivots[window.a].xyz, sites[min(window.b, site_count - 1u)].xyz, IS_3D));
    after = spoke_named(window.after);
    before = spoke_named(window.before);
    return select(site_count, 0u, number >= sweeping.count || (IS_3D && axis.z == 0));
}

// Adds a site to the census. The returned spoke has the id `NONE` unless it lies in the window.
fn visit_site(site: u32) -> Spoke {
    let flat = flat_of(site);
    let weight = u32(sites[site].w);
    var spoke = spoke_from(site, flat);
    if all(flat == vec2f()) {
        let along = vec2i(along_axis(pivot, site), along_axis(partner, site));
        census.on_axis += weight;
        census.ends += weight * vec4u(vec4(0 >= along.x, along.x >= 0, 0 >= along.y, along.y >= 0));
        census.is_repeat |= u32(site < window.b && site != window.a);
        return Spoke(flat, NONE);
    }
    let is_passed = after.id != NONE && precedence(after, spoke) <= 0.0;
    census.left += select(0u, weight, is_passed == ((spoke.id & 1u) != 0u));
    if is_passed || (before.id != NONE && precedence(spoke, before) <= 0.0) {
        spoke.id = NONE;
    }
    return spoke;
}

fn line_at(place: u32) -> Spoke {
    return Spoke(flats[place], ids[place]);
}

fn put_line(place: u32, spoke: Spoke) {
    flats[place] = spoke.flat;
    ids[place] = spoke.id;
}

// Collects the window's spokes. Sites are in random order, so the first spokes found are a fair sample. Returns more
// than `MAX_LINES` if spokes are left over.
fn gather(lane: u32, site_count: u32) -> u32 {
    for (var site = lane; site < site_count; site += LANES) {
        let spoke = visit_site(site);
        if spoke.id != NONE {
            let place = atomicAdd(&gathered, 1u);
            if place >= MAX_LINES {
                break;
            }
            put_line(place, spoke);
        }
    }
    workgroupBarrier();
    if lane == 0u {
        gathered_in_all = atomicLoad(&gathered);
    }
    return workgroupUniformLoad(&gathered_in_all);
}

// A bitonic sort (Batcher, 1968) whose every step ascends, so that it needs no padding.
fn sort_lines(lane: u32, lines: u32) {
    for (var half = 1u; half < lines; half *= 2u) {
        for (var stride = half; stride > 0u; stride /= 2u) {
            let low = 2u * lane - (lane & (stride - 1u));
            let high = select(low + stride, low ^ (2u * half - 1u), stride == half);
            if high < lines {
                let pair = array(line_at(low), line_at(high));
                if precedence(pair[0], pair[1]) < 0.0 {
                    put_line(low, pair[1]);
                    put_line(high, pair[0]);
                }
            }
            workgroupBarrier();
        }
    }
}

// Adds a spoke's weight to its line or gap. Among identical lines, the first gets the weight.
fn tally(spoke: Spoke, lines: u32) {
    var place = 0u;
    var is_on = false;
    for (var step = 1u << firstLeadingBit(lines); step > 0u; step /= 2u) {
        if place + step <= lines {
            let order = precedence(line_at(place + step - 1u), spoke);
            place += select(0u, step, order > 0.0);
            is_on = order == 0.0 || (is_on && order > 0.0);
        }
    }
    atomicAdd(&tallies[4u * place + 2u * u32(is_on) + (spoke.id & 1u)], u32(sites[spoke.id >> 1u].w));
    if BORDERS && is_on {
        atomicMax(&first_ids[place], ~spoke.id);
    }
}

fn tallies_at(place: u32) -> vec4u {
    let first = 4u * place;
    return vec4u(atomicLoad(&tallies[first]), atomicLoad(&tallies[first + 1u]), atomicLoad(&tallies[first + 2u]), atomicLoad(&tallies[first + 3u]));
}

// Sums the census over the lanes, so that `census` covers all the sites.
fn pool_census() {
    atomicAdd(&census_sums[0], census.left);
    if census.on_axis != 0u {
        atomicAdd(&census_sums[1], census.on_axis);
        atomicAdd(&census_sums[2], census.ends.x);
        atomicAdd(&census_sums[3], census.ends.y);
        atomicAdd(&census_sums[4], census.ends.z);
        atomicAdd(&census_sums[5], census.ends.w);
        atomicAdd(&census_sums[6], census.is_repeat);
    }
    workgroupBarrier();
    let ends = vec4u(atomicLoad(&census_sums[2]), atomicLoad(&census_sums[3]), atomicLoad(&census_sums[4]), atomicLoad(&census_sums[5]));
    census = Census(atomicLoad(&census_sums[0]), atomicLoad(&census_sums[1]), ends, atomicLoad(&census_sums[6]));
}

// Returns the exclusive prefix sum for this lane in xy, and the total in zw.
fn sum_before(lane: u32, own: vec2u) -> vec4u {
    lane_sums[lane] = own;
    workgroupBarrier();
    if lane < 16u {
        var sum = vec2u();
        for (var other = 8u * lane; other < 8u * lane + 8u; other++) {
            let next = lane_sums[other];
            lane_sums[other] = sum;
            sum += next;
        }
        octet_sums[lane] = sum;
    }
    workgroupBarrier();
    var sums = vec4u(lane_sums[lane], vec2u());
    for (var octet = 0u; octet < 16u; octet++) {
        sums += vec4u(octet_sums[octet] * u32(octet < lane / 8u), octet_sums[octet]);
    }
    return sums;
}

// The weights to the left and right, once the line has passed this much upright and flipped weight.
fn sides_after(passed: vec2u) -> vec2u {
    let left = census.left + passed.y - passed.x;
    return vec2u(left, sweeping.total_weight - census.on_axis - left);
}

fn lesser(pair: vec2u) -> u32 {
    return min(pair.x, pair.y);
}

// The depths of `a` and `b`. A half-space that is tilted off the axis keeps one end of the axis.
fn depths_with(beyond: u32) -> vec2u {
    return (beyond + min(census.ends.xz, census.ends.yw)) >> vec2u(EIGHTH_BITS);
}

fn serves_both() -> bool {
    return IS_3D && sweeping.are_own != 0u;
}

fn is_wanted(lower: u32, upper: u32) -> bool {
    return wanted[lower >> EIGHTH_BITS].x <= upper >> EIGHTH_BITS;
}

// Whether a gap needs a window of its own, given its weight and the weights on both sides where it begins.
fn may_matter(gap: vec2u, sides: vec2u) -> bool {
    if all(gap == vec2u()) {
        return false;
    }
    let lower = sides - gap;
    if BORDERS {
        let upper = sides + gap.yx + census.on_axis;
        return census.is_repeat == 0u && (is_wanted(lower.x, upper.x) || is_wanted(lower.y, upper.y));
    }
    let of_b = select(window.a, window.b, serves_both());
    let known = min(depths_with(~atomicLoad(&min_beyond)), vec2u(atomicLoad(&depths[window.a]), atomicLoad(&depths[of_b])));
    let may_fall = depths_with(lesser(lower)) < known;
    return may_fall.x || (may_fall.y && serves_both());
}

// In 2D a border is given only to the lowest level that it bounds, since each polygon is cut from the previous polygon.
fn put_border(id: u32, is_left: bool, beyond: u32, on: u32) {
    let corners = select(vec3u(window.a, id >> 1u, 0u), vec3u(window.a, window.b, id >> 1u), IS_3D);
    var level = wanted[beyond >> EIGHTH_BITS];
    while level.x <= (beyond + on) >> EIGHTH_BITS {
        let place = atomicAdd(&counts[1], 1u);
        if place < arrayLength(&borders) {
            borders[place] = vec4u(select(corners, corners.yxz, is_left == ((id & 1u) != 0u)), level.y);
        }
        level = select(vec2u(NONE), wanted[level.x], IS_3D);
    }
}

// Emits the borders on one line. To avoid duplicates, a border is emitted only by the pencil of its earliest sites, and
// by the narrowest window that holds the border.
fn put_borders(place: u32, child: u32, own: vec4u, passed: vec2u) {
    let id = ~atomicLoad(&first_ids[place]);
    let is_in_child = ~atomicLoad(&first_gaps[child]) <= place && atomicLoad(&last_gaps[child]) > place;
    if id == NONE || (id >> 1u) < window.b || census.is_repeat != 0u || is_in_child {
        return;
    }
    let beyond = sides_after(passed + own.xy) - own.zw;
    put_border(id, true, beyond.x, census.on_axis + own.z + own.w);
    put_border(id, false, beyond.y, census.on_axis + own.z + own.w);
}

fn put_child(child: u32, lines: u32) {
    let first = ~atomicLoad(&first_gaps[child]);
    let last = atomicLoad(&last_gaps[child]);
    if first != NONE {
        let bounds = vec2u(select(ids[max(first, 1u) - 1u], window.after, first == 0u), select(ids[last], window.before, last == lines));
        children[atomicAdd(&counts[0], 1u)] = Window(window.a, window.b, bounds.x, bounds.y);
    }
}

@compute @workgroup_size(LANES)
fn sweep(invocation: Invocation) {
    let lane = invocation.lane;
    let site_count = open_window(group_number(invocation));
    let found = gather(lane, site_count);
    let lines = min(found, MAX_LINES);
    sort_lines(lane, lines);

    let is_sample = found > MAX_LINES;
    if is_sample {
        census = Census();
    }
    for (var i = lane; i < select(lines, site_count, is_sample); i += LANES) {
        var spoke: Spoke;
        if is_sample {
            spoke = visit_site(i);
        } else {
            spoke = line_at(i);
        }
        if spoke.id != NONE {
            tally(spoke, lines);
        }
    }
    pool_census();

    // A lane handles two lines, each with the gap before it.
    let places = 2u * lane + vec2u(0u, 1u);
    let one = tallies_at(places.x);
    let other = tallies_at(places.y);
    let sums = sum_before(lane, one.xy + one.zw + other.xy + other.zw);
    let passed = vec4u(sums.xy, sums.xy + one.xy + one.zw);
    if !BORDERS {
        let at_starts = min(sides_after(passed.xy), sides_after(passed.zw));
        let at_ends = min(sides_after(passed.xy + one.xy), sides_after(passed.zw + other.xy));
        atomicMax(&min_beyond, ~lesser(min(at_starts, at_ends)));
        workgroupBarrier();
    }

    // Consecutive gaps share one child window, up to an eighth of this window's weight. No child spans the middle line,
    // so each child is narrower than its parent.
    let child_weight = max(sweeping.fitting_weight, (sums.z + sums.w) / 8u + 1u);
    let child = (passed.xz + passed.yw) / child_weight + vec2u(2u * places > vec2u(lines));
    let matters = vec2(may_matter(one.xy, sides_after(passed.xy)), may_matter(other.xy, sides_after(passed.zw)));
    for (var i = 0u; i < 2u; i++) {
        if matters[i] {
            atomicMax(&first_gaps[child[i]], ~places[i]);
            atomicMax(&last_gaps[child[i]], places[i]);
        }
    }
    workgroupBarrier();

    if lane < MAX_CHILDREN {
        put_child(lane, lines);
    }
    if BORDERS {
        put_borders(places.x, child.x, one, passed.xy);
        put_borders(places.y, child.y, other, passed.zw);
    } else if lane == 0u && site_count > 0u {
        let reached = depths_with(~atomicLoad(&min_beyond));
        atomicMin(&depths[window.a], reached.x);
        if serves_both() {
            atomicMin(&depths[window.b], reached.y);
        }
    }
    if IS_WIDE && were_loops_cut(arrayLength(&counts)) {
        atomicStore(&counts[2], 1u);
    }
}
