// One invocation climbs between two lines, one way from their seeds, always by the shorter diagonal. That measures how
// far they part, and joins them with triangles. Lengths are in shortest edges.
import package::gpu::dispatch::{Invocation, invocation_number};
import package::gpu::loops::report_cut_loops;
import package::resident::grid::careful_length;
import package::resident::vertex::Vertex;

struct Climbing {
    // From indices to the user's axes.
    to_world: mat3x3f,
    // The most that a gap may grow for each unit of the way.
    tear: f32,
    // The odd pairs or the even ones, which share no line.
    parity: u32,
}

struct Stringer {
    seed: u32,
    // A bit for each way: it ended before the step limit.
    ends_early: u32,
    // The vertices before the seed, and after it.
    lengths: vec2u,
}

struct Rails {
    lines: vec2u,
    // A gap is not judged over a shorter way than this.
    spacing: f32,
    // 0 if either line is empty.
    exists: u32,
}

struct Climbed {
    widest: f32,
    area: f32,
    is_torn: u32,
}

@group(0) @binding(0) var<uniform> climbing: Climbing;
@group(0) @binding(1) var<storage, read_write> vertices: array<Vertex>;
@group(0) @binding(2) var<storage, read> stringers: array<Stringer>;
@group(0) @binding(3) var<storage, read> rails: array<Rails>;
// These have one for each way of each pair. The counts of triangles are then summed.
@group(0) @binding(4) var<storage, read_write> climbs: array<Climbed>;
@group(0) @binding(5) var<storage, read_write> counts: array<u32>;
@group(0) @binding(6) var<storage, read_write> triangles: array<u32>;
@group(0) @binding(7) var<storage, read_write> facings: array<vec4f>;
// How far along the seed curve each line is, and each vertex.
@group(0) @binding(8) var<storage, read> line_shares: array<f32>;
@group(0) @binding(9) var<storage, read_write> shares: array<f32>;

// Places are from the first line's seed.
struct Rail {
    vertex: u32,
    left: u32,
    before: vec3f,
    here: vec3f,
    next: vec3f,
}

var<private> origin: vec3f;
// 1, or as good as -1.
var<private> sense: u32;
var<private> one: Rail;
var<private> other: Rail;

fn place_of(vertex: u32) -> vec3f {
    return climbing.to_world * (vertices[vertex].position - origin);
}

fn rail_at(vertex: u32, left: u32, before: vec3f, here: vec3f) -> Rail {
    return Rail(vertex, left, before, here, place_of(vertex + sense * min(left, 1u)));
}

fn mount(number: u32) {
    let pair = rails[number / 2u];
    let seeds = vec2u(stringers[pair.lines.x].seed, stringers[pair.lines.y].seed);
    let lengths = pair.exists * vec2u(stringers[pair.lines.x].lengths[number % 2u], stringers[pair.lines.y].lengths[number % 2u]);
    origin = vertices[seeds.x].position;
    sense = 2u * (number % 2u) - 1u;
    one = rail_at(seeds.x, lengths.x, vec3f(), vec3f());
    other = rail_at(seeds.y, lengths.y, place_of(seeds.y), place_of(seeds.y));
}

// Says whether it was the first line that it went on along.
fn climb() -> bool {
    let takes_one = other.left == 0u || (one.left > 0u && distance(one.next, other.here) <= distance(one.here, other.next));
    if takes_one {
        one = rail_at(one.vertex + sense, one.left - 1u, one.here, one.next);
    } else {
        other = rail_at(other.vertex + sense, other.left - 1u, other.here, other.next);
    }
    return takes_one;
}

fn distance_to_segment(place: vec3f, start: vec3f, end: vec3f) -> f32 {
    return distance(place, mix(start, end, saturate(dot(place - start, end - start) / max(dot(end - start, end - start), 1.0e-30))));
}

// Across the lines, however far one has run ahead.
fn gap() -> f32 {
    let from_one = min(distance_to_segment(one.here, other.before, other.here), distance_to_segment(one.here, other.here, other.next));
    return min(from_one, min(distance_to_segment(other.here, one.before, one.here), distance_to_segment(other.here, one.here, one.next)));
}

@compute @workgroup_size(32)
fn measure_gaps(invocation: Invocation) {
    let number = invocation_number(invocation, 32u);
    if number >= arrayLength(&climbs) {
        return;
    }
    mount(number);
    let pair = rails[number / 2u];
    var found = Climbed();
    var count = 0u;
    var width = distance(one.here, other.here);
    // The gap at the last checkpoint, and the way since.
    var known = width;
    var travelled = 0.0;
    var longest_rung = 1.0e30;
    while one.left + other.left > 0u {
        let are_both_going = min(one.left, other.left) > 0u;
        if !are_both_going && longest_rung == 1.0e30 {
            // The other is followed a little further, so that a slanting border is closed.
            longest_rung = 2.5 * distance(one.here, other.here) + distance(one.here, one.next) + distance(other.here, other.next);
            let ended = select(pair.lines.y, pair.lines.x, one.left == 0u);
            if ((stringers[ended].ends_early >> (number % 2u)) & 1u) != 0u {
                // Even lines that are as one may end a vertex apart.
                let last_step = 1.1 * (distance(one.here, one.next) + distance(other.here, other.next));
                found.widest = max(found.widest, distance(place_of(one.vertex + sense * one.left), place_of(other.vertex + sense * other.left)) - last_step);
            }
        }
        let rung = other.here - one.here;
        let takes_one = climb();
        let stride = select(other.here - other.before, one.here - one.before, takes_one);
        if are_both_going {
            width = gap();
            found.widest = max(found.widest, width);
            travelled += 0.5 * length(stride);
            let stretch = max(known, pair.spacing);
            found.is_torn = u32(width - known > climbing.tear * max(travelled, stretch));
            if travelled >= stretch {
                known = width;
                travelled = 0.0;
            }
        }
        if found.is_torn != 0u || distance(one.here, other.here) > longest_rung {
            break;
        }
        found.area += 0.5 * length(cross(rung, stride));
        count++;
    }
    climbs[number] = found;
    counts[number] = count;
    report_cut_loops();
}

@compute @workgroup_size(32)
fn join_lines(invocation: Invocation) {
    let own = invocation_number(invocation, 32u);
    let number = 4u * (own / 2u) + 2u * climbing.parity + own % 2u;
    if number >= arrayLength(&counts) {
        return;
    }
    mount(number);
    let seeds = vec2u(one.vertex, other.vertex);
    for (var place = select(counts[max(number, 1u) - 1u], 0u, number == 0u); place < counts[number]; place++) {
        let rung = select(vec2u(other.vertex, one.vertex), vec2u(one.vertex, other.vertex), sense == 1u);
        let takes_one = climb();
        let corners = vec3u(rung, select(other.vertex, one.vertex, takes_one));
        let facing = cross(vertices[corners.y].position - vertices[corners.x].position, vertices[corners.z].position - vertices[corners.x].position);
        for (var corner = 0u; corner < 3u; corner++) {
            triangles[3u * place + corner] = corners[corner];
            // The seeds are left to the way forward.
            if sense == 1u || all(seeds != vec2u(corners[corner])) {
                facings[corners[corner]] += vec4f(facing, 0.0);
            }
        }
    }
}

// One invocation gives one vertex its normal, in place of the number of its line.
@compute @workgroup_size(256)
fn finish_vertices(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i < arrayLength(&vertices) {
        shares[i] = line_shares[vertices[i].line];
        vertices[i].line = pack4x8snorm(facings[i] / max(careful_length(facings[i].xyz), 1.0e-37));
    }
}
