// One invocation gives one disc the radius and the cuts with which it closes the surface, however that was sampled.
import package::gpu::dispatch::{Invocation, invocation_number};
import package::resident::disc::{DISC_NEIGHBOURS, Disc, plane_of};
import package::spatial::search::batch::{number_in_cloud, span};
import package::spatial::search::found::{k, neighbour};

const PI = 3.14159265;
const WAYS = 24u;
// Of the radius of a circle of its area: what closes a square lattice.
const ENLARGED = 1.3;

@group(0) @binding(0) var<storage, read> order: array<u32>;
// A radius below 0 says that its cuts at borders are known.
@group(0) @binding(1) var<storage, read> given: array<Disc>;
@group(0) @binding(2) var<storage, read_write> shaped: array<Disc>;
// Those that it blends with; itself where there are too few.
@group(0) @binding(3) var<storage, read_write> neighbours: array<u32>;

var<private> own: Disc;

// The nearer two of all the cuts are kept.
fn add_cut(cut: vec3f) {
    if dot(cut, own.cut) > 0.9 * length(cut) * length(own.cut) || dot(cut, own.second_cut) > 0.9 * length(cut) * length(own.second_cut) {
        return;
    } else if length(cut) > length(own.cut) {
        own.second_cut = own.cut;
        own.cut = cut;
    } else if length(cut) > length(own.second_cut) {
        own.second_cut = cut;
    }
}

// Where the plane of a steep neighbour crosses it, if another neighbour lies in that plane too.
fn cut_at_creases(query: u32, size: f32) {
    for (var rank = 1u; rank < k; rank++) {
        let other = given[order[neighbour(query, rank)]];
        let slope = other.normal - own.normal * dot(other.normal, own.normal);
        let height = dot(other.normal, other.position - own.position);
        if length(slope) < 0.8 || abs(height) > 3.0 * size || abs(height) < 0.01 * size {
            continue;
        }
        for (var second = rank + 1u; second < k; second++) {
            let third = given[order[neighbour(query, second)]];
            if dot(third.normal, other.normal) > 0.999 && abs(dot(other.normal, third.position - other.position)) < 0.02 * size {
                add_cut(slope / (height + 0.02 * size * sign(height)));
                break;
            }
        }
    }
}

@compute @workgroup_size(64)
fn shape_discs(invocation: Invocation) {
    let query = invocation_number(invocation, 64u);
    if query >= span.count {
        return;
    }
    let row = number_in_cloud(query);
    own = given[row];
    let plane = plane_of(own.normal);
    let reach = distance(given[order[neighbour(query, k - 1u)]].position, own.position);
    let size = sqrt(own.area / PI);
    cut_at_creases(query, max(size, 0.2 * reach));

    var offsets: array<vec2f, 32>;
    var count = 0u;
    for (var rank = 0u; rank < k; rank++) {
        let number = order[neighbour(query, rank)];
        let offset = given[number].position - own.position;
        let is_beyond = max(dot(offset, own.cut), dot(offset, own.second_cut)) > 1.0;
        if number != row && !is_beyond && dot(given[number].normal, own.normal) > 0.5 && abs(dot(offset, own.normal)) <= 0.5 * length(offset) {
            offsets[count] = offset * plane;
            if count < DISC_NEIGHBOURS {
                neighbours[DISC_NEIGHBOURS * row + count] = number;
            }
            count++;
        }
    }
    for (var spare = count; spare < DISC_NEIGHBOURS; spare++) {
        neighbours[DISC_NEIGHBOURS * row + spare] = row;
    }

    // The inverse of how far its Voronoi cell reaches each way.
    var nearness: array<f32, WAYS>;
    var outwards = vec2f();
    for (var turn = 0u; turn < WAYS; turn++) {
        let way = vec2f(cos(2.0 * PI * f32(turn) / f32(WAYS)), sin(2.0 * PI * f32(turn) / f32(WAYS)));
        var is_open = max(dot(plane * way, own.cut), dot(plane * way, own.second_cut)) <= 0.0;
        for (var other = 0u; other < count; other++) {
            let square = max(dot(offsets[other], offsets[other]), 1.0e-30);
            nearness[turn] = max(nearness[turn], 2.0 * dot(offsets[other], way) / square);
            is_open &= dot(offsets[other], way) <= 0.25 * sqrt(square);
        }
        outwards += way * f32(is_open);
    }
    if own.radius >= 0.0 && length(outwards) > 0.5 && size > 0.0 {
        add_cut(plane * normalize(outwards) / (0.92 * size));
    }
    own.radius = ENLARGED * size;
    for (var turn = 0u; turn < WAYS && count > 2u; turn++) {
        let way = plane * vec2f(cos(2.0 * PI * f32(turn) / f32(WAYS)), sin(2.0 * PI * f32(turn) / f32(WAYS)));
        let nearest = max(nearness[turn], max(dot(way, own.cut), dot(way, own.second_cut)));
        own.radius = max(own.radius, min(1.06 / max(nearest, 1.0e-9), min(0.6 * reach, 8.0 * size)));
    }
    shaped[row] = own;
}
