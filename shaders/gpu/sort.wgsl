// One pass of a stable radix sort, by one byte of the keys. A workgroup takes a tile of 3,072 keys.
//
// Values go about in fours, with no loops over them: wgpu guards each loop with a counter, which keeps drivers from
// unrolling it and so from holding its arrays in registers.

import package::gpu::dispatch::{Invocation, group_number};
import package::gpu::workgroup::{Lane, WORKGROUP, sum_lanes, take_lane};

const TILE = 12u * WORKGROUP;
const FOUR = vec4u(0u, 1u, 2u, 3u);

// Whether a second array travels with the values: the other half of 64-bit keys.
override WIDE: bool = false;

@group(0) @binding(0) var<uniform> shift: u32;
@group(0) @binding(1) var<storage, read> keys: array<u32>;
// A row for each digit: its count in each tile, then in all. `sum_tiles` makes each the sum of those before it.
@group(0) @binding(2) var<storage, read_write> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(4) var<storage, read> values: array<u32>;
@group(0) @binding(5) var<storage, read_write> sorted_values: array<u32>;
@group(0) @binding(6) var<storage, read> halves: array<u32>;
@group(0) @binding(7) var<storage, read_write> sorted_halves: array<u32>;

var<workgroup> tally: array<atomic<u32>, WORKGROUP>;
// A word is skipped after every 32, so that lanes which each take a run do not meet in one bank of memory.
var<workgroup> board: array<u32, TILE + TILE / 32u>;
// What to add to a key's place in its sorted tile, by its digit.
var<workgroup> offsets: array<u32, WORKGROUP>;

fn row_length() -> u32 {
    return arrayLength(&counts) / WORKGROUP;
}

// The places of a lane's `four`th four, such that lanes side by side touch memory side by side.
fn striped(lane: u32, four: u32) -> vec4u {
    return lane + WORKGROUP * (4u * four + FOUR);
}

// Past the end, keys are the greatest there are.
fn keys_at(at: vec4u) -> vec4u {
    let i = min(at, vec4u(arrayLength(&keys) - 1u));
    return select(vec4u(0xffffffffu), vec4u(keys[i.x], keys[i.y], keys[i.z], keys[i.w]), i == at);
}

fn digits_of(four_keys: vec4u) -> vec4u {
    return (four_keys >> vec4u(shift)) & vec4u(255u);
}

fn count_four(digits: vec4u) {
    atomicAdd(&tally[digits.x], 1u);
    atomicAdd(&tally[digits.y], 1u);
    atomicAdd(&tally[digits.z], 1u);
    atomicAdd(&tally[digits.w], 1u);
}

@compute @workgroup_size(WORKGROUP)
fn count_digits(invocation: Invocation) {
    let tile = group_number(invocation);
    let lane = invocation.lane;
    let a = keys_at(tile * TILE + striped(lane, 0u));
    let b = keys_at(tile * TILE + striped(lane, 1u));
    let c = keys_at(tile * TILE + striped(lane, 2u));
    count_four(digits_of(a));
    count_four(digits_of(b));
    count_four(digits_of(c));
    workgroupBarrier();
    if tile < row_length() - 1u {
        counts[lane * row_length() + tile] = atomicLoad(&tally[lane]);
    }
}

// Here a workgroup takes a digit's row, and each lane a run of it.
@compute @workgroup_size(WORKGROUP)
fn sum_tiles(invocation: Invocation) {
    let lane = take_lane(invocation);
    let digit = group_number(invocation);
    let row = digit * row_length();
    let tiles = select(0u, row_length() - 1u, digit < WORKGROUP);
    let run = (tiles + WORKGROUP - 1u) / WORKGROUP;
    let first = row + min(lane.number * run, tiles);
    let end = min(first + run, row + tiles);
    var own = 0u;
    for (var i = first; i < end; i++) {
        own += counts[i];
    }
    let sums = sum_lanes(lane, own);
    var before = sums.before;
    for (var i = first; i < end; i++) {
        let count = counts[i];
        counts[i] = before;
        before += count;
    }
    if lane.number == 0u && tiles > 0u {
        counts[row + tiles] = sums.total;
    }
}

