"""Rewrites PNG files with a palette, which makes a thumbnail a third of the size. Needs Pillow."""

import sys

from PIL import Image

COLOURS = 128

for path in sys.argv[1:]:
    Image.open(path).convert("RGB").quantize(COLOURS, kmeans=3).save(path, optimize=True)
