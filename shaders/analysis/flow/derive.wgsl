// The vorticity, the divergence or the Q-criterion (Hunt, Wray and Moin, 1988) of a flow. One invocation takes one
// point.
import package::gpu::dispatch::{Invocation, invocation_number};
import package::gpu::missing::{MISSING, is_missing};
import package::resident::cells::{
    CELLS, UNIFORM, adjugate, any_is_missing, corners_of_cell, from_corner, is_tetrahedron, positions_of, rise_of, trilinear_slopes, values_of
};
import package::resident::grid::{careful_length, grid, is_hidden, nearest_sample};

const VORTICITY = 0u;
const DIVERGENCE = 1u;

struct DerivativeParams {
    // Converts a vector, in shortest cell edges, to grid indices.
    to_index: mat3x3f,
    first: u32,
    count: u32,
    quantity: u32,
    gain: f32,
    // The number of the file's own points. Later points were added when cells were split.
    own_points: u32,
}

@group(0) @binding(0) var<uniform> deriving: DerivativeParams;
// The offset of each point's list in this same array, and then the lists. A list holds the point's cells, or for an
// added point the points that it blends.
@group(0) @binding(1) var<storage, read> lists: array<u32>;
@group(0) @binding(2) var<storage, read_write> derived: array<f32>;

var<private> lacks_value: bool;

// Whether all four cells around the edge from a sample along `direction` are hidden.
fn is_buried(start: vec3f, direction: vec3f) -> bool {
    let cell = vec3i(start);
    let step = vec3i(direction);
    return is_hidden(cell) && is_hidden(cell - step.yzx) && is_hidden(cell - step.zxy) && is_hidden(cell + step - 1);
}

// Central differences, or one-sided differences beside a border, a blank sample or a hidden cell.
fn grid_slopes(point: u32) -> mat3x3f {
    let dims = vec3u(grid.last + 1);
    let at = vec3f(vec3u(point % dims.x, point / dims.x % dims.y, point / dims.x / dims.y));
    let own = nearest_sample(at);
    var slopes: array<vec3f, 3>;
    lacks_value = is_missing(own.x);
    for (var axis = 0u; axis < 3u; axis++) {
        let direction = vec3f(vec3u(0u, 1u, 2u) == vec3u(axis));
        let low = nearest_sample(at - direction);
        let high = nearest_sample(at + direction);
        let has = vec2(
            at[axis] > 0.0 && !is_missing(low.x) && !is_buried(at - direction, direction),
            at[axis] < f32(grid.last[axis]) && !is_missing(high.x) && !is_buried(at, direction),
        );
        slopes[axis] = (select(own, high, has.y) - select(own, low, has.x)) / max(f32(has.x) + f32(has.y), 1.0);
    }
    return mat3x3f(slopes[0], slopes[1], slopes[2]);
}

// The mean of the gradients at the centres of the point's cells, weighted by the cells' volumes.
fn cell_slopes(point: u32) -> mat3x3f {
    var sum: mat3x3f;
    var total = 0.0;
    for (var place = lists[point]; place < lists[point + 1u]; place++) {
        let corners = corners_of_cell(lists[place]);
        let bottom = positions_of(corners.bottom);
        let values = values_of(corners.bottom);
        var is_blank = any_is_missing(values);
        var sides = mat3x3f(bottom[1] - bottom[0], bottom[2] - bottom[0], bottom[3] - bottom[0]);
        var changes = mat3x3f(values[1] - values[0], values[2] - values[0], values[3] - values[0]);
        if !is_tetrahedron(corners) {
            let top = values_of(corners.top);
            is_blank |= any_is_missing(top);
            sides = trilinear_slopes(from_corner(bottom, bottom[0]), rise_of(corners, bottom), vec3f(0.5));
            changes = trilinear_slopes(values, top - values, vec3f(0.5));
        }
        if !is_blank {
            sum += changes * transpose(adjugate(sides)) * sign(determinant(sides));
            total += abs(determinant(sides));
        }
    }
    lacks_value |= total == 0.0;
    return sum * (1.0 / max(total, 1.0e-30));
}

// Computes the wanted quantity from a gradient. Each column of `gradient` is the derivative along one of the data's
// axes.
fn quantity_of(gradient: mat3x3f) -> vec3f {
    if deriving.quantity == VORTICITY {
        return vec3f(gradient[1].z - gradient[2].y, gradient[2].x - gradient[0].z, gradient[0].y - gradient[1].x);
    }
    let summed = select(trace_of(gradient), -0.5 * trace_of(gradient * gradient), deriving.quantity != DIVERGENCE);
    return vec3f(summed, 0.0, 0.0);
}

fn trace_of(matrix: mat3x3f) -> f32 {
    return matrix[0].x + matrix[1].y + matrix[2].z;
}

@compute @workgroup_size(64)
fn derive(invocation: Invocation) {
    let i = invocation_number(invocation, 64u);
    if i >= deriving.count {
        return;
    }
    let point = deriving.first + i;
    var value = vec3f();
    if CELLS == UNIFORM {
        value = quantity_of(grid_slopes(point) * deriving.to_index);
    } else {
        let count = select(lists[point + 1u] - lists[point], 1u, point < deriving.own_points);
        for (var member = 0u; member < count; member++) {
            value += quantity_of(cell_slopes(select(lists[lists[point] + member], point, point < deriving.own_points)) * deriving.to_index) / f32(count);
        }
    }
    let whole = select(vec4f(value, careful_length(value)) * deriving.gain, vec4f(MISSING), lacks_value);
    let width = select(1u, 4u, deriving.quantity == VORTICITY);
    for (var part = 0u; part < width; part++) {
        derived[width * i + part] = whole[part];
    }
}
