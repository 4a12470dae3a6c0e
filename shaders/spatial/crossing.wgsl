// Six ray-triangle intersection tests. The engine's `spatial/crossing.rs` is the CPU twin.
//
// Each test has three stages, so that the first two can be precomputed: `prepare` needs only the triangle, `aim` also
// needs the ray's origin, and `meet` needs the rest. The stages switch on `TEST` directly, so the other five tests are
// dropped before inlining. No test has a tolerance, and a ray through an edge is a hit. Seen from the front, corners
// run anticlockwise.

import package::spatial::triangle::{Triangle, largest};

const WATERTIGHT = 0u;
const MOLLER = 1u;
const BADOUEL = 2u;
const SEGURA = 3u;
const JIMENEZ = 4u;
const PLUCKER = 5u;

override TEST: u32 = 0u;
// Whether only front faces are hit.
override CULL: bool = false;
// Whether the ray ends at t = 1.
override SEGMENT: bool = false;
// Whether t, u and v are wanted.
override ATTRIBUTES: bool = true;

struct Ray {
    origin: vec3f,
    direction: vec3f,
    // The second half of the ray's Plucker coordinates.
    moment: vec3f,
    // The rows of a shear that maps the ray to the z axis.
    across: vec3f,
    up: vec3f,
    along: vec3f,
}

// A triangle's precomputed values. The meaning of each vector depends on the intersection test and on its stage.
struct Prepared {
    p: vec4f,
    q: vec4f,
    r: vec4f,
    s: vec4f,
    t: vec4f,
    u: vec4f,
}

// Where the ray's line meets the plane: t, and the weights of the second and third corner, each times `scale`.
struct Meeting {
    is_inside: bool,
    place: vec3f,
    scale: f32,
}

fn ray_from(origin: vec3f, direction: vec3f) -> Ray {
    let size = abs(direction);
    var main = vec3f(0.0, 0.0, 1.0);
    if size.x == largest(size) {
        main = vec3f(1.0, 0.0, 0.0);
    } else if size.y == largest(size) {
        main = vec3f(0.0, 1.0, 0.0);
    }
    let speed = dot(direction, main);
    let first = select(main.zxy, main.yzx, speed > 0.0);
    let second = select(main.yzx, main.zxy, speed > 0.0);
    let across = first - main * (dot(direction, first) / speed);
    let up = second - main * (dot(direction, second) / speed);
    return Ray(origin, direction, cross(origin, direction), across, up, main / speed);
}

// Returns 1 if the ray's line enters through the triangle, -1 if it leaves, and otherwise 0. A line through an edge or
// a corner is symbolically perturbed, so that it crosses exactly one of the triangles there.
fn crossing_sign(it: Triangle, ray: Ray) -> f32 {
    let coordinates = transpose(mat3x3f(it.a - ray.origin, it.b - ray.origin, it.c - ray.origin));
    let x = sheared(coordinates, ray.across);
    let y = sheared(coordinates, ray.up);
    let left = x.yzx * y.zxy;
    let right = y.yzx * x.zxy;
    let aside = select(sign(y.yzx - y.zxy), sign(x.zxy - x.yzx), y.yzx == y.zxy);
    let sides = select(select(vec3f(-1.0), vec3f(1.0), left > right), aside, left == right);
    return select(0.0, sides.x, all(sides == sides.yzx));
}

fn slot(vector: vec3f) -> vec4f {
    return vec4f(vector, 0.0);
}

// Whether the ray passes on the same side of all three edges. Each of `sides` is positive for a ray that comes from the
// front and passes on the inner side of that edge.
fn sides_agree(sides: vec3f) -> bool {
    return select(min(sides.y * sides.z, (sides.y + sides.z) * sides.x) >= 0.0, largest(-sides) <= 0.0, CULL);
}

// Badouel (1990): finds the point in the plane, and then its barycentric coordinates in the coordinate plane that the
// triangle faces most.

fn flattened(vector: vec3f, dropped: vec2f) -> vec2f {
    return select(vector.xy, vec2f(vector.z), dropped > vec2f());
}

