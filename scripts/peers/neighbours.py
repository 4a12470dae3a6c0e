"""Times jztree's search for every point's 16 nearest neighbours. Needs JAX for CUDA, and jztree 1.2.0.

The time runs from f32 positions on the GPU to distances and indices on the GPU, in the order of the input, and includes
building the tree. A point counts as the first of its own neighbours.

Usage: python3 scripts/peers/neighbours.py [case ...]
"""

import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from seeded import Floats, Random

NEIGHBOURS = 16
CLUMPS = 64
WARM_UPS, RUNS = 4, 11
CHECKED_ROWS = 64
# Nearly all of a case's time goes on compiling, once more for each allocation that proves too small.
SECONDS_PER_CASE = 240

Points = NDArray[np.float32]


def uniform(count: int) -> Points:
    return Random(1).points(count).astype(np.float32)


def clustered(count: int) -> Points:
    random = Random(2)
    centres, clump = random.points(CLUMPS), np.arange(count) % CLUMPS
    spreads = 0.001 * 100 ** (np.arange(CLUMPS) / (CLUMPS - 1))
    points: Floats = centres[clump] + spreads[clump, None] * random.normals(count)
    return points.astype(np.float32)


def check(points: Points, distances: Any, indices: Any) -> None:
    """By brute force. It compares distances, since which of two equally near points is taken is open."""
    x, y, z = np.ascontiguousarray(points.T, np.float64)
    distances, indices = np.asarray(distances), np.asarray(indices)
    # An odd stride visits every clump.
    for row in np.arange(CHECKED_ROWS) * (len(points) // CHECKED_ROWS | 1):
        squared = (x - x[row]) ** 2 + (y - y[row]) ** 2 + (z - z[row]) ** 2
        nearest = np.sqrt(np.sort(np.partition(squared, NEIGHBOURS)[:NEIGHBOURS]))
        claims = distances[row], np.sqrt(squared[indices[row]])
        is_near = all(np.allclose(np.sort(claim), nearest, rtol=1e-5, atol=0) for claim in claims)
        if not is_near or len(set(indices[row])) != NEIGHBOURS:
            sys.exit(f"row {row} is wrong: points {indices[row]} at {distances[row]}, but the nearest are at {nearest}")


def measure(name: str) -> None:
    # Imported here so that the parent process takes none of the GPU's memory.
    import jax
    import jztree

    make, count, is_tree_alone = CASES[name]
    points = make(count)
    positions = jax.device_put(points)

    def work(config: Any) -> Any:
        if is_tree_alone:
            return jztree.tree.zsort_and_tree.jit(positions, cfg_tree=config.tree)
        return jztree.knn.knn.jit(positions, k=NEIGHBOURS, output_order="input", cfg=config)

    # jztree sizes its buffers when it compiles. This enlarges whichever overflows, and tries again.
    result, config = jztree.run_with_fixes(work, jztree.config.KNNConfig())
    # Otherwise each run would upload the config's numbers on the clock.
    uploaded = jax.device_put(config)
    runs = []
    for _ in range(WARM_UPS + RUNS):
        del result
        start = time.perf_counter()
        result = jax.block_until_ready(work(uploaded))
        runs.append(1e3 * (time.perf_counter() - start))
    factors = f"alloc_fac_nodes {config.tree.alloc_fac_nodes:.4g}, alloc_fac_ilist {config.alloc_fac_ilist:.4g}"
    median, device = statistics.median(runs[WARM_UPS:]), jax.devices()[0].device_kind
    print(f"{name}: jztree {median:.2f} ms on {device} ({factors})", flush=True)

    if is_tree_alone:
        # A tree is right if it holds the same points, and a search through it finds their neighbours.
        ordered, tree = result
        if not np.array_equal(np.sort(np.asarray(ordered), axis=0), np.sort(points, axis=0)):
            sys.exit("the tree holds other points")
        points = np.asarray(ordered)
        result, _ = jztree.run_with_fixes(lambda c: jztree.knn.knn.jit(ordered, k=NEIGHBOURS, th=tree, cfg=c), config)
    check(points, *result)


# The points, how many, and whether to time only the sort and the tree.
CASES: dict[str, tuple[Callable[[int], Points], int, bool]] = {
    "uniform-1m": (uniform, 1_000_000, False),
    "uniform-10m": (uniform, 10_000_000, False),
    "clustered-1m": (clustered, 1_000_000, False),
    "clustered-10m": (clustered, 10_000_000, False),
    "tree-10m": (uniform, 10_000_000, True),
}


def passes(name: str) -> bool:
    """Runs a case in a process of its own, since a fault on the GPU spoils all later work in the same one."""
    process = multiprocessing.get_context("spawn").Process(target=measure, args=(name,))
    process.start()
    process.join(SECONDS_PER_CASE)
    verdict = {0: "checked", None: "failed: out of time"}.get(process.exitcode, f"failed: status {process.exitcode}")
    process.kill()
    process.join()
    print(f"{name}: {verdict}", flush=True)
    return process.exitcode == 0


def main() -> None:
    names = sys.argv[1:] or list(CASES)
    if not set(names) <= set(CASES):
        sys.exit(f"the cases are {', '.join(CASES)}")
    failed = [name for name in names if not passes(name)]
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
