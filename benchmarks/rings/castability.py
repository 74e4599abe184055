"""Can every ring that is offered be cast?

Settings, patterns and allowances are drawn over their full ranges until `count` of them give a ring. Each
STL is read back and judged by trimesh and manifold3d, which share no code with the mesher. With `sample`,
every so many also go to admesh (from Debian) and, as 3MF, to lib3mf (from PyPI).

    python -m benchmarks.rings.castability [--count 1000] [--sample 20]
"""

import io
import json
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import cyclopts
import numpy as np
import trimesh
from manifold3d import CrossSection

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.casting.checks import BORE_TOLERANCE, inner_radius
from sketchsmith.rings.geometry.pad import PAD_HEIGHT

HEIGHT_TOLERANCE = 0.03
# A rod in a faceted corner leaves slivers. A window 0.06 mm across has five times this area.
MAX_UNREACHED_MM2 = 0.0005
ADMESH_REPAIRS = ("Degenerate facets", "Edges fixed", "Facets removed", "Facets added", "Facets reversed")


def random_settings(random: np.random.Generator) -> dict:
    def length(name: str, least: float = 0) -> float:
        return round(random.uniform(max(rings.RANGES[name][0], least), rings.RANGES[name][1]), 2)

    def whole(name: str, least: int = 0) -> int:
        return int(random.integers(max(rings.RANGES[name][0], least), rings.RANGES[name][1], endpoint=True))

    metal = str(random.choice(list(rings.STANDARD_SHOP.metals)))
    pattern = str(random.choice(list(rings.PATTERNS)))
    wire = length("wire", rings.STANDARD_SHOP.metal(metal).min_wire)
    height = length("height", wire)
    waves = "points" if pattern == "random" else "repeats"
    return {
        "size": f"{length('bore')} mm",
        "wire": wire,
        "height": height,
        "metal": metal,
        "pattern": pattern,
        "strands": whole("strands", rings.PATTERNS[pattern].min_strands),
        "degree": whole("degree"),
        waves: whole(waves) if waves == "points" or random.random() < 0.5 else None,
        "pad": bool(height >= wire + PAD_HEIGHT and random.random() < 0.25),
    }


def random_allowances(random: np.random.Generator) -> dict:
    """A quarter of shops have none."""
    if random.random() < 0.25:
        return {}
    return {"polish": round(random.uniform(0, 0.25), 2), "shrinkage_percent": round(random.uniform(0, 10), 1)}


def unreached_area(mesh: trimesh.Trimesh, rod: float) -> float:
    """The largest patch of an opening, seen from the axis, that a rod of this diameter cannot reach."""
    radius = np.hypot(*mesh.vertices[:, :2].T)
    middle = (radius.min() + radius.max()) / 2
    outwards = (mesh.face_normals[:, :2] * mesh.triangles_center[:, :2]).sum(axis=1) > 0.02 * middle
    edges = mesh.faces[outwards][:, ((0, 1), (1, 2), (2, 0))].reshape(-1, 2).astype(np.int64)
    count = len(mesh.vertices)
    edges = edges[~np.isin(edges @ (count, 1), edges @ (1, count))]

    # The area under each edge of the outline counts for or against, by its direction.
    angles = np.unwrap(np.arctan2(*mesh.vertices[:, 1::-1].T)[edges], axis=1)
    tops = np.stack((angles * middle, mesh.vertices[edges, 2]), axis=-1)
    strips = np.concatenate((tops, tops[:, ::-1] * (1, 0) - (0, 1)), axis=1)
    shadow = CrossSection.non_zero(list(strips))
    half_turn = np.pi * middle
    shadow ^= CrossSection.square((2 * half_turn - 2, 100), center=True)  # Edges over the seam are left out.
    closed = shadow.offset(rod / 2, quality=32).offset(-rod / 2 - 0.004, quality=32)
    return max((patch.area() for patch in (closed - shadow).decompose()), default=0.0)


