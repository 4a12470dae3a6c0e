// What all the kernels of coverage share: places and viewpoints on one lattice of whole numbers.

import package::gpu::dispatch::{Invocation, invocation_number};

const LANES = 64u;

// A result is a count, a depth, and two flags.
const COUNT_MASK = 0x3fffu;
const DEPTH_SHIFT = 14u;
const OUTSIDE_REGION = 0x40000000u;
const UNSCORED = 0x80000000u;

// The low bits of an eye's `role`. Above them, a view segment has the number of its cone.
const VIEWPOINT = 0u;
const STRONG = 1u;
const WEAK = 2u;
const SAMPLE = 3u;

// Borders of range and of angle belong to the view, to within this.
const BORDER = 5.0e-7;

// The first eyes are the sensors. Those of view segments stand for samples that follow them, or for exact edges.
struct Eye {
    at: vec3i,
    role: u32,
    // Each is the direction of its axis, then the cosine and sine of half its angle.
    across: vec4f,
    upwards: vec4f,
    // From the lattice to the ground, which differ on rasters.
    to_ground: vec4f,
    // In degrees and Web Mercator, how much longer a step along x or y is for each unit north.
    taper: vec2f,
    // Negative for one that is switched off.
    range: f32,
    // Above a terrain.
    height: f32,
    // Walls passed, in 255ths.
    power: u32,
    sensor: u32,
}

// The cells of a grid, unless `listed` has the places.
struct Layout {
    origin: vec3i,
    columns: u32,
    right: vec3i,
    rows: u32,
    down: vec3i,
    is_listed: u32,
    up: vec3i,
}

// The places of one dispatch, and of the page that they are in. A page has a row of `masks` for each 32 eyes.
struct PlaceRun {
    first: u32,
    count: u32,
    page_first: u32,
    page_length: u32,
}

// Which of the eyes of one row are to look.
struct Watch {
    word: u32,
    wanted: u32,
}

@group(0) @binding(0) var<uniform> cells: Layout;
@group(0) @binding(1) var<uniform> stretch: PlaceRun;
@group(0) @binding(2) var<uniform> watch: Watch;
// A fourth number other than 0 marks one with no position.
@group(0) @binding(3) var<storage, read> listed: array<vec4i>;
@group(0) @binding(4) var<storage, read> eyes: array<Eye>;

// Among all the places.
var<private> place: u32;

fn take_place(invocation: Invocation) -> bool {
    let number = invocation_number(invocation, LANES);
    place = stretch.first + number;
    return number < stretch.count;
}

fn place_at() -> vec3i {
    if cells.is_listed != 0u {
        return listed[place].xyz;
    }
    let row = place / cells.columns;
    return cells.origin + i32(place % cells.columns) * cells.right + i32(row % cells.rows) * cells.down + i32(row / cells.rows) * cells.up;
}

// Where this place is in a row of masks or of cones.
fn in_row(number: u32) -> u32 {
    return number * stretch.page_length + place - stretch.page_first;
}

fn on_ground(eye: Eye, offset: vec2f) -> vec2f {
    let flat = eye.to_ground.xy * offset.x + eye.to_ground.zw * offset.y;
    return flat * (1.0 + eye.taper * flat.y);
}

fn is_within(angle: vec4f, way: vec2f, size: f32) -> bool {
    return dot(angle.xy, way) * angle.w - abs(angle.x * way.y - angle.y * way.x) * angle.z >= -BORDER * size;
}

fn is_in_view(eye: Eye, offset: vec3f) -> bool {
    let flat = on_ground(eye, offset.xy);
    let side = vec2f(length(flat), offset.z);
    let size = length(side);
    return all(vec3(size * (1.0 - BORDER) <= eye.range, is_within(eye.across, flat, side.x), is_within(eye.upwards, side, size)));
}
