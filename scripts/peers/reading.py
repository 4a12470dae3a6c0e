"""Times `octant info` beside the Python readers, on generated files, at two sizes, and measures its peak memory.

Needs plyfile, laspy, pynrrd, trimesh and pandas. Usage: python3 scripts/peers/reading.py [path to octant]
"""

import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import laspy
import nrrd
import numpy as np
import pandas as pd
import plyfile
import trimesh

RUNS = 5
# A child's peak starts at its parent's size, so a small process stands between this one and Octant.
PEAK_OF_COMMAND = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def write_ply(path: Path, count: int) -> None:
    rows = np.zeros(count, [(axis, "<f4") for axis in "xyz"] + [(channel, "u1") for channel in ("red", "green", "blue")])
    for axis in "xyz":
        rows[axis] = np.random.default_rng(ord(axis)).random(count)
    plyfile.PlyData([plyfile.PlyElement.describe(rows, "vertex")]).write(path)


def read_ply(path: Path) -> int:
    vertices = plyfile.PlyData.read(path)["vertex"]
    colours = [np.array(vertices[channel]) for channel in ("red", "green", "blue")]
    return min(len(np.stack([vertices[axis] for axis in "xyz"], axis=1, dtype=np.float64)), len(colours[0]))


def write_las(path: Path, count: int) -> None:
    scan = laspy.create(point_format=3)
    scan.x, scan.y, scan.z = np.random.default_rng(1).uniform(0, 1000, (3, count))
    scan.write(path)


def read_las(path: Path) -> int:
    scan = laspy.read(path)
    attributes = [np.array(scan[name]) for name in scan.point_format.dimension_names if name not in "XYZ"]
    return min(len(scan.xyz), len(attributes[0]))


def write_nrrd(path: Path, count: int) -> None:
    vectors = np.random.default_rng(1).random((count // 10_000, 100, 100, 3), np.float32)
    nrrd.write(str(path), vectors, {"encoding": "raw", "kinds": ["vector"] + ["domain"] * 3}, index_order="C")


def read_nrrd(path: Path) -> int:
    return int(nrrd.read(str(path))[0].size) // 3


def write_obj(path: Path, count: int) -> None:
    with path.open("w") as file:
        np.savetxt(file, np.random.default_rng(1).random((count, 3)), "v %.6f %.6f %.6f")
        np.savetxt(file, np.arange(count - 2)[:, None] + [1, 2, 3], "f %d %d %d")


def read_obj(path: Path) -> int:
    return len(trimesh.load_mesh(path, process=False).vertices)


def write_csv(path: Path, count: int) -> None:
    np.savetxt(path, np.random.default_rng(1).random((count, 5)), "%.6f", ",", header="a,b,c,d,e", comments="")


def read_csv(path: Path) -> int:
    return len(pd.read_csv(path))


FORMATS = [
    ("ply", "plyfile", 10_000_000, write_ply, read_ply),
    ("las", "laspy", 5_000_000, write_las, read_las),
    ("nrrd", "pynrrd", 20_000_000, write_nrrd, read_nrrd),
    ("obj", "trimesh", 500_000, write_obj, read_obj),
    ("csv", "pandas", 1_000_000, write_csv, read_csv),
]


def timed(read: Callable[[Path], int], path: Path) -> tuple[int, float]:
    start = time.perf_counter()
    return read(path), time.perf_counter() - start


def time_peer(read: Callable[[Path], int], path: Path, count: int) -> float:
    """In a new process, as Octant is: an old one would reuse the pages of its last run. Imports are not timed."""
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        found, seconds = pool.apply(timed, (read, path))
    if found != count:
        sys.exit(f"the peer misread {path.name}")
    return seconds


def peak_megabytes(octant: str, path: Path) -> float:
    peak = int(subprocess.check_output([sys.executable, "-S", "-c", PEAK_OF_COMMAND, octant, "info", path]))
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def time_octant(octant: str, path: Path, count: int) -> float:
    info = json.loads(subprocess.check_output([octant, "info", path, "--json", "--time"]))
    if info["points"] != count:
        sys.exit(f"Octant misread {path.name}")
    return float(info["seconds"])


def main() -> None:
    octant = sys.argv[1] if len(sys.argv) > 1 else "target/release/octant"
    multiprocessing.set_forkserver_preload(["laspy", "nrrd", "pandas", "plyfile", "trimesh"])
    for extension, peer, most, write, read in FORMATS:
        for count in (most // 10, most):
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder) / f"data.{extension}", count)
                runs = [(time_octant(octant, path, count), time_peer(read, path, count)) for _ in range(RUNS)]
                ours, theirs = (1e3 * statistics.median(times) for times in zip(*runs, strict=True))
                size = path.stat().st_size / 1e6
                print(
                    f"{extension}, {count:,} points, {size:.0f} MB: Octant {ours:.1f} ms, {peer} {theirs:.1f} ms;"
                    f" Octant's peak memory {peak_megabytes(octant, path):.0f} MB"
                )


if __name__ == "__main__":
    main()
