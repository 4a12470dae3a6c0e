// Probes the winding number just outside a closed mesh's triangles, to find its mirrored parts.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::spatial::vertex::{ABSENT, PackedVertex, packed_vertex};
import package::spatial::bvh::hit::Passage;
import package::spatial::triangle::{has_width, triangle_at, unit_normal_of};

// The distance from a triangle to its probes, in the units of the BVH's frame. It is well above f32 rounding.
const PROBE_HEIGHT = 1.0e-5;
// A corner's probe lies this far towards the centroid, or half way in a smaller triangle.
const INSET = 20.0 * PROBE_HEIGHT;

struct ProbeParams {
    // 1 if the front of the triangles is outside, and -1 if the back is.
    outward: f32,
    // 1 to probe each triangle's centroid, or 4 to probe its corners too.
    per_triangle: u32,
}

@group(0) @binding(0) var<uniform> probing: ProbeParams;
// The fourth word holds the octant of the outward normal, into which the probe's ray goes.
@group(0) @binding(1) var<storage, read_write> probes: array<PackedVertex>;
@group(0) @binding(2) var<storage, read> passages: array<Passage>;
@group(0) @binding(3) var<storage, read_write> is_suspect: array<u32>;

// One invocation takes one probe.
@compute @workgroup_size(256)
fn place_probes(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i >= arrayLength(&probes) {
        return;
    }
    let triangle = triangle_at(i / probing.per_triangle);
    let centroid = (triangle.a + triangle.b + triangle.c) / 3.0;
    var places = array(centroid, triangle.a, triangle.b, triangle.c);
    let start = places[i % probing.per_triangle];
    let place = mix(start, centroid, INSET / max(distance(start, centroid), 2.0 * INSET));
    let normal = probing.outward * unit_normal_of(triangle);
    let octant = dot(vec3u(normal < vec3f()), vec3u(1u, 2u, 4u));
    probes[i] = packed_vertex(place + PROBE_HEIGHT * normal, select(ABSENT, octant, has_width(triangle)));
}

// One invocation takes one triangle. After the centroids alone, a triangle is suspect if its ray met the mesh. After
// the corners too, it is suspect if any of its winding numbers has the wrong sign.
@compute @workgroup_size(256)
fn judge_probes(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i >= arrayLength(&is_suspect) {
        return;
    }
    var suspect = probing.per_triangle == 1u && passages[i].crossings > 0u;
    for (var probe = i * probing.per_triangle; probe < (i + 1u) * probing.per_triangle; probe++) {
        suspect = suspect || probing.outward * f32(passages[probe].winding) < 0.0;
    }
    is_suspect[i] = u32(suspect);
}