fn prepare_badouel(a: vec3f, ab: vec3f, ac: vec3f) -> Prepared {
    let normal = cross(ab, ac);
    let size = abs(normal);
    let dropped = vec2f(vec2(size.x >= max(size.y, size.z), size.y > max(size.x, size.z)));
    let sides = vec4f(flattened(ab, dropped), flattened(ac, dropped));
    return Prepared(vec4f(a, dropped.x), vec4f(normal, dropped.y), sides, vec4f(), vec4f(), vec4f());
}

fn meet_badouel(it: Prepared, ray: Ray) -> Meeting {
    let approach = -dot(it.q.xyz, ray.direction);
    let t = it.s.w / approach;
    let point = flattened(it.s.xyz + t * ray.direction, vec2f(it.p.w, it.q.w));
    let area = it.r.x * it.r.w - it.r.y * it.r.z;
    let u = (point.x * it.r.w - point.y * it.r.z) * sign(area);
    let v = (it.r.x * point.y - it.r.y * point.x) * sign(area);
    let is_met = select(abs(approach), approach, CULL) > 1.0e-36;
    return Meeting(is_met && u >= 0.0 && v >= 0.0 && u + v <= abs(area), vec3f(t * abs(area), u, v), abs(area));
}

// Moller and Trumbore (1997): solves for t, u and v at once, by Cramer's rule.

fn meet_moller(it: Prepared, ray: Ray) -> Meeting {
    let crossed = cross(ray.direction, it.r.xyz);
    let determinant = dot(it.q.xyz, crossed);
    let u = dot(it.s.xyz, crossed);
    let v = dot(ray.direction, it.t.xyz);
    return Meeting(sides_agree(vec3f(determinant - (u + v), u, v)), vec3f(it.t.w, u, v), determinant);
}

// Segura and Feito (1998, 2001): tests the signs of the three tetrahedra that the ray makes with the edges, and only
// then intersects the plane.

fn aim_segura(it: Prepared, origin: vec3f) -> Prepared {
    let a = it.p.xyz;
    let b = it.q.xyz;
    let c = it.r.xyz;
    let bases = array(cross(c - b, b - origin), cross(a - c, c - origin), cross(b - a, a - origin));
    return Prepared(slot(bases[0]), slot(bases[1]), slot(bases[2]), vec4f(it.s.xyz, dot(it.s.xyz, origin - a)), it.t, it.u);
}

fn meet_segura(it: Prepared, ray: Ray) -> Meeting {
    let volumes = ray.direction * mat3x3f(it.p.xyz, it.q.xyz, it.r.xyz);
    return Meeting(sides_agree(volumes), vec3f(it.s.w, volumes.yz), -dot(it.s.xyz, ray.direction));
}

// Jimenez, Segura and Feito (2010): finds the barycentric coordinates of the ray's second point in the tetrahedron of
// the ray's origin and the triangle. The tetrahedron's orientation says which signs the coordinates must have.

fn meet_jimenez(it: Prepared, ray: Ray) -> Meeting {
    let swept = cross(it.s.xyz, ray.direction);
    let u = dot(swept, it.r.xyz);
    let v = -dot(swept, it.q.xyz);
    let rest = -dot(ray.direction, it.t.xyz);
    // These operators do not short-circuit, because SwiftShader takes half a minute to compile the branches.
    let from_front = (it.s.w > 0.0) & (u >= 0.0) & (v >= 0.0) & (u + v <= rest);
    let from_behind = (it.s.w < 0.0) & (u <= 0.0) & (v <= 0.0) & (u + v >= rest);
    return Meeting(from_front | (!CULL & from_behind), vec3f(it.s.w, u, v), rest);
}

// Plucker coordinates (Jones, 2000): the ray and the edges are lines of six coordinates, and the permuted inner product
// of each pair gives the side.

fn prepare_plucker(a: vec3f, b: vec3f, c: vec3f) -> Prepared {
    let moments = array(slot(cross(c - b, b)), slot(cross(a - c, c)), slot(cross(b - a, a)));
    return Prepared(vec4f(c - b, a.x), vec4f(a - c, a.y), vec4f(b - a, a.z), moments[0], moments[1], moments[2]);
}

