// Signed cloud-to-mesh distances, and the edge hashes that tell whether a mesh is closed and consistently oriented.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::gpu::missing::{MISSING, NONE};
import package::gpu::random::{hash_of, scrambled};
import package::spatial::bvh::hit::{Foot, is_voted_inside};
import package::spatial::triangle::{normal_of, triangle_at, triangle_count};

const TRIANGLES_PER_SURVEY = 64u;
const MAX_PROBES = 256u;

// A mesh's signed volume and edge hashes. An edge adds its hash to `directed` in one direction and subtracts the hash
// in the other. In both directions it XORs its hash into `undirected`.
struct Survey {
    volume: f32,
    // The volume with every term taken as positive, which bounds the rounding of `volume`.
    gross_volume: f32,
    directed: u32,
    undirected: u32,
}

struct SignParams {
    // The index in the whole cloud of the part's first point.
    first: u32,
    // 1 if the sign comes from `votes`.
    is_solid: u32,
    // 1 if the sign comes from `facing`.
    is_open: u32,
}

@group(0) @binding(0) var<uniform> siding: SignParams;
@group(0) @binding(1) var<storage, read> found: array<Foot>;
@group(0) @binding(2) var<storage, read> facing: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> distances: array<f32>;
@group(0) @binding(4) var<storage, read_write> triangles: array<u32>;
@group(0) @binding(5) var<storage, read_write> surveys: array<Survey>;
@group(0) @binding(6) var<storage, read> votes: array<u32>;
@group(0) @binding(7) var<storage, read_write> edge_table: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> repeats: array<atomic<u32>>;
// For each of `found`, the index of its point within the part.
@group(0) @binding(9) var<storage, read> order: array<u32>;

// One invocation takes one point.
@compute @workgroup_size(256)
fn list_distances(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i >= arrayLength(&found) {
        return;
    }
    let foot = found[i];
    var distance = length(foot.offset);
    let is_behind = siding.is_open != 0u && dot(foot.offset, facing[i].xyz) < 0.0;
    if distance > 0.0 && (is_behind || (siding.is_solid != 0u && is_voted_inside(votes[i]))) {
        distance = -distance;
    }
    let point = siding.first + order[i];
    distances[point] = select(distance, MISSING, foot.triangle == NONE);
    triangles[point] = foot.triangle;
}

// One invocation takes several consecutive triangles.
@compute @workgroup_size(64)
fn survey_edges(invocation: Invocation) {
    let number = invocation_number(invocation, 64u);
    if number >= arrayLength(&surveys) {
        return;
    }
    var survey = Survey();
    for (var i = number * TRIANGLES_PER_SURVEY; i < min((number + 1u) * TRIANGLES_PER_SURVEY, triangle_count()); i++) {
        let triangle = triangle_at(i);
        let starts = vec3u(hash_of(triangle.a), hash_of(triangle.b), hash_of(triangle.c));
        let sums = starts + starts.yzx;
        let edges = select(vec3u(scrambled(sums.x), scrambled(sums.y), scrambled(sums.z)), vec3u(), starts == starts.yzx);
        let volume = dot(triangle.a, normal_of(triangle));
        survey.volume += volume;
        survey.gross_volume += abs(volume);
        survey.directed += dot(select(edges, vec3u() - edges, starts > starts.yzx), vec3u(1u));
        survey.undirected ^= edges.x ^ edges.y ^ edges.z;
    }
    surveys[number] = survey;
}

// Inserts a directed edge into an ordered hash table (Amble and Knuth, 1974), where the larger of two keys keeps a slot
// and the smaller moves on. Equal keys therefore meet, in whatever order invocations run. Returns whether equal keys
// may have met.
fn is_repeated(start: u32, end: u32) -> bool {
    var slot = scrambled(start + scrambled(end)) % arrayLength(&edge_table);
    var key = max(scrambled(end ^ scrambled(~start)), 1u);
    for (var probe = 0u; probe < MAX_PROBES; probe++) {
        let held = atomicMax(&edge_table[slot], key);
        if held == 0u || held == key {
            return held == key;
        }
        key = min(key, held);
        slot = (slot + 1u) % arrayLength(&edge_table);
    }
    return true;
}

// One invocation takes one triangle. Neighbours that face different ways run along their edge in the same direction.
@compute @workgroup_size(64)
fn find_repeated_edges(invocation: Invocation) {
    let i = invocation_number(invocation, 64u);
    if i >= triangle_count() {
        return;
    }
    let triangle = triangle_at(i);
    let starts = vec3u(hash_of(triangle.a), hash_of(triangle.b), hash_of(triangle.c));
    if all(starts != starts.yzx) && (is_repeated(starts.x, starts.y) || is_repeated(starts.y, starts.z) || is_repeated(starts.z, starts.x)) {
        atomicStore(&repeats[0], 1u);
    }
}
