// Collapses the binary tree into a four-wide tree, one level at a time from the top. One invocation makes one node.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::spatial::vertex::PackedVertex;
import package::spatial::bvh::node::{BOX_UNIT, Cluster, LEAF, WideNode, SLACK, half_area, united};
import package::spatial::triangle::{corners, largest};

@group(0) @binding(0) var<uniform> level: u32;
@group(0) @binding(1) var<storage, read> root: array<Cluster>;
@group(0) @binding(2) var<storage, read> lefts: array<Cluster>;
@group(0) @binding(3) var<storage, read> rights: array<Cluster>;
// The number of triangles placed so far, and then the number of nodes in each level.
@group(0) @binding(4) var<storage, read_write> counts: array<atomic<u32>>;
// The pair that each node is made from.
@group(0) @binding(5) var<storage, read_write> pairs: array<u32>;
@group(0) @binding(6) var<storage, read_write> nodes: array<WideNode>;
@group(0) @binding(7) var<storage, read_write> placed: array<PackedVertex>;

var<private> children: array<Cluster, 4>;

// Expands a cluster into up to four children, opening the largest first. Returns the number of children.
fn expand_children(top: Cluster) -> u32 {
    children[0] = top;
    var count = 1u;
    for (; count < 4u; count++) {
        var chosen = 4u;
        var max_area = -1.0;
        for (var i = 0u; i < count; i++) {
            if children[i].link < LEAF && half_area(children[i]) > max_area {
                chosen = i;
                max_area = half_area(children[i]);
            }
        }
        if chosen == 4u {
            break;
        }
        children[count] = rights[children[chosen].link];
        children[chosen] = lefts[children[chosen].link];
    }
    return count;
}

// Moves the bounds far enough outwards that rounding to f16 in either direction, or flushing to zero, cannot shrink the
// box.
fn rounded_out(offsets: vec4f, outwards: f32, slack: f32) -> vec2u {
    let moved = (offsets + outwards * (abs(offsets) / 1000.0 + slack)) / BOX_UNIT + outwards / 8192.0;
    return vec2u(pack2x16float(moved.xy), pack2x16float(moved.zw));
}

@compute @workgroup_size(64)
fn widen_level(invocation: Invocation) {
    let i = invocation_number(invocation, 64u);
    let width = atomicLoad(&counts[level + 1u]);
    if i >= width {
        return;
    }
    var start = 0u;
    for (var above = 1u; above <= level; above++) {
        start += atomicLoad(&counts[above]);
    }
    let count = expand_children(Cluster(vec3f(), select(pairs[start + i], root[0].link, level == 0u), vec3f()));
    if count == 1u {
        children[0] = root[0];
    }
    var whole = Cluster(vec3f(8.0), 0u, vec3f(-8.0));
    var kinds = vec2u();
    for (var child = 0u; child < count; child++) {
        if children[child].low.x <= children[child].high.x {
            whole = united(whole, children[child]);
            kinds += select(vec2u(0u, 1u), vec2u(1u, 0u), children[child].link < LEAF);
        }
    }
    let first_node = start + width + atomicAdd(&counts[level + 2u], kinds.x);
    let first_triangle = atomicAdd(&counts[0], kinds.y);
    let bytes = (vec3u(first_triangle) >> vec3u(0u, 8u, 16u)) & vec3u(255u);
    let head = (bitcast<vec3u>(0.5 * (whole.low + whole.high)) & vec3u(0xffffff00u)) | bytes;

    var lows = array<vec3f, 4>();
    var highs = array<vec3f, 4>();
    var done = vec2u();
    for (var child = 0u; child < count; child++) {
        let own = children[child];
        if own.low.x > own.high.x {
            continue;
        }
        var slot = done.x;
        if own.link < LEAF {
            pairs[first_node + done.x] = own.link;
            done.x++;
        } else {
            slot = kinds.x + done.y;
            for (var corner = 0u; corner < 3u; corner++) {
                placed[3u * (first_triangle + done.y) + corner] = corners[3u * (own.link - LEAF) + corner];
            }
            done.y++;
        }
        lows[slot] = own.low - bitcast<vec3f>(head);
        highs[slot] = own.high - bitcast<vec3f>(head);
    }
    let low = transpose(mat4x3f(lows[0], lows[1], lows[2], lows[3]));
    let high = transpose(mat4x3f(highs[0], highs[1], highs[2], highs[3]));
    let slack = SLACK * max(largest(whole.high - whole.low), 0.0);
    let masks = (vec2u(1u) << kinds) - 1u;
    nodes[start + i] = WideNode(
        vec4u(head, (first_node << 8u) | (masks.y << (4u + kinds.x)) | masks.x),
        vec4u(rounded_out(low[0], -1.0, slack), rounded_out(high[0], 1.0, slack)),
        vec4u(rounded_out(low[1], -1.0, slack), rounded_out(high[1], 1.0, slack)),
        vec4u(rounded_out(low[2], -1.0, slack), rounded_out(high[2], 1.0, slack)),
    );
}
