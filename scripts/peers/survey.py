"""Generates a seeded aerial survey of any size, a piece at a time."""

from pathlib import Path

import laspy
import numpy as np

POINTS_PER_SQUARE_METRE = 20
PIECE = 2_000_000


def write_survey(path: Path, count: int, seed: int = 1, is_shuffled: bool = False) -> None:
    """Writes hills with trees and a little noise, in strips or else in no spatial order. The name's ending is .las or .laz."""
    random = np.random.default_rng(seed)
    side = (count / POINTS_PER_SQUARE_METRE) ** 0.5
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.global_encoding.wkt = True
    header.scales = np.full(3, 0.001)
    header.offsets = np.array([500_000.0, 5_400_000.0, 0.0])
    with laspy.open(path, "w", header=header) as writer:
        for first in range(0, count, PIECE):
            rows = np.arange(first, min(count, first + PIECE))
            x, y = random.uniform(0, side, (2, len(rows)))
            if not is_shuffled:
                line, along = np.divmod(rows / count**0.5, 1)
                x = along * side + random.normal(0, 0.05, len(rows))
                y = line / count**0.5 * side + random.normal(0, 0.05, len(rows))
            is_tree = (np.sin(x / 11) * np.sin(y / 13) > 0.7) & (random.random(len(rows)) < 0.6)
            is_noise = random.random(len(rows)) < 1e-4
            above = np.select([is_noise, is_tree], [200.0, 15.0], 0.02) * random.random(len(rows))
            points = laspy.ScaleAwarePointRecord.zeros(len(rows), header=header)
            points.x = header.offsets[0] + x
            points.y = header.offsets[1] + y
            points.z = 300 + 20 * np.sin(x / 90) * np.cos(y / 70) + above
            points.classification = np.where(is_tree, 5, 2).astype(np.uint8)
            points.intensity = random.integers(0, 4096, len(rows), np.uint16)
            points.gps_time = rows * 1e-6
            points.return_number = points.number_of_returns = np.ones(len(rows), np.uint8)
            writer.write_points(points)
