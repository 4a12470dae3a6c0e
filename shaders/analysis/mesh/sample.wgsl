// Spreads points evenly. The triangles are laid end to end along the Hilbert curve, each as long as its area, and a point is
// taken at every step. A triangle is itself laid out by halving, so each point stands for one compact piece of surface.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::gpu::missing::is_missing;
import package::resident::vertex::{PackedVertex, packed_vertex};
import package::spatial::triangle::{Triangle, normal_of, rotated, triangle_at, unit_along};

struct Spacing {
    // From an area to a length along the row.
    per_area: f32,
    step: u32,
    // The number of the first of `vertices` among this part's points.
    first: u32,
}

struct Palette {
    // From the stored material to its number.
    base: f32,
    scale: f32,
    has_materials: u32,
    has_colours: u32,
}

struct Spot {
    weights: vec3f,
    // In its part.
    triangle: u32,
}

@group(0) @binding(0) var<uniform> spacing: Spacing;
@group(0) @binding(1) var<uniform> palette: Palette;
@group(0) @binding(2) var<storage, read> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> areas: array<f32>;
// Once scanned: where each triangle ends along the row.
@group(0) @binding(4) var<storage, read_write> ends: array<u32>;
@group(0) @binding(5) var<storage, read_write> vertices: array<PackedVertex>;
@group(0) @binding(6) var<storage, read_write> normals: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> spots: array<Spot>;
@group(0) @binding(8) var<storage, read> triangles: array<u32>;
@group(0) @binding(9) var<storage, read> own_colours: array<f32>;
@group(0) @binding(10) var<storage, read> own_materials: array<f32>;
// Each one's albedo and emission. The last is for triangles with none.
@group(0) @binding(11) var<storage, read> materials: array<vec4f>;
@group(0) @binding(12) var<storage, read_write> albedos: array<vec4f>;
@group(0) @binding(13) var<storage, read_write> emissions: array<vec4f>;
@group(0) @binding(14) var<storage, read_write> colours: array<f32>;

// One invocation takes one triangle.
@compute @workgroup_size(256)
fn measure_areas(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i < arrayLength(&order) {
        let normal = normal_of(triangle_at(order[i]));
        areas[i] = 0.5 * dot(normal, unit_along(normal));
        ends[i] = u32(round(areas[i] * spacing.per_area));
    }
}

// The weights of the centre of the piece that holds `place`, of a triangle that is `size` long.
fn weights_at(triangle: Triangle, place: u32, size: u32) -> vec3f {
    let corners = mat3x3f(vec3f(), triangle.b - triangle.a, triangle.c - triangle.a);
    var piece = Triangle(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), vec3f(0.0, 0.0, 1.0), 0u);
    var share = vec2u(place, size);
    while share.y > spacing.step {
        let edges = corners * mat3x3f(piece.b - piece.a, piece.c - piece.b, piece.a - piece.c);
        let lengths = vec3f(length(edges[0]), length(edges[1]), length(edges[2]));
        if lengths.y > max(lengths.x, lengths.z) {
            piece = rotated(piece);
        } else if lengths.z > lengths.x {
            piece = rotated(rotated(piece));
        }
        let half = share.y / 2u;
        let middle = 0.5 * (piece.a + piece.b);
        if share.x < half {
            piece = Triangle(piece.a, piece.c, middle, 0u);
            share.y = half;
        } else {
            piece = Triangle(piece.c, piece.b, middle, 0u);
            share -= half;
        }
    }
    return (piece.a + piece.b + piece.c) / 3.0;
}

// One invocation makes one point.
@compute @workgroup_size(256)
fn place_samples(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i >= arrayLength(&vertices) {
        return;
    }
    var high = arrayLength(&ends) - 1u;
    let place = ((spacing.first + i) * spacing.step + spacing.step / 2u) % ends[high];
    var low = 0u;
    while low < high {
        let middle = (low + high) / 2u;
        if ends[middle] <= place {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    let start = select(ends[max(low, 1u) - 1u], 0u, low == 0u);
    let it = triangle_at(order[low]);
    let weights = weights_at(it, place - start, ends[low] - start);
    vertices[i] = packed_vertex(it.a + weights.y * (it.b - it.a) + weights.z * (it.c - it.a), 0u);
    normals[i] = vec4f(unit_along(normal_of(it)), 1.0);
    spots[i] = Spot(weights, order[low]);
}

fn colour_at(corner: u32) -> vec3f {
    return unpack4x8unorm(u32(own_colours[triangles[corner]])).rgb;
}

fn to_linear(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3f(2.4)), srgb / 12.92, srgb <= vec3f(0.04045));
}

fn to_srgb(linear: vec3f) -> vec3f {
    return select(1.055 * pow(max(linear, vec3f(1.0e-6)), vec3f(1.0 / 2.4)) - 0.055, 12.92 * linear, linear <= vec3f(0.0031308));
}

@compute @workgroup_size(256)
fn paint_samples(invocation: Invocation) {
    let i = invocation_number(invocation, 256u);
    if i >= arrayLength(&spots) {
        return;
    }
    let first = 3u * spots[i].triangle;
    var material = arrayLength(&materials) / 2u - 1u;
    if palette.has_materials != 0u && !is_missing(own_materials[triangles[first]]) {
        material = min(material, u32(round(palette.base + palette.scale * own_materials[triangles[first]])));
    }
    var albedo = materials[2u * material].rgb;
    if palette.has_colours != 0u {
        albedo = to_linear(mat3x3f(colour_at(first), colour_at(first + 1u), colour_at(first + 2u)) * spots[i].weights);
    }
    let emission = materials[2u * material + 1u].rgb;
    albedos[i] = vec4f(albedo, length(albedo));
    emissions[i] = vec4f(emission, length(emission));
    colours[i] = f32(pack4x8unorm(vec4f(to_srgb(albedo + emission), 0.0)));
}
