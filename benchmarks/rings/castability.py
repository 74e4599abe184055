"""Can every ring that is offered be cast?

Settings are drawn over their full ranges. Each STL is read back and judged by trimesh,
which shares no code with the generator.

    python -m benchmarks.rings.castability [--count 1000]
"""

import io
import json
import time
from collections import Counter

import cyclopts
import numpy as np
import trimesh

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.casting.checks import BORE_TOLERANCE, inner_radius


def random_settings(random: np.random.Generator) -> dict:
    def length(name: str, least: float = 0) -> float:
        return round(random.uniform(max(rings.RANGES[name][0], least), rings.RANGES[name][1]), 2)

    def whole(name: str) -> int:
        return int(random.integers(*rings.RANGES[name], endpoint=True))

    metal = str(random.choice(list(rings.STANDARD_SHOP.metals)))
    wire = length("wire", rings.STANDARD_SHOP.metal(metal).min_wire)
    counts = {name: whole(name) for name in ("strands", "points", "degree")}
    return {
        "size": f"{length('bore')} mm",
        "wire": wire,
        "height": length("height", wire),
        "metal": metal,
        **counts,
    }


def main(*, count: int = 1000, seed: int = 0) -> int:
    random = np.random.default_rng(seed)
    refusals, failures, bore_errors, height_errors, seconds = Counter(), [], [], [], []
    for number in range(count):
        settings = random_settings(random)
        started = time.process_time()
        try:
            ring = rings.Ring.random(number, **settings)
        except SketchsmithError as error:
            refusals[str(error).partition(": ")[2]] += 1
            continue
        seconds.append(time.process_time() - started)
        try:
            mesh = trimesh.load_mesh(io.BytesIO(rings.export(ring, "stl")), file_type="stl")
        except SketchsmithError as error:
            failures.append({"seed": number, **settings, "reason": str(error)})
            continue
        bore_errors.append(abs(2 * inner_radius(mesh.triangles) - rings.parse_size(settings["size"])))
        height_errors.append(abs(mesh.extents[2] - settings["height"]))
        if not (mesh.is_volume and mesh.body_count == 1 and bore_errors[-1] <= BORE_TOLERANCE):
            failures.append({"seed": number, **settings, "reason": "not one closed solid of the right bore"})
    results = {
        "settings": count,
        "offered": len(seconds),
        "passed": len(seconds) - len(failures),
        "refused": dict(refusals),
        "worst_bore_error_mm": round(max(bore_errors), 4),
        "worst_height_error_mm": round(max(height_errors), 4),
        "design_cpu_ms": {
            f"p{rank}": round(1000 * np.percentile(seconds, rank), 1) for rank in (50, 95, 100)
        },
        "failures": failures,
    }
    print(json.dumps(results, indent=2))
    return int(bool(failures))


if __name__ == "__main__":
    raise SystemExit(cyclopts.run(main))