def outside_complaints(stl: bytes, three_mf: bytes) -> list[str]:
    import lib3mf

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ring.stl").write_bytes(stl)
        Path(folder, "ring.3mf").write_bytes(three_mf)
        report = subprocess.check_output(["admesh", Path(folder, "ring.stl")], text=True, errors="replace")
        model = lib3mf.get_wrapper().CreateModel()
        reader = model.QueryReader("3mf")
        reader.SetStrictModeActive(True)
        reader.ReadFromFile(str(Path(folder, "ring.3mf")))
    expected = dict.fromkeys((*ADMESH_REPAIRS, "Backwards edges", "Total disconnected facets"), "0")
    complaints = [
        f"admesh: {name}"
        for name, value in (expected | {"Number of parts": "1"}).items()
        if re.search(rf"{name} *: *(\d+)", report)[1] != value
    ]
    objects = model.GetMeshObjects()
    if reader.GetWarningCount() or not (
        objects.MoveNext() and objects.GetCurrentMeshObject().IsManifoldAndOriented()
    ):
        complaints.append("lib3mf")
    return complaints


def main(*, count: int = 1000, seed: int = 0, sample: int = 0) -> int:
    random = np.random.default_rng(seed)
    refusals, patterns, failures, measures, confirmed = Counter(), Counter(), [], [], 0
    while patterns.total() < count:
        number = patterns.total() + refusals.total()
        settings, shop = random_settings(random), rings.Shop(allowances=random_allowances(random))
        try:
            ring = rings.Ring.random(number, **settings, shop=shop)
        except SketchsmithError as error:
            cause = "too weak" if isinstance(error, rings.TooWeak) else re.split(r": |\. ", str(error))[1]
            refusals[f"{cause}, at the stated repeats" if settings.get("repeats") else cause] += 1
            continue
        patterns[ring.pattern] += 1
        case = {"seed": number, **settings, **dict(shop.allowances)}
        started = time.process_time()
        try:
            stl = rings.export(ring, "stl", shop)
        except SketchsmithError as error:
            failures.append(case | {"reasons": [str(error)]})
            continue
        seconds = time.process_time() - started

        mesh = trimesh.load_mesh(io.BytesIO(stl), file_type="stl")
        growth, polish = shop.allowances.growth, shop.allowances.polish
        bore = abs(
            2 * inner_radius(mesh.triangles) / growth + 2 * polish - rings.parse_size(settings["size"])
        )
        height = abs(mesh.extents[2] / growth - 2 * polish - settings["height"])
        unreached = unreached_area(mesh, shop.limits.min_gap)
        measures.append((bore, height, unreached, seconds))
        verdicts = {
            "not one closed solid": mesh.is_volume and mesh.body_count == 1,
            "bore": bore <= BORE_TOLERANCE,
            "height": height <= HEIGHT_TOLERANCE,
            "narrow opening": unreached <= MAX_UNREACHED_MM2,
        }
        reasons = [reason for reason, passed in verdicts.items() if not passed]
        if sample and patterns.total() % sample == 0:
            complaints = outside_complaints(stl, rings.export(ring, "3mf", shop))
            reasons, confirmed = reasons + complaints, confirmed + (not complaints)
        if reasons:
            failures.append(case | {"reasons": reasons})
    names = ("bore_error_mm", "height_error_mm", "unreached_mm2", "checked_stl_cpu_s")
    results = {
        "offered": dict(patterns),
        "passed": count - len(failures),
        "confirmed_by_admesh_and_lib3mf": confirmed,
        "refused": dict(refusals),
        "worst": dict(zip(names, np.max(measures, axis=0).round(5).tolist(), strict=True)),
        "failures": failures,
    }
    print(json.dumps(results, indent=2))
    return int(bool(failures))


if __name__ == "__main__":
    raise SystemExit(cyclopts.run(main))
