"""The nearest neighbours of NumPy points, by the `octant` command."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

with tempfile.TemporaryDirectory() as folder:
    points, found = Path(folder, "points.npy"), Path(folder, "found.npz")
    np.save(points, np.random.default_rng(1).random((10_000, 3)))
    subprocess.run(["octant", "neighbours", "--points", points, "--k", "4", "--out", found], check=True)
    with np.load(found) as arrays:
        print(arrays["index"][0], arrays["distance"][0])
