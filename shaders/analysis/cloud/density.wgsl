// One invocation finds how crowded it is around one point, and the area that the point stands for.

import package::analysis::cloud::plane::{Plane, fit_plane};
import package::gpu::dispatch::{Invocation, invocation_number};
import package::gpu::missing::MISSING;
import package::spatial::search::batch::{number_in_cloud, span};
import package::spatial::search::found::{k, neighbour};
import package::spatial::search::points::point_at;

const PI = 3.14159265;
// In reaches. Offsets this small are rounding, and their points share one place.
const SAME_PLACE = 1.0e-6;

override PER_VOLUME: bool = false;

@group(0) @binding(0) var<storage, read_write> densities: array<f32>;
@group(0) @binding(1) var<storage, read_write> areas: array<f32>;
@group(0) @binding(2) var<storage, read_write> spacings: array<f32>;

// The neighbours in the plane, with the reach as unit.
var<private> flat: array<vec2f, 64>;

// What the bisector towards one neighbour cuts off the disc of radius 1/2, where no other cuts first.
fn cut_by(rank: u32) -> f32 {
    let a = flat[rank];
    let square = dot(a, a);
    // Along the bisector, in lengths of `a` from its midpoint.
    var ends = vec2f(-0.5, 0.5) * sqrt(max(1.0 / square - 1.0, 0.0));
    for (var other = 1u; other < k; other++) {
        let b = flat[other];
        let apart = b - a;
        if length(b) < SAME_PLACE {
            continue;
        }
        let slope = a.x * apart.y - a.y * apart.x;
        let room = 0.5 * dot(b, apart);
        if slope > 0.0 {
            ends.y = min(ends.y, room / slope);
        } else if slope < 0.0 {
            ends.x = max(ends.x, room / slope);
        } else if room < 0.0 || (other < rank && all(apart == vec2f())) {
            return 0.0;
        }
    }
    if ends.x >= ends.y {
        return 0.0;
    }
    let angles = atan(2.0 * ends);
    return (angles.y - angles.x) / 8.0 - square * (ends.y - ends.x) / 4.0;
}

// Its Voronoi cell within half the reach, which no point beyond the reach can change.
fn cell_area(query: u32, plane: Plane) -> f32 {
    let centre = point_at(neighbour(query, 0u));
    for (var rank = 1u; rank < k; rank++) {
        flat[rank] = ((point_at(neighbour(query, rank)) - centre) * plane.axes).xy / plane.reach;
    }
    var area = PI / 4.0;
    var sharers = 1.0;
    for (var rank = 1u; rank < k; rank++) {
        if length(flat[rank]) < SAME_PLACE {
            sharers += 1.0;
        } else {
            area -= cut_by(rank);
        }
    }
    return max(area, 0.0) * plane.reach * plane.reach / sharers;
}

@compute @workgroup_size(64)
fn measure_density(invocation: Invocation) {
    let query = invocation_number(invocation, 64u);
    if query >= span.count {
        return;
    }
    let plane = fit_plane(query);
    let row = number_in_cloud(query);
    spacings[row] = distance(point_at(neighbour(query, 0u)), point_at(neighbour(query, 1u)));
    if plane.reach < 1.0e-11 {
        densities[row] = MISSING;
        areas[row] = 0.0;
        return;
    }
    let room = PI * plane.reach * plane.reach * select(1.0, 4.0 / 3.0 * plane.reach, PER_VOLUME);
    // Without the point itself, and with half of the one on the rim.
    densities[row] = (f32(k) - 1.5) / room;
    areas[row] = cell_area(query, plane);
}
