// Counts the winding number of a mesh along rays from points. One invocation handles one ray.

import package::gpu::dispatch::Invocation;
import package::gpu::random::random_fraction;
import package::spatial::vertex::{ABSENT, PackedVertex, position_of};
import package::spatial::bvh::hit::Passage;
import package::spatial::bvh::walk::{
    WALKERS, beam_from, is_fresh, is_walking, suspend_walk, query, step_along, stop_walking, take_triangle, resume_walk
};
import package::spatial::crossing::{Ray, crossing_sign, ray_from};
import package::spatial::triangle::{FrameTransfer, largest, transferred, unit_normal_of};

const TAU = 6.2831853;
const GOLDEN = 0.618034;
// Faces coincide if they are this close, as a fraction of their coordinates.
const COINCIDENT = 2.0e-6;
// A direction that is parallel to no face or diagonal of a typical machined part.
const SLANT = vec3f(1.0, 0.7371243, 0.5193187);
const SPIRAL_PAIRS = 16u;

// These match `Aim` in `winding.rs`.
const AIM_SPIRAL = 0u;
const AIM_OUTWARDS = 1u;
const AIM_BY_OCTANT = 2u;
const AIM_RANDOM_LINE = 3u;

struct RayFan {
    aim: u32,
    // The index on the spiral of each point's first ray.
    first_ray: u32,
}

@group(0) @binding(0) var<uniform> transfer: FrameTransfer;
@group(0) @binding(1) var<uniform> fan: RayFan;
@group(0) @binding(2) var<storage, read> vertices: array<PackedVertex>;
// The first ray of every point, then the second ray of every point, and so on.
@group(0) @binding(3) var<storage, read_write> passages: array<Passage>;
// The t of each ray's last four crossings. The walk goes from near to far, so coincident faces come close together.
@group(0) @binding(4) var<storage, read_write> recent_crossings: array<vec4f>;

// `turn_fraction` is the longitude, from 0 to 1.
fn on_sphere(z: f32, turn_fraction: f32) -> vec3f {
    let angle = TAU * (turn_fraction - 0.5);
    return vec3f(sqrt(1.0 - z * z) * vec2f(cos(angle), sin(angle)), z);
}

// Directions come in opposite pairs from a Fibonacci spiral, because one hole cannot mislead both rays of a pair.
fn on_spiral(ray: u32) -> vec3f {
    let place = f32((ray / 2u * 7u + 4u) % SPIRAL_PAIRS);
    let direction = on_sphere((place + 0.5) / f32(SPIRAL_PAIRS), fract(GOLDEN * place + 0.5477));
    return select(direction, -direction, ray % 2u == 1u);
}

fn ray_for(vertex: PackedVertex) -> Ray {
    let point = transferred(transfer, position_of(vertex));
    if fan.aim == AIM_RANDOM_LINE {
        let direction = on_sphere(random_fraction(2u * query), random_fraction(2u * query + 1u));
        // The mesh lies between -1 and 1, so this origin is outside it.
        return ray_from(point - 3.5 * direction, direction);
    } else if fan.aim == AIM_SPIRAL {
        return ray_from(point, on_spiral(fan.first_ray + query / arrayLength(&vertices)));
    }
    var is_mirrored = point < vec3f();
    if fan.aim == AIM_BY_OCTANT {
        is_mirrored = (vec3u(vertex.w) & vec3u(1u, 2u, 4u)) != vec3u();
    }
    return ray_from(point, select(SLANT, -SLANT, is_mirrored));
}

@compute @workgroup_size(WALKERS)
fn count_windings(invocation: Invocation) {
    if !resume_walk(invocation) {
        return;
    }
    var passage = Passage();
    var recent = vec4f(-1.0e18);
    if !is_fresh() {
        passage = passages[query];
        recent = recent_crossings[query];
    }
    let vertex = vertices[query % arrayLength(&vertices)];
    if vertex.w == ABSENT {
        stop_walking();
    }
    let ray = ray_for(vertex);
    let beam = beam_from(ray.origin, ray.direction);
    while is_walking() {
        if !step_along(beam, 1.0e30) {
            continue;
        }
        let triangle = take_triangle();
        let sense = crossing_sign(triangle, ray);
        if sense == 0.0 {
            continue;
        }
        let normal = sense * unit_normal_of(triangle);
        let height = dot(ray.origin - triangle.a, normal);
        if height > 0.0 {
            let descent = max(-dot(ray.direction, normal), 1.0e-12);
            let tolerance = COINCIDENT * max(largest(max(abs(ray.origin), abs(triangle.a))), 0.1);
            passage.winding -= i32(sense);
            passage.crossings++;
            if all(abs(height - recent * descent) > vec4f(tolerance)) {
                passage.sheets++;
                recent = vec4f(height / descent, recent.xyz);
            }
        }
    }
    passages[query] = passage;
    recent_crossings[query] = recent;
    suspend_walk();
}