fn meet_plucker(it: Prepared, ray: Ray) -> Meeting {
    let sides = ray.direction * mat3x3f(it.s.xyz, it.t.xyz, it.u.xyz) - ray.moment * mat3x3f(it.p.xyz, it.q.xyz, it.r.xyz);
    if !sides_agree(sides) {
        return Meeting();
    }
    let normal = cross(it.q.xyz, it.r.xyz);
    let height = dot(normal, ray.origin - vec3f(it.p.w, it.q.w, it.r.w));
    return Meeting(true, vec3f(height, sides.yz), -dot(normal, ray.direction));
}

// Woop, Benthin and Wald (2013): the corners are sheared into the ray's frame, so a corner has the same coordinates in
// every triangle that shares it. An edge's two products are compared rather than subtracted. A comparison cannot be
// fused with a product, so both triangles of the edge agree. The paper's fallback to double precision is left out,
// because WGSL has no f64.

fn sheared(coordinates: mat3x3f, row: vec3f) -> vec3f {
    return fma(coordinates[0], vec3f(row.x), fma(coordinates[1], vec3f(row.y), coordinates[2] * row.z));
}

fn meet_watertight(it: Prepared, ray: Ray) -> Meeting {
    let coordinates = transpose(mat3x3f(it.p.xyz, it.q.xyz, it.r.xyz));
    let x = sheared(coordinates, ray.across);
    let y = sheared(coordinates, ray.up);
    let left = x.yzx * y.zxy;
    let right = y.yzx * x.zxy;
    if !(all(left >= right) || (!CULL && all(left <= right))) {
        return Meeting();
    }
    let weights = abs(left - right);
    return Meeting(true, vec3f(dot(weights, sheared(coordinates, ray.along)), weights.yz), dot(weights, vec3f(1.0)));
}

fn prepare(triangle: Triangle) -> Prepared {
    let a = triangle.a;
    let ab = triangle.b - a;
    let ac = triangle.c - a;
    switch TEST {
        case BADOUEL: { return prepare_badouel(a, ab, ac); }
        case PLUCKER: { return prepare_plucker(a, triangle.b, triangle.c); }
        case MOLLER, JIMENEZ: { return Prepared(slot(a), slot(ab), slot(ac), vec4f(), slot(cross(ab, ac)), vec4f()); }
        default: { return Prepared(slot(a), slot(triangle.b), slot(triangle.c), slot(cross(ab, ac)), vec4f(), vec4f()); }
    }
}

fn aim(prepared: Prepared, origin: vec3f) -> Prepared {
    var it = prepared;
    let offset = origin - it.p.xyz;
    switch TEST {
        case BADOUEL: { it.s = vec4f(offset, dot(it.q.xyz, offset)); }
        case JIMENEZ: { it.s = vec4f(offset, dot(it.t.xyz, offset)); }
        case SEGURA: { it = aim_segura(it, origin); }
        case PLUCKER: {}
        case MOLLER: {
            let crossed = cross(offset, it.q.xyz);
            it.s = slot(offset);
            it.t = vec4f(crossed, dot(it.r.xyz, crossed));
        }
        default: {
            it.p -= slot(origin);
            it.q -= slot(origin);
            it.r -= slot(origin);
        }
    }
    return it;
}

fn meet(aimed: Prepared, ray: Ray) -> Meeting {
    switch TEST {
        case BADOUEL: { return meet_badouel(aimed, ray); }
        case MOLLER: { return meet_moller(aimed, ray); }
        case SEGURA: { return meet_segura(aimed, ray); }
        case JIMENEZ: { return meet_jimenez(aimed, ray); }
        case PLUCKER: { return meet_plucker(aimed, ray); }
        default: { return meet_watertight(aimed, ray); }
    }
}

// Returns the hit's t, u and v, or 1, 0 and 0 if `ATTRIBUTES` is not set. A miss has t = 0.
fn hit_at(meeting: Meeting) -> vec3f {
    if !meeting.is_inside {
        return vec3f();
    }
    let reach = meeting.place.x * sign(meeting.scale);
    if reach <= 0.0 || (SEGMENT && reach > abs(meeting.scale)) {
        return vec3f();
    }
    return select(vec3f(1.0, 0.0, 0.0), meeting.place / meeting.scale, ATTRIBUTES);
}

fn meet_triangle(triangle: Triangle, ray: Ray) -> Meeting {
    return meet(aim(prepare(triangle), ray.origin), ray);
}
