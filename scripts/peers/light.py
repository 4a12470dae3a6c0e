"""Times Mitsuba 3's path tracer on the CPU, at finding the irradiance of points to a mean relative error. Needs mitsuba.

Its compiler fails with LLVM 15 and works with 19, which DRJIT_LIBLLVM_PATH can name.

Usage: light.py BOX.obj LIT.npz, where the second is from `octant light --surface BOX.obj`.
"""

import sys
import tempfile
import time
from pathlib import Path

import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

PROBES, TRUE_SAMPLES = 500, 16384
Floats = NDArray[np.float64]


def scene_of(path: Path, folder: Path) -> "mi.Scene":
    """One shape for each material, with coincident faces once."""
    colours: dict[tuple[str, str], list[float]] = {}
    faces: dict[str, dict[frozenset[str], list[str]]] = {}
    name, vertices = "", []
    text = path.with_suffix(".mtl").read_text() + "\n" + path.read_text()
    for key, *words in filter(None, (line.split("#")[0].split() for line in text.splitlines())):
        if key in ("newmtl", "usemtl"):
            name = words[0]
        elif key in ("Kd", "Ke"):
            colours[name, key] = [float(word) for word in words]
        elif key == "v":
            vertices.append(" ".join(words))
        elif key == "f":
            corners = [vertices[int(word) - (int(word) > 0)] for word in words]
            faces.setdefault(name, {})[frozenset(corners)] = corners
    shapes: dict[str, object] = {"type": "scene"}
    for name, quads in faces.items():
        lines = ["".join(f"v {corner}\n" for corner in quad) for quad in quads.values()]
        lines += [f"f {4 * quad + 1} {4 * quad + 2} {4 * quad + 3} {4 * quad + 4}\n" for quad in range(len(quads))]
        (folder / f"{name}.obj").write_text("".join(lines))
        bsdf = {"type": "diffuse", "reflectance": {"type": "rgb", "value": colours[name, "Kd"]}}
        shape = {"type": "obj", "filename": str(folder / f"{name}.obj"), "face_normals": True, "bsdf": bsdf}
        if any(colours.get((name, "Ke"), [])):
            shape["emitter"] = {"type": "area", "radiance": {"type": "rgb", "value": colours[name, "Ke"]}}
        shapes[name] = shape
    return mi.load_dict(shapes)


def irradiance(scene: "mi.Scene", positions: Floats, normals: Floats, samples: int) -> Floats:
    """Direct light by sampling the emitters, and the rest along cosine-weighted paths."""
    sampler, paths = mi.load_dict({"type": "independent"}), mi.load_dict({"type": "path"})
    sampler.seed(samples, len(positions) * samples)
    at = mi.SurfaceInteraction3f()
    at.p, at.n = (mi.Vector3f(np.repeat(rows, samples, axis=0).T) for rows in (positions, normals))
    at.t, at.time, frame = 0, 0, mi.Frame3f(at.n)
    towards, weight = scene.sample_emitter_direction(at, sampler.next_2d())
    direct = np.array(weight) * np.maximum(np.array(frame.to_local(towards.d).z), 0)
    ray = at.spawn_ray(frame.to_world(mi.warp.square_to_cosine_hemisphere(sampler.next_2d())))
    hit = scene.ray_intersect(ray)
    reflected = paths.sample(scene, sampler, mi.RayDifferential3f(ray))[0] - hit.emitter(scene).eval(hit)
    return np.asarray((direct + np.pi * np.array(reflected)).T.reshape(-1, samples, 3).mean(axis=1))


def main(box: str, lit: str) -> None:
    mi.set_variant("llvm_ad_rgb")
    points = np.load(lit)
    with tempfile.TemporaryDirectory() as folder:
        scene = scene_of(Path(box), Path(folder))
    rows = np.random.default_rng(1).choice(len(points["position"]), PROBES, replace=False)
    positions, normals = points["position"][rows], points["normal"][rows]
    truth = irradiance(scene, positions, normals, TRUE_SAMPLES)
    is_lit = truth.min(axis=1) > 0.01 * np.median(truth.min(axis=1))

    def error(found: Floats) -> float:
        return float(np.abs(found[is_lit] / truth[is_lit] - 1).mean(axis=0).max())

    print(f"Octant: {error(points['irradiance'][rows]):.1%}")
    for samples in (1024, 2048, 4096, 8192):
        began = time.process_time()
        found = irradiance(scene, positions, normals, samples)
        seconds = (time.process_time() - began) * len(points["position"]) / PROBES
        print(f"{samples} paths a point: {error(found):.1%}; {seconds:.0f} s of CPU time for all the points")


if __name__ == "__main__":
    main(*sys.argv[1:])
