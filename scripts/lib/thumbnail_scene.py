"""Prints a scene as its thumbnail shows it: with no room for scales or a legend, and with a run well under way."""

import json
import sys
from pathlib import Path

scene = json.loads(Path(sys.argv[1]).read_text().replace('"steps": 0', '"steps": 450'))
scene.setdefault("view", {}).update(axes=False, legend=False)
print(json.dumps(scene))
