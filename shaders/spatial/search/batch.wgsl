// A batch of queries that lie in a row in their own sorted order.

struct Span {
    first: u32,
    count: u32,
    // Whether they are the searched points themselves.
    is_own: u32,
    // Whether an earlier dispatch began their walks.
    is_resumed: u32,
}

// How far one query has got through the tree.
struct Walk {
    position: vec3f,
    // The leaf that it is at, or the first under the node that it is at.
    leaf: u32,
    // Four bits for each tier: the children of the node there that are still to be looked at.
    trail: vec2u,
    tally: u32,
}

@group(2) @binding(0) var<uniform> span: Span;
@group(2) @binding(1) var<storage, read_write> walks: array<Walk>;
// Each query's number in its cloud.
@group(2) @binding(2) var<storage, read> query_order: array<u32>;

fn number_in_cloud(query: u32) -> u32 {
    return query_order[span.first + query];
}
