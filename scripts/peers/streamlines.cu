// A plain CUDA tracer: one thread a line, RK4 through a field interpolated by hand, with room reserved for every step.

struct Field {
    const float4* samples;
    int3 last;
    float3 per_length;
};

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator*(float s, float3 a) { return {s * a.x, s * a.y, s * a.z}; }
__device__ float3 between(float3 a, float3 b, float t) { return a + t * (b + -1.0f * a); }

__device__ float3 sample(const Field& field, int x, int y, int z) {
    float4 v = __ldg(&field.samples[(z * (field.last.y + 1) + y) * (field.last.x + 1) + x]);
    return {v.x, v.y, v.z};
}

// In cells per unit of time, at a grid index.
__device__ float3 velocity(const Field& f, float3 p) {
    int x = min(max((int)p.x, 0), f.last.x - 1);
    int y = min(max((int)p.y, 0), f.last.y - 1);
    int z = min(max((int)p.z, 0), f.last.z - 1);
    float3 t = {p.x - x, p.y - y, p.z - z};
    float3 near = between(between(sample(f, x, y, z), sample(f, x + 1, y, z), t.x),
                          between(sample(f, x, y + 1, z), sample(f, x + 1, y + 1, z), t.x), t.y);
    float3 far = between(between(sample(f, x, y, z + 1), sample(f, x + 1, y, z + 1), t.x),
                         between(sample(f, x, y + 1, z + 1), sample(f, x + 1, y + 1, z + 1), t.x), t.y);
    float3 v = between(near, far, t.z);
    return {v.x * f.per_length.x, v.y * f.per_length.y, v.z * f.per_length.z};
}

extern "C" __global__ void trace(const float4* samples, const int* last, const float* per_length, const float3* seeds,
                                 int lines, float h, int steps, int keep_every, float4* vertices, int* taken) {
    int line = blockIdx.x * blockDim.x + threadIdx.x;
    if (line >= lines) return;
    Field f = {samples, {last[0], last[1], last[2]}, {per_length[0], per_length[1], per_length[2]}};
    float4* out = vertices + (size_t)line * (steps / keep_every + 1);
    float3 p = seeds[line];
    *out++ = {p.x, p.y, p.z, 0.0f};
    int step = 0;
    for (int until_kept = keep_every; step < steps;) {
        float3 k1 = velocity(f, p);
        float3 k2 = velocity(f, p + 0.5f * h * k1);
        float3 k3 = velocity(f, p + 0.5f * h * k2);
        float3 k4 = velocity(f, p + h * k3);
        p = p + h / 6.0f * (k1 + k4 + 2.0f * (k2 + k3));
        if (p.x < 0 || p.y < 0 || p.z < 0 || p.x > f.last.x || p.y > f.last.y || p.z > f.last.z) break;
        step++;
        if (--until_kept == 0) {
            *out++ = {p.x, p.y, p.z, step * h};
            until_kept = keep_every;
        }
    }
    taken[line] = step;
}
