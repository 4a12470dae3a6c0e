// Drops most of the lines that do not touch their level's polygon. It never drops one that does, in whatever order they come.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::spatial::exact::exact_turn;

const RUN = 32u;

// The outside is to its left.
struct Edge {
    start: vec2i,
    way: vec2i,
    level: u32,
}

@group(0) @binding(0) var<storage, read> sites: array<vec4i>;
@group(0) @binding(1) var<storage, read> borders: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> angles: array<u32>;
@group(0) @binding(4) var<storage, read_write> levels: array<u32>;
@group(0) @binding(5) var<storage, read_write> kept: array<u32>;

fn edge_at(i: u32) -> Edge {
    let border = borders[i];
    return Edge(sites[border.x].xy, sites[border.y].xy - sites[border.x].xy, border.w);
}

// One invocation takes one line. The bits of a slope order it as finely whatever the scale of either axis.
@compute @workgroup_size(256)
fn key_edges(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i >= arrayLength(&order) {
        return;
    }
    let edge = edge_at(i);
    let is_lower = select(edge.way.y, edge.way.x, edge.way.y == 0) < 0;
    let upper = vec2f(select(edge.way, -edge.way, is_lower));
    let is_second = upper.x <= 0.0;
    let first = select(upper, vec2f(upper.y, -upper.x), is_second);
    let slope = bitcast<u32>(max(first.y / first.x, 1.0e-10)) - bitcast<u32>(1.0e-10f);
    order[i] = i;
    angles[i] = (u32(is_lower) << 31u) | (u32(is_second) << 30u) | slope;
    levels[i] = edge.level;
}

// Whether the lines on either side of it surely meet within it.
fn is_implied(previous: Edge, edge: Edge, next: Edge) -> bool {
    let turns = vec3f(exact_turn(edge.way, next.way), exact_turn(previous.way, edge.way), exact_turn(previous.way, next.way));
    let heights = vec2f(exact_turn(previous.way, previous.start - edge.start), exact_turn(next.way, next.start - edge.start));
    let terms = heights * turns.xy;
    return previous.level == next.level && all(turns > vec3f()) && terms.x + terms.y <= -4.0e-6 * abs(terms.x);
}

fn is_parallel(one: Edge, other: Edge) -> bool {
    return one.level == other.level && all(sign(one.way) == sign(other.way)) && exact_turn(one.way, other.way) == 0.0;
}

// One invocation takes a run of lines in the order of their angles, and stacks those that stay at its start.
@compute @workgroup_size(64)
fn prune_edges(invocation: Invocation) {
    let first = RUN * invocation_number(invocation, 64u);
    let end = min(first + RUN, arrayLength(&order));
    var top = first;
    for (var i = first; i < end; i++) {
        let number = order[i];
        let next = edge_at(number);
        var is_needed = true;
        while top > first {
            let edge = edge_at(order[top - 1u]);
            if is_parallel(edge, next) {
                is_needed = exact_turn(edge.way, next.start - edge.start) < 0.0;
                if !is_needed {
                    break;
                }
            } else if first + 2u > top || !is_implied(edge_at(order[top - 2u]), edge, next) {
                break;
            }
            top--;
        }
        if is_needed {
            order[top] = number;
            top++;
        }
    }
    for (var i = first; i < end; i++) {
        kept[i] = u32(i < top);
    }
}
