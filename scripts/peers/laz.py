"""Times the decoding of a generated LAZ file by Octant, laspy and PDAL.

Octant and laspy (lazrs, on all cores) are timed through to arrays in memory, without their start. PDAL is timed as a
process that streams the points to its null writer, less the time that it takes for a file of 1,000 points.

Needs laspy with lazrs, and PDAL. Usage: python3 scripts/peers/laz.py [path to octant] [path to pdal] [points]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from survey import write_survey

RUNS = 5
READ_WITH_LASPY = (
    "import sys, time, laspy, numpy; start = time.perf_counter();"
    "scan = laspy.read(sys.argv[1], laz_backend=laspy.LazBackend.LazrsParallel);"
    "arrays = [numpy.array(scan[name]) for name in scan.point_format.dimension_names if name not in 'XYZ'];"
    "print(len(scan.xyz), time.perf_counter() - start)"
)


def time_octant(octant: str, path: Path, count: int) -> float:
    info = json.loads(subprocess.check_output([octant, "info", path, "--json", "--time"]))
    if info["points"] != count:
        sys.exit(f"Octant misread {path.name}")
    return float(info["seconds"])


def time_laspy(path: Path, count: int) -> float:
    found, seconds = subprocess.check_output([sys.executable, "-c", READ_WITH_LASPY, path]).split()
    if int(found) != count:
        sys.exit(f"laspy misread {path.name}")
    return float(seconds)


def time_pdal(pdal: str, path: Path) -> float:
    reader = {"type": "readers.las", "filename": str(path), "threads": os.cpu_count()}
    pipeline = json.dumps([reader, {"type": "writers.null"}]).encode()
    start = time.perf_counter()
    subprocess.run([pdal, "pipeline", "--stdin", "--stream"], input=pipeline, check=True)
    return time.perf_counter() - start


def main() -> None:
    octant = sys.argv[1] if len(sys.argv) > 1 else "target/release/octant"
    pdal = sys.argv[2] if len(sys.argv) > 2 else "pdal"
    count = int(sys.argv[3]) if len(sys.argv) > 3 else 20_000_000
    with tempfile.TemporaryDirectory() as folder:
        write_survey(path := Path(folder) / "survey.laz", count)
        write_survey(tiny := Path(folder) / "tiny.laz", 1000)
        print(f"{count:,} points, {path.stat().st_size / 1e6:.0f} MB, {os.cpu_count()} cores")
        runs = [
            (time_octant(octant, path, count), time_laspy(path, count), time_pdal(pdal, path) - time_pdal(pdal, tiny))
            for _ in range(RUNS)
        ]
    for name, times in zip(("Octant", "laspy", "PDAL"), zip(*runs, strict=True), strict=True):
        seconds = statistics.median(times)
        print(f"{name}: {seconds:.2f} s, {count / seconds / 1e6:.1f} million points a second")


if __name__ == "__main__":
    main()
