// The least-squares plane through a point and its neighbours, by principal component analysis. The covariance matrix is
// diagonalised with the cyclic Jacobi method.

import package::gpu::missing::MISSING;
import package::spatial::search::found::{k, neighbour};
import package::spatial::search::points::point_at;

// The points lie on a line if their variance across the main axis is below this fraction of their variance along it.
const COLLINEAR = 1.0e-6;

struct Plane {
    // Two axes that lie in the plane, and then its normal.
    axes: mat3x3f,
    // The fraction of the variance that is along the normal. It is missing where the points lie on a line.
    curvature: f32,
    // The distance to the farthest neighbour.
    reach: f32,
}

var<private> covariance: mat3x3f;
var<private> axes: mat3x3f;

// A coordinate axis after a rotation in the plane of axes p and q.
fn turned(axis: u32, p: u32, q: u32, cosine: f32, sine: f32) -> vec3f {
    let numbers = vec3u(0u, 1u, 2u);
    let is_own = numbers == vec3u(axis);
    if axis != p && axis != q {
        return vec3f(is_own);
    }
    let across = select(vec3f(), vec3f(select(sine, -sine, axis == p)), numbers == vec3u(p + q - axis));
    return select(across, vec3f(cosine), is_own);
}

// A Jacobi rotation, which makes the covariance of axes p and q zero.
fn jacobi_rotation(p: u32, q: u32) {
    let coupling = covariance[p][q];
    let half_gap = 0.5 * (covariance[q][q] - covariance[p][p]);
    if abs(coupling) < 1.0e-15 {
        return;
    }
    let tangent = select(coupling, -coupling, half_gap < 0.0) / (abs(half_gap) + length(vec2f(half_gap, coupling)));
    let cosine = inverseSqrt(1.0 + tangent * tangent);
    let sine = tangent * cosine;
    let turn = mat3x3f(turned(0u, p, q, cosine, sine), turned(1u, p, q, cosine, sine), turned(2u, p, q, cosine, sine));
    covariance = transpose(turn) * covariance * turn;
    axes = axes * turn;
}

fn fit_plane(query: u32) -> Plane {
    let centre = point_at(neighbour(query, 0u));
    let reach = distance(point_at(neighbour(query, k - 1u)), centre);
    let scale = 1.0 / max(reach, 1.0e-18);
    var mean = vec3f();
    for (var rank = 1u; rank < k; rank++) {
        mean += point_at(neighbour(query, rank)) - centre;
    }
    mean /= f32(k);
    for (var rank = 0u; rank < k; rank++) {
        let offset = (point_at(neighbour(query, rank)) - centre - mean) * scale;
        covariance += mat3x3f(offset * offset.x, offset * offset.y, offset * offset.z);
    }
    axes = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    for (var sweep = 0u; sweep < 5u; sweep++) {
        jacobi_rotation(0u, 1u);
        jacobi_rotation(0u, 2u);
        jacobi_rotation(1u, 2u);
    }
    var variances = max(vec3f(covariance[0][0], covariance[1][1], covariance[2][2]), vec3f());
    if variances.x < min(variances.y, variances.z) {
        axes = mat3x3f(axes[1], axes[2], axes[0]);
        variances = variances.yzx;
    } else if variances.y < variances.z {
        axes = mat3x3f(axes[2], axes[0], axes[1]);
        variances = variances.zxy;
    }
    var curvature = MISSING;
    if min(variances.x, variances.y) > COLLINEAR * max(variances.x, variances.y) {
        curvature = variances.z / dot(variances, vec3f(1.0));
    }
    return Plane(axes, curvature, reach);
}
