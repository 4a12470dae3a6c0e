// Exact angular order for the sweep.
//
// A pencil is the set of lines through one pivot, or in 3D the set of planes through two pivots. Each site off the
// pencil's axis lies on one member of the pencil. Its spoke is its offset seen along the axis, flipped into the upper
// half-plane so that spokes sort by angle.

import package::analysis::depth::wide::{
    WideOffset, is_far, scaled_direction, sites, wide_cross, wide_difference, wide_volume
};
import package::gpu::missing::NONE;
import package::spatial::exact::{exact_turn, exact_volume};

override IS_3D: bool = false;
// Whether any position may be far, as `wide.wgsl` describes.
override IS_WIDE: bool = false;

// A bound on the rounding error of a difference of two products, relative to either product.
const ERROR_BOUND = 4.0e-6;
// A bound on the error that an underflow in `scaled_direction` causes. Only the spokes of 3D can underflow.
const UNDERFLOW_BOUND = 1.0e-12;

struct Spoke {
    flat: vec2f,
    // Twice the site's index, plus 1 if the spoke was flipped.
    id: u32,
}

var<private> pivot: vec3i;
// The other end of the axis. In 2D it is the pivot.
var<private> partner: vec3i;
// Coordinates are rotated so that the axis is longest in z. Of an axis with a far end, only the signs are kept.
var<private> axis: vec3i;
var<private> longest: u32;

fn upright(vector: vec3i) -> vec3i {
    return select(select(vector, vector.zxy, longest == 1u), vector.yzx, longest == 0u);
}

// Whether the offsets between this position and the axis need wide arithmetic.
fn needs_width(position: vec3i) -> bool {
    return is_far(position) || is_far(pivot) || is_far(partner);
}

fn set_axis(start: vec3i, end: vec3i) {
    pivot = start;
    partner = end;
    var direction = end - start;
    var size = abs(direction);
    if IS_WIDE && needs_width(start) {
        let wide = wide_difference(WideOffset(start, end));
        direction = vec3i(sign(wide.mantissa));
        size = abs(direction) * (wide.top + 1);
    }
    longest = select(select(2u, 1u, size.y > size.z), 0u, size.x > max(size.y, size.z));
    axis = upright(direction);
}

// In 2D the pencil turns about the z axis.
fn wide_axis() -> WideOffset {
    return WideOffset(select(vec3i(), pivot, IS_3D), select(vec3i(0, 0, 1), partner, IS_3D));
}

// For a site on the axis: positive if it lies beyond `start` in the axis's direction, and negative if it lies before.
fn along_axis(start: vec3i, site: u32) -> i32 {
    var offset = sites[site].xyz - start;
    if IS_WIDE && needs_width(sites[site].xyz) {
        offset = vec3i(sign(wide_difference(WideOffset(start, sites[site].xyz)).mantissa));
    }
    return upright(offset).z * sign(axis.z);
}

fn offset_of(site: u32) -> vec3i {
    let offset = sites[site].xyz - pivot;
    return select(offset, upright(offset), IS_3D);
}

fn wide_flat_of(site: u32) -> vec2f {
    let offset = WideOffset(pivot, sites[site].xyz);
    if !IS_3D {
        let wide = wide_difference(offset);
        return scaled_direction(wide.mantissa.xy, wide.top.xy);
    }
    let normal = wide_cross(wide_axis(), offset);
    let mantissa = bitcast<vec3f>(upright(bitcast<vec3i>(normal.mantissa))).xy;
    return scaled_direction(mantissa * vec2f(1.0, f32(sign(axis.z))), upright(normal.top).xy);
}

// A site's offset projected along the axis. The projection is zero for a site on the axis.
fn flat_of(site: u32) -> vec2f {
    if IS_WIDE && needs_width(sites[site].xyz) {
        return wide_flat_of(site);
    }
    let offset = offset_of(site);
    if IS_3D {
        return vec2f(exact_turn(axis.yz, offset.yz), exact_turn(axis.zx, offset.zx) * f32(sign(axis.z)));
    }
    return vec2f(offset.xy);
}

fn spoke_from(site: u32, flat: vec2f) -> Spoke {
    let is_flipped = select(flat.y, flat.x, flat.y == 0.0) < 0.0;
    return Spoke(select(flat, -flat, is_flipped), 2u * site + u32(is_flipped));
}

fn spoke_named(id: u32) -> Spoke {
    if id == NONE {
        return Spoke(vec2f(), NONE);
    }
    return spoke_from(id >> 1u, flat_of(id >> 1u));
}

// Positive if `one` comes before `other`, and 0 if they are on one line of the pencil.
fn precedence(one: Spoke, other: Spoke) -> f32 {
    let forward = one.flat.x * other.flat.y;
    let rough = forward - one.flat.y * other.flat.x;
    if abs(rough) > ERROR_BOUND * abs(forward) && (!(IS_WIDE && IS_3D) || abs(rough) > UNDERFLOW_BOUND) {
        return rough;
    }
    if one.id == other.id {
        return 0.0;
    }
    let flips = select(1.0, -1.0, ((one.id ^ other.id) & 1u) != 0u);
    if IS_WIDE {
        let ends = array(sites[one.id >> 1u].xyz, sites[other.id >> 1u].xyz);
        if needs_width(ends[0]) || is_far(ends[1]) {
            return flips * wide_volume(wide_axis(), WideOffset(pivot, ends[0]), WideOffset(pivot, ends[1]));
        }
    }
    let first = offset_of(one.id >> 1u);
    let second = offset_of(other.id >> 1u);
    if IS_3D {
        return flips * exact_volume(axis, first, second);
    }
    return flips * exact_turn(first.xy, second.xy);
}