fn take(places: vec4u) -> vec4u {
    let at = places + (places >> vec4u(5u));
    return vec4u(board[at.x], board[at.y], board[at.z], board[at.w]);
}

fn put(places: vec4u, words: vec4u) {
    let at = places + (places >> vec4u(5u));
    board[at.x] = words.x;
    board[at.y] = words.y;
    board[at.z] = words.z;
    board[at.w] = words.w;
}

// `seen` holds a count of four bits for each of 16 digits. Returns the digit's count, and then raises it.
fn see(seen: ptr<function, vec2u>, digit: u32) -> u32 {
    let bit = 4u * (digit & 7u);
    let before = (select((*seen).x, (*seen).y, digit >= 8u) >> bit) & 15u;
    *seen += select(vec2u(1u << bit, 0u), vec2u(0u, 1u << bit), digit >= 8u);
    return before;
}

fn see_four(seen: ptr<function, vec2u>, digits: vec4u) -> vec4u {
    return vec4u(see(seen, digits.x), see(seen, digits.y), see(seen, digits.z), see(seen, digits.w));
}

// Counts for digits d and d + 8 share a word, so that one sum serves both.
fn paired(seen: vec2u, digits: vec4u) -> vec4u {
    let bits = 4u * digits;
    return ((vec4u(seen.x) >> bits) & vec4u(15u)) | (((vec4u(seen.y) >> bits) & vec4u(15u)) << vec4u(16u));
}

fn sums_before(four: vec4u) -> vec4u {
    return vec4u(0u, four.x, four.x + four.y, four.x + four.y + four.z);
}

// Where this lane's first word with each of these digits goes.
fn starts(lane: u32, digits: vec4u) -> vec4u {
    let pairs = take((digits & vec4u(7u)) * WORKGROUP + lane);
    return select(pairs & vec4u(0xffffu), pairs >> vec4u(16u), digits >= vec4u(8u));
}

// Sorts the words on the board by their four bits from `bit` up, stably. Each lane takes twelve in a row.
fn sort_board(lane: Lane, bit: u32) {
    let own = lane.number;
    workgroupBarrier();
    let a = take(12u * own + FOUR);
    let b = take(12u * own + 4u + FOUR);
    let c = take(12u * own + 8u + FOUR);
    let digits_a = (a >> vec4u(bit)) & vec4u(15u);
    let digits_b = (b >> vec4u(bit)) & vec4u(15u);
    let digits_c = (c >> vec4u(bit)) & vec4u(15u);
    var seen = vec2u();
    let ranks_a = see_four(&seen, digits_a);
    let ranks_b = see_four(&seen, digits_b);
    let ranks_c = see_four(&seen, digits_c);

    // The board now holds the counts, digit after digit and lane after lane, and those are summed in that order.
    workgroupBarrier();
    put(striped(own, 0u), paired(seen, FOUR));
    put(striped(own, 1u), paired(seen, 4u + FOUR));
    workgroupBarrier();
    let early = take(8u * own + FOUR);
    let late = take(8u * own + 4u + FOUR);
    let sums = sum_lanes(lane, dot(early + late, vec4u(1u)));
    let before = sums.before + (sums.total << 16u);
    put(8u * own + FOUR, before + sums_before(early));
    put(8u * own + 4u + FOUR, before + dot(early, vec4u(1u)) + sums_before(late));
    workgroupBarrier();
    let to_a = starts(own, digits_a) + ranks_a;
    let to_b = starts(own, digits_b) + ranks_b;
    let to_c = starts(own, digits_c) + ranks_c;

    workgroupBarrier();
    put(to_a, a);
    put(to_b, b);
    put(to_c, c);
}

