"""Runs each local step on a generated survey in a single pass and tile by tile, and compares times, memory and outputs.

The scan's LAS file is ten times the budget. Needs laspy, and Linux for the peak memory.
Usage: python3 scripts/peers/tiles.py [path to octant] [points] [step ...]
"""

import filecmp
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import laspy
import numpy as np
from survey import PIECE, write_survey

STEPS = {
    "convert": "convert scan.las {}.copc.laz",
    "crop": "crop --points scan.las --low 500050,5400050,0 --out {}.las",
    "filter": "filter --points scan.las --values ground --out {}.las",
    "thin": "thin --points scan.las --out {}.las",
    "outliers": "outliers --points scan.las --out {}.las",
    "normals": "normals --points scan.las --orient up --out {}.las",
    "distance": "distance --points scan.las --to later.las --out {}.las",
}
# A child's peak starts at its parent's size, so a small process stands between this one and Octant.
PEAK_OF_COMMAND = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run(octant: Path, folder: Path, command: str, memory: str) -> tuple[str, dict[str, object]]:
    """Returns the time and the peak resident memory as text, and the layer's summary."""
    arguments = [sys.executable, "-S", "-c", PEAK_OF_COMMAND, str(octant), *command.split(), "--memory", memory]
    start = time.perf_counter()
    *lines, peak = subprocess.check_output(arguments, cwd=folder, text=True).splitlines()
    cost = f"{time.perf_counter() - start:.1f} s, {int(peak) * 1024 / 1e6:.0f} MB"
    return cost, json.loads("".join(lines) or "{}")


def compare(whole: Path, tiled: Path) -> str:
    if filecmp.cmp(whole, tiled, shallow=False):
        return "the files are identical"
    with laspy.open(whole) as one, laspy.open(tiled) as other:
        if one.header.point_count != other.header.point_count:
            return f"{one.header.point_count:,} and {other.header.point_count:,} points"
        counts = dict.fromkeys(one.header.point_format.dimension_names, 0)
        for first, second in zip(one.chunk_iterator(PIECE), other.chunk_iterator(PIECE), strict=True):
            for name in counts:
                counts[name] += int((~np.isclose(first[name], second[name], 0, 1e-4, equal_nan=True)).sum())
    return f"rows that differ by over 0.0001: { {name: count for name, count in counts.items() if count} }"


def main() -> None:
    octant = Path(sys.argv[1] if len(sys.argv) > 1 else "target/release/octant").resolve()
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000_000
    steps = sys.argv[3:] or list(STEPS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_survey(folder / "scan.las", count, is_shuffled=True)
        if "distance" in steps:
            write_survey(folder / "later.las", count, seed=2)
        budget = (folder / "scan.las").stat().st_size / 10
        print(f"{count:,} points in no spatial order, with a budget of {budget / 1e6:.0f} MB")
        write_survey(folder / "tiny.las", 1000)
        print(f"at rest: {run(octant, folder, 'outliers --points tiny.las --out rest.las', '1TB')[0]}")
        for step in steps:
            whole_cost, whole_summary = run(octant, folder, STEPS[step].format("whole"), "1TB")
            tiled_cost, tiled_summary = run(octant, folder, STEPS[step].format("tiled"), f"{budget / 1e3}kB")
            outputs = [next(folder.glob(f"{way}.*")) for way in ("whole", "tiled")]
            print(f"{step}: single pass {whole_cost}; tiles {tiled_cost}; {compare(*outputs)}", flush=True)
            for key, value in whole_summary.items():
                if key != "seconds" and value != tiled_summary[key]:
                    print(f"  {key}: {value} and {tiled_summary[key]}")
            for output in outputs:
                output.unlink()


if __name__ == "__main__":
    main()
