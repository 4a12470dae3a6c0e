// The result types of BVH queries.

// A ray's intersection with a mesh. For a miss, `triangle` is `NONE`. A ray with no origin or no direction also has
// `NONE`, and its t is missing.
struct Hit {
    t: f32,
    u: f32,
    v: f32,
    triangle: u32,
}

// The closest point on a mesh.
struct Foot {
    // The vector from the closest point to the query point.
    offset: vec3f,
    triangle: u32,
}

// The fourth word of a foot's site, if the foot is on an edge and the query point is behind the triangle.
const BEHIND = 1u;

// What a ray crossed.
struct Passage {
    winding: i32,
    crossings: u32,
    // The number of crossings, with coincident faces counted once.
    sheets: u32,
}

// One point's votes in a word. The votes for inside are in the low 16 bits, and the votes for outside in the high 16.
fn vote_for(is_inside: bool, weight: u32) -> u32 {
    return select(weight << 16u, weight, is_inside);
}

fn is_voted_inside(votes: u32) -> bool {
    return (votes & 0xffffu) > (votes >> 16u);
}

// A triangle as seen from a point on it: the normal, and the direction to the centroid.
struct Facet {
    normal: vec3f,
    inwards: vec3f,
}

// Packs a facet into four words. The fourth word is the triangle's index.
fn packed_facet(facet: Facet, number: u32) -> vec4u {
    let middle = vec2f(facet.normal.z, facet.inwards.x);
    return vec4u(pack2x16snorm(facet.normal.xy), pack2x16snorm(middle), pack2x16snorm(facet.inwards.yz), number);
}

fn unpacked_facet(words: vec4u) -> Facet {
    let middle = unpack2x16snorm(words.y);
    return Facet(vec3f(unpack2x16snorm(words.x), middle.x), vec3f(middle.y, unpack2x16snorm(words.z)));
}
