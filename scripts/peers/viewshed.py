"""Compares a saved coverage GeoTIFF with gdal_viewshed, tower by tower.

Usage: viewshed.py TERRAIN TOWERS.csv COVERAGE.tif [TARGET_HEIGHT]
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter, minimum_filter


def viewshed(terrain: str, tower: dict[str, str], target_height: str) -> tuple[NDArray[np.int32], float]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "seen.tif"
        where = ["-ox", tower["x"], "-oy", tower["y"], "-oz", tower["height"], "-tz", target_height]
        began = time.perf_counter()
        subprocess.run(["gdal_viewshed", "-q", *where, "-cc", str(6 / 7), "-vv", "1", terrain, out], check=True)
        seconds = time.perf_counter() - began
        with rasterio.open(out) as raster:
            return raster.read(1).astype(np.int32), seconds


def main(terrain: str, towers: str, coverage: str, target_height: str = "0") -> None:
    with open(towers, newline="") as rows:
        sheds, seconds = zip(*(viewshed(terrain, tower, target_height) for tower in csv.DictReader(rows)), strict=True)
    with rasterio.open(terrain) as given, rasterio.open(coverage) as saved:
        lines_up = given.transform == saved.transform and given.crs == saved.crs and given.shape == saved.shape
        ours, theirs = saved.read(1), np.sum(sheds, axis=0)
    differs = ours != theirs
    at_an_edge = maximum_filter(ours, 3) != minimum_filter(ours, 3)
    figures = {
        "lines_up": lines_up,
        "seen": np.mean(ours > 0),
        "seen_by_gdal": np.mean(theirs > 0),
        "count_differs": np.mean(differs),
        "gdal_sees_less": np.mean(theirs < ours),
        "differences_at_a_shadow_edge": np.mean(at_an_edge[differs]),
        "gdal_seconds_a_tower": np.median(seconds),
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