// Four words of the sorted tile: where in the tile each came from, and where in the whole it goes.
struct Moves {
    sources: vec4u,
    targets: vec4u,
}

fn moves_at(places: vec4u) -> Moves {
    let words = take(places);
    let digits = words & vec4u(255u);
    let offset = vec4u(offsets[digits.x], offsets[digits.y], offsets[digits.z], offsets[digits.w]);
    return Moves(words >> vec4u(8u), places + offset);
}

fn deal(lane: u32, a: vec4u, b: vec4u, c: vec4u) {
    workgroupBarrier();
    put(striped(lane, 0u), a);
    put(striped(lane, 1u), b);
    put(striped(lane, 2u), c);
    workgroupBarrier();
}

fn values_at(i: vec4u) -> vec4u {
    return vec4u(values[i.x], values[i.y], values[i.z], values[i.w]);
}

fn halves_at(i: vec4u) -> vec4u {
    return vec4u(halves[i.x], halves[i.y], halves[i.z], halves[i.w]);
}

const KEYS = 0u;
const VALUES = 1u;
const HALVES = 2u;

// The keys that pad the last tile were sorted past the end, and stop here.
fn write(which: u32, at: u32, word: u32) {
    if at < arrayLength(&keys) {
        switch which {
            case KEYS: { sorted_keys[at] = word; }
            case VALUES: { sorted_values[at] = word; }
            default: { sorted_halves[at] = word; }
        }
    }
}

fn write_four(which: u32, moves: Moves) {
    let words = take(moves.sources);
    write(which, moves.targets.x, words.x);
    write(which, moves.targets.y, words.y);
    write(which, moves.targets.z, words.z);
    write(which, moves.targets.w, words.w);
}

fn write_dozen(which: u32, moves: array<Moves, 3>) {
    write_four(which, moves[0]);
    write_four(which, moves[1]);
    write_four(which, moves[2]);
}

// The tile is sorted in workgroup memory first, so that what goes to one place is written together.
@compute @workgroup_size(WORKGROUP)
fn move_keys(invocation: Invocation) {
    let lane = take_lane(invocation);
    let own = lane.number;
    // A surplus workgroup may not leave before the barriers, so it repeats the last tile.
    let tile = min(group_number(invocation), row_length() - 2u);
    let places = array(striped(own, 0u), striped(own, 1u), striped(own, 2u));
    let a = keys_at(tile * TILE + places[0]);
    let b = keys_at(tile * TILE + places[1]);
    let c = keys_at(tile * TILE + places[2]);

    let row = own * row_length();
    let in_earlier_tiles = counts[row + tile];
    let in_this_tile = counts[row + tile + 1u] - in_earlier_tiles;
    offsets[own] = in_earlier_tiles + sum_lanes(lane, counts[row + row_length() - 1u] - in_this_tile).before;

    // Only each key's digit and place are sorted.
    put(places[0], digits_of(a) | (places[0] << vec4u(8u)));
    put(places[1], digits_of(b) | (places[1] << vec4u(8u)));
    put(places[2], digits_of(c) | (places[2] << vec4u(8u)));
    sort_board(lane, 0u);
    sort_board(lane, 4u);
    workgroupBarrier();
    let moves = array(moves_at(places[0]), moves_at(places[1]), moves_at(places[2]));

    let last = vec4u(arrayLength(&keys) - 1u);
    let i = array(min(tile * TILE + places[0], last), min(tile * TILE + places[1], last), min(tile * TILE + places[2], last));
    deal(own, a, b, c);
    write_dozen(KEYS, moves);
    deal(own, values_at(i[0]), values_at(i[1]), values_at(i[2]));
    write_dozen(VALUES, moves);
    if WIDE {
        deal(own, halves_at(i[0]), halves_at(i[1]), halves_at(i[2]));
        write_dozen(HALVES, moves);
    }
}
