"""Replaces PNG files by WebP ones, which are a fraction of the size. Needs Pillow."""

import sys
from pathlib import Path

from PIL import Image

QUALITY = 72

for path in map(Path, sys.argv[1:]):
    Image.open(path).convert("RGB").save(path.with_suffix(".webp"), quality=QUALITY, method=6)
    path.unlink()
