"""How near is a design's neural render to the traced one at 800 px, is it hatched, and how quick?

The rings are of every pattern and metal, from a stream of random numbers that no data set uses. Their traced
pictures are kept in the work folder. Times are wall-clock, so use an idle machine.

    python -m benchmarks.rings.renders --work runs/ring-renders
"""

import json
import time
from collections import defaultdict
from pathlib import Path

import cyclopts
import numpy as np

from benchmarks.rings import artefacts
from benchmarks.rings.pictures import captioned
from sketchsmith import rings
from sketchsmith.images import Picture, grid, read_image, write_image
from sketchsmith.inference.translator import Translator, load
from sketchsmith.rings.datasets import Shot, random_ring
from sketchsmith.rings.design import seeded
from sketchsmith.rings.rendering.pictures import DESIGN_MODEL
from sketchsmith.utils.files import write_atomically

PIXELS = 800
CLOSE_UP = 200
_STREAM = 99


def unseen(number: int) -> Shot:
    random, metals = seeded(0, _STREAM, number), rings.STANDARD_SHOP.metals
    name = list(metals)[number % len(metals)]
    ring = random_ring(random, patterns=True).model_copy(update={"metal": name})
    view = rings.View(random.uniform(0, 360), random.uniform(*rings.TILT_RANGE))
    return Shot(ring=ring, view=view, metal=metals[name].look, light=random.uniform(*rings.LIGHT_RANGE))


def traced(shot: Shot, path: Path, samples: int) -> Picture:
    if not path.exists():
        write_image(
            path, rings.trace(shot.ring, light=shot.light, view=shot.view, pixels=PIXELS, samples=samples)
        )
    return read_image(path)


def rendered(shot: Shot, model: Translator) -> Picture:
    return rings.render(shot.ring, light=shot.light, view=shot.view, pixels=PIXELS, model=model)


def milliseconds(shots: list[Shot], model: Translator) -> dict[str, float]:
    """Each ring and each light is new, so no cache helps."""
    rendered(shots[-1], model)
    times = []
    for shot in shots:
        started = time.perf_counter()
        rendered(shot, model)
        times.append(1000 * (time.perf_counter() - started))
    return {"median": round(np.median(times), 1), "95%": round(np.percentile(times, 95), 1)}


def close_up(picture: Picture, place: artefacts.Place, caption: str) -> Picture:
    top, left = np.clip(np.subtract(place, CLOSE_UP // 2), 0, PIXELS - CLOSE_UP)
    return captioned(picture[top : top + CLOSE_UP, left : left + CLOSE_UP].repeat(2, 0).repeat(2, 1), caption)


def main(
    *, work: Path, count: int = 200, samples: int = 9, model: Path = DESIGN_MODEL, score: bool = True
) -> None:
    """Write results.json, and close-ups.png of the most hatched places at 2x. --no-score only times."""
    shots, network = [unseen(number) for number in range(count)], load(model)
    print(json.dumps({"milliseconds": milliseconds(shots, network)}))
    if not score:
        return
    from sketchsmith.evaluation.lpips import Lpips  # Timing needs no torch.

    lpips, distances, hatching, grids = Lpips(), defaultdict(list), [], []
    for number, shot in enumerate(shots):
        scene = artefacts.Scene(shot, traced(shot, work / f"traced-{samples}" / f"{number}.png", samples))
        picture = rendered(shot, network)
        distance = lpips(picture[scene.box], scene.traced[scene.box])
        for group in (
            "all",
            f"pattern {shot.ring.pattern}",
            f"metal {shot.ring.metal}",
            f"pad {shot.ring.pad}",
        ):
            distances[group].append(distance)
        grids.append([artefacts.fine_grid(scene, each) for each in (picture, scene.traced)])
        level, place = artefacts.hatching(scene, picture)
        hatching.append(
            (level, [close_up(picture, place, "neural"), close_up(scene.traced, place, "traced")])
        )

    hatching.sort(key=lambda each: -each[0])
    write_image(work / "close-ups.png", grid([[pair[row] for _, pair in hatching[:4]] for row in range(2)]))
    results = {
        "lpips": {group: round(np.mean(values), 4) for group, values in sorted(distances.items())},
        "worst lpips": round(max(distances["all"]), 4),
        "share within 0.05": np.mean(np.less_equal(distances["all"], 0.05)),
        "hatching": round(float(np.mean([level for level, _ in hatching])), 2),
        "fine grid, neural and traced": np.mean(grids, axis=0).round(2).tolist(),
        "worst hatching": round(hatching[0][0], 2),
    }
    print(write_atomically(work / "results.json", json.dumps(results, indent=2)).read_text())


if __name__ == "__main__":
    cyclopts.run(main)
