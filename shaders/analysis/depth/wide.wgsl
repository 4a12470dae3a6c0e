// Exact arithmetic on positions of up to 160 bits, for the sweep among far rows.
//
// A number is a list of signed digits in base 4096 (Avizienis, 1961). Such digits are subtracted without carries, and a
// column of their products fits 32 bits. The last digit that is not 0 gives the sign. Products are summed column by
// column (Comba, 1990), and only over digits that may not be 0, of which even a far position has few.
//
// A near position is its own three coordinates. A far position has a negative x, which locates its digits from the end
// of `sites`. Its y has a bit set for each digit that is not 0 on some axis.

import package::gpu::bits::lowest_bit;

// These match `wide_sites.rs`.
const DIGIT_BITS = 12u;
const BASE = 4096;
// The digits that a near position has.
const NEAR_DIGITS = 7u;
// A product of two offsets of 14 digits, with its carries.
const CROSS_DIGITS = 29u;

// Each site's position, with its weight in w. The digits of far positions follow, in reverse order.
@group(1) @binding(0) var<storage, read> sites: array<vec4i>;

// The difference of two positions.
struct WideOffset {
    start: vec3i,
    end: vec3i,
}

// A vector that is summed from its lowest digit up. So far it is about `mantissa * BASE^top`, with exact signs.
struct DigitSum {
    mantissa: vec3f,
    top: vec3i,
    carry: vec3i,
}

// The latest result of `wide_cross`, and which of its digits are not 0.
var<private> cross_digits: array<vec3i, CROSS_DIGITS>;
var<private> cross_mask: u32;

fn is_far(position: vec3i) -> bool {
    return position.x < 0;
}

fn digit_of(position: vec3i, place: u32) -> vec3i {
    if is_far(position) {
        return sites[arrayLength(&sites) - u32(-position.x) - place].xyz;
    }
    return select(vec3i(), (position >> vec3u(DIGIT_BITS * min(place, 2u))) & vec3i(BASE - 1), place <= 2u);
}

fn offset_digit(offset: WideOffset, place: u32) -> vec3i {
    return digit_of(offset.end, place) - digit_of(offset.start, place);
}

fn mask_of(offset: WideOffset) -> u32 {
    let of_start = select(NEAR_DIGITS, u32(offset.start.y), is_far(offset.start));
    return of_start | select(NEAR_DIGITS, u32(offset.end.y), is_far(offset.end));
}

// The highest digit in a mask, or 0 if there is none.
fn top_of(mask: u32) -> u32 {
    return firstLeadingBit(mask | 1u);
}

// The digits in `one` that have a partner in `other` with which they fall into this column of a product.
fn paired_digits(one: u32, other: u32, column: u32) -> u32 {
    let reversed = reverseBits(other);
    return one & select(reversed << (max(column, 31u) - 31u), reversed >> (31u - min(column, 31u)), column <= 31u);
}

// Adds the next column to a sum, and returns that column's digit.
fn add_column(sum: ptr<function, DigitSum>, column: u32, terms: vec3i) -> vec3i {
    let total = terms + (*sum).carry;
    let digit = ((total + vec3i(BASE / 2)) & vec3i(BASE - 1)) - vec3i(BASE / 2);
    let lower = ldexp((*sum).mantissa, max(i32(DIGIT_BITS) * ((*sum).top - i32(column)), vec3i(-60)));
    (*sum).mantissa = select((*sum).mantissa, vec3f(digit) + lower, digit != vec3i());
    (*sum).top = select((*sum).top, vec3i(i32(column)), digit != vec3i());
    (*sum).carry = (total - digit) >> vec3u(DIGIT_BITS);
    return digit;
}

fn wide_difference(offset: WideOffset) -> DigitSum {
    var sum = DigitSum();
    let top = top_of(mask_of(offset));
    for (var column = 0u; column <= top; column++) {
        add_column(&sum, column, offset_digit(offset, column));
    }
    add_column(&sum, top + 1u, vec3i());
    return sum;
}

fn wide_cross(one: WideOffset, other: WideOffset) -> DigitSum {
    var sum = DigitSum();
    let masks = vec2u(mask_of(one), mask_of(other));
    cross_mask = 0u;
    for (var column = 0u; column <= top_of(masks.x) + top_of(masks.y) + 2u; column++) {
        var terms = vec3i();
        for (var pairs = paired_digits(masks.x, masks.y, column); pairs != 0u; pairs &= pairs - 1u) {
            let a = offset_digit(one, lowest_bit(pairs));
            let b = offset_digit(other, column - lowest_bit(pairs));
            terms += a.yzx * b.zxy - a.zxy * b.yzx;
        }
        let digit = add_column(&sum, column, terms);
        cross_digits[column] = digit;
        cross_mask |= u32(any(digit != vec3i())) << column;
    }
    return sum;
}

// Positive if `c` is on the side of the cross product of `a` and `b`. Only the sign is meaningful.
fn wide_volume(a: WideOffset, b: WideOffset, c: WideOffset) -> f32 {
    wide_cross(a, b);
    var sum = DigitSum();
    let mask = mask_of(c);
    for (var column = 0u; column <= top_of(mask) + top_of(cross_mask) + 2u; column++) {
        var terms = 0;
        for (var pairs = paired_digits(mask, cross_mask, column); pairs != 0u; pairs &= pairs - 1u) {
            terms += dot(offset_digit(c, lowest_bit(pairs)), cross_digits[column - lowest_bit(pairs)]);
        }
        add_column(&sum, column, vec3i(terms));
    }
    return sum.mantissa.x;
}

// A direction in f32, whose longer component is between 2^49 and 2^62. A component that would underflow keeps its sign,
// and is at most 2^-106.
fn scaled_direction(mantissa: vec2f, top: vec2i) -> vec2f {
    return ldexp(mantissa, max(i32(DIGIT_BITS) * (top - max(top.x, top.y)) + 50, vec2i(-118)));
}
