"""Times Embree 3 on the mesh and rays of `octant bench rays`, with its robust (watertight) mode on.

Needs libembree3. Usage: python3 scripts/peers/rays.py MESH SUBDIVISIONS [path to octant]
"""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from seeded import Floats, Random

RUNS, CHECKED_RAYS, CHUNK = 5, 32, 1 << 14
WIDTH, HEIGHT, RANDOM_RAYS = 3840, 2160, 8_000_000
# From rtcore.h.
ROBUST, COHERENT, INDICES, VERTICES, UINT3, FLOAT3, NO_HIT = 4, 1, 0, 1, 0x5003, 0x9003, 0xFFFFFFFF
RAY_HIT = np.dtype(
    {
        "names": ["origin", "direction", "far", "mask", "triangle", "geometry"],
        "formats": ["3f4", "3f4", "f4", "u4", "u4", "u4"],
        "offsets": [0, 16, 32, 36, 68, 72],
        "itemsize": 80,
    }
)

Rays = tuple[Floats, Floats]
embree = ctypes.CDLL("libembree3.so.3")


def call(name: str, *arguments: Any) -> ctypes.c_void_p:
    function = getattr(embree, name)
    function.restype = ctypes.c_void_p
    return ctypes.c_void_p(function(*arguments))


def read_corners(octant: str, path: str, subdivisions: int) -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([octant, "convert", path, Path(folder, "mesh.npz")], check=True)
        mesh = np.load(Path(folder, "mesh.npz"))
        corners: Floats = mesh["position"][mesh["triangles"]]
    for _ in range(subdivisions):
        six = np.concatenate([corners, (corners + np.roll(corners, -1, axis=1)) / 2], axis=1)
        corners = six[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]].reshape(-1, 3, 3)
    return corners


def from_camera(corners: Floats) -> Rays:
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    size, back = high - low, 2 * (high - low).max()
    y, x = np.divmod(np.arange(WIDTH * HEIGHT), WIDTH)
    across = 0.7 * size[0] * (np.c_[x, y] + 0.5 - np.array([WIDTH, HEIGHT]) / 2) / WIDTH - [0, 0.1 * size[1]]
    return np.tile((low + high) / 2 + [0, 0, back], (len(x), 1)), np.c_[across, np.full(len(x), -back)]


def from_surface(corners: Floats) -> Rays:
    pick, radial, angular = Random(8).points(3 * RANDOM_RAYS).reshape(-1, 3, 3).transpose(1, 0, 2)
    direction = np.sqrt(-2 * np.log(1 - radial)) * np.cos(2 * np.pi * angular)
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    a, b, c = corners[(pick[:, 0] * len(corners)).astype(int)].transpose(1, 0, 2)
    on = a + np.sqrt(pick[:, 2:]) * (b + pick[:, 1:2] * (c - b) - a)
    return on + 1e-4 * np.ptp(corners, axis=(0, 1)).max() * direction, direction


def build(device: ctypes.c_void_p, corners: Floats) -> tuple[ctypes.c_void_p, float]:
    scene, mesh = call("rtcNewScene", device), call("rtcNewGeometry", device, 0)
    indices = np.arange(3 * len(corners), dtype=np.uint32)
    for kind, form, array in ((VERTICES, FLOAT3, corners.astype(np.float32)), (INDICES, UINT3, indices)):
        room = call(
            "rtcSetNewGeometryBuffer", mesh, kind, 0, form, ctypes.c_size_t(12), ctypes.c_size_t(array.size // 3)
        )
        ctypes.memmove(room, array.tobytes(), array.nbytes)
    call("rtcSetSceneFlags", scene, ROBUST)
    call("rtcCommitGeometry", mesh)
    call("rtcAttachGeometry", scene, mesh)
    start = time.perf_counter()
    call("rtcCommitScene", scene)
    return scene, time.perf_counter() - start


def cast(scene: ctypes.c_void_p, rays: Rays, flags: int) -> tuple[NDArray[Any], float]:
    hits = np.zeros(len(rays[0]), RAY_HIT)
    hits["origin"], hits["direction"], hits["far"], hits["mask"], hits["geometry"] = *rays, np.inf, NO_HIT, NO_HIT

    def some(first: int) -> None:
        context, own = (ctypes.c_uint32 * 6)(flags, 0, 0, 0, NO_HIT), hits[first : first + CHUNK]
        call("rtcIntersect1M", scene, context, ctypes.c_void_p(own.ctypes.data), len(own), ctypes.c_size_t(80))

    start = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(some, range(0, len(hits), CHUNK)))
    return hits, time.perf_counter() - start


def check(corners: Floats, rays: Rays, hits: NDArray[Any]) -> None:
    """By brute force in f64."""
    ab, ac = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    normal = np.cross(ab, ac)
    for ray in range(0, len(hits), len(hits) // CHECKED_RAYS | 1):
        offset, direction = rays[0][ray] - corners[:, 0], rays[1][ray]
        swept = np.cross(offset, direction)
        with np.errstate(all="ignore"):
            t, u, v = np.array([(offset * normal).sum(1), (swept * ac).sum(1), -(swept * ab).sum(1)]) / -(
                normal @ direction
            )
        wanted = t[(t > 0) & (u >= 0) & (v >= 0) & (u + v <= 1)].min(initial=np.inf)
        if not np.isclose(hits["far"][ray], wanted, rtol=1e-3, atol=1e-6):
            sys.exit(f"ray {ray} gives {hits['far'][ray]}, not {wanted}")


def main() -> None:
    corners = read_corners(sys.argv[3] if len(sys.argv) > 3 else "target/release/octant", sys.argv[1], int(sys.argv[2]))
    device = call("rtcNewDevice", None)
    builds = [build(device, corners) for _ in range(RUNS)]
    seconds = statistics.median(seconds for _, seconds in builds)
    print(f"{len(corners):,} triangles, {os.cpu_count()} threads\nbuild: Embree {1e3 * seconds:.0f} ms")
    for name, make, flags in (("camera", from_camera, COHERENT), ("random", from_surface, 0)):
        rays = make(corners)
        seconds = statistics.median(cast(builds[0][0], rays, flags)[1] for _ in range(RUNS))
        hits = cast(builds[0][0], rays, flags)[0]
        check(corners, rays, hits)
        print(
            f"{name}: Embree {len(hits) / seconds / 1e6:.1f} M rays a second, {np.isfinite(hits['far']).sum():,} hits"
        )


if __name__ == "__main__":
    main()
