"""Times jzfmm's potential and gradient, tree included, and measures its error. Needs JAX for CUDA, jzfmm 1.0.1 and jztree 1.1.0.

Usage: potential.py SHAPE COUNT ORDER:ANGLE...
"""

import statistics
import sys
import time

import jax
import jzfmm
import numpy as np
from numpy.typing import NDArray

WARM_UPS, RUNS, SAMPLE = 4, 11, 2000
Floats = NDArray[np.float64]


def bodies(shape: str, count: int) -> NDArray[np.float32]:
    random = np.random.default_rng(1)
    if shape == "uniform":
        return random.uniform(-1, 1, (count, 3)).astype(np.float32)
    ways = random.normal(size=(count, 3))
    radii = 0.05 / np.sqrt(random.uniform(1e-9, 0.995, (count, 1)) ** (-2 / 3) - 1)
    return np.asarray(radii * ways / np.linalg.norm(ways, axis=1, keepdims=True), np.float32)


def exact_gradients(positions: NDArray[np.float32]) -> Floats:
    """Of unit charges at the first of the positions, in f64."""
    with jax.enable_x64():
        wide = jax.numpy.asarray(positions, "float64")

        def gradient(target: jax.Array) -> jax.Array:
            offsets = wide - target
            squares = (offsets**2).sum(axis=1, keepdims=True)
            return (offsets * jax.numpy.where(squares > 0, squares**-1.5, 0)).sum(axis=0)

        return np.asarray(jax.lax.map(gradient, wide[:SAMPLE]))


def main(shape: str, count: str, *designs: str) -> None:
    positions = bodies(shape, int(count))
    exact = exact_gradients(positions)
    particles = jzfmm.data.PosMass(pos=jax.device_put(positions), mass=jax.numpy.ones(len(positions), "float32"))
    for design in designs:
        order, angle = design.split(":")
        config = jzfmm.config.FMMConfig(
            kernel=jzfmm.config.PlummerKernel(softening=1e-10),
            p=int(order),
            opening=jzfmm.config.OpeningByAngle(float(angle)),
            alloc_fac_ilist=256.0,
        )
        runs = []
        for _ in range(WARM_UPS + RUNS):
            start = time.perf_counter()
            found = jax.block_until_ready(jzfmm.fmm.fast_multipole_method.jit(particles, cfg_fmm=config))
            runs.append(1e3 * (time.perf_counter() - start))
        error = np.linalg.norm(np.asarray(found.force()[:SAMPLE]) - exact) / np.linalg.norm(exact)
        median = statistics.median(runs[WARM_UPS:])
        print(f"{shape} {count} order {order} angle {angle}: {median:.1f} ms, gradient error {error:.1e}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
