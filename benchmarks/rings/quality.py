"""How near are neural renders to traced ones, and are the ring study's artefacts gone?

Scores the shipped model for sketches on the unseen rings of a data set, beside four runs of equal length:
the study's method (unpaired CycleGAN on flat sketches), and paired training on flat, knot and depth sketches.
Runs that are missing from the work folder are trained.

    sketchsmith ring dataset --out DATA --count 1200 --test-count 200 --style mixed
    python -m benchmarks.rings.quality DATA --work runs/ring-quality --minutes 3
"""

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cyclopts
import numpy as np

import sketchsmith
from benchmarks.rings import artefacts
from benchmarks.rings.pictures import captioned
from sketchsmith import rings
from sketchsmith.evaluation.lpips import Lpips
from sketchsmith.images import Picture, grid, read_image, resize, write_image
from sketchsmith.inference.translator import Translator, load
from sketchsmith.recipes.schema import Pairing
from sketchsmith.recipes.tables import merge
from sketchsmith.rings.datasets import Shot, shots
from sketchsmith.rings.rendering.pictures import SKETCH_MODEL
from sketchsmith.rings.rendering.sketches import Style
from sketchsmith.utils.files import write_atomically

STUDY = "unpaired cyclegan, flat"
# Sketch style, pairing and method. None is the default method.
RUNS: dict[str, tuple[Style, Pairing, str | None]] = {
    STUDY: ("flat", "unpaired", "cyclegan"),
    "paired, flat": ("flat", "paired", None),
    "paired, knot": ("knot", "paired", None),
    "paired, depth": ("depth", "paired", None),
}
# Set here, so that the study's method keeps its own weights, and the paired runs have the shipped model's.
CONFIGS = {
    "unpaired": {
        "losses": {"adversarial": 1},
        "networks": {"discriminator": "lean"},
        "step": {"reverse_every": 1},
        "data": {"batch_size": 4, "crop": 64},
    },
    "paired": {
        "losses": {"adversarial": 30, "synthesized": 100, "ssim": 100, "perceptual": 200}
        | {"cyclic_synthesized": 30, "texture": 0, "contrast": 0},
        "step": {"reverse_every": 4},
    },
}
SHARED = {
    "optimizer": {"learning_rate": 1e-3, "discriminator_learning_rate": 1e-3, "betas": [0.9, 0.99]},
    "data": {"warp": 0, "flip": False},  # A mirrored picture has its light on the other side.
}
TURNTABLE_RINGS = 6
TURNTABLE_STEP = 0.5  # Degrees. Small, so that true motion is nearly linear over three frames.
CLOSE_UP = 72


@dataclass(frozen=True)
class Entrant:
    model: Translator
    style: Style

    def render(self, shot: Shot, pixels: int) -> Picture:
        settings = {each.name: getattr(shot, each.name) for each in self.model.conditions}
        return self.model(rings.sketch(shot.ring, self.style, view=shot.view, pixels=pixels), **settings)


def trained(data: Path, work: Path, name: str, minutes: float, pixels: int) -> Entrant:
    style, pairing, method = RUNS[name]
    stem = f"{pairing}-{style}"
    if not (work / stem / "AtoB.onnx").exists():
        folder = rings.restyle(data, work / f"{stem}-data", style=style, paired=pairing == "paired")
        config = merge(SHARED, CONFIGS[pairing])
        sketchsmith.train(
            folder, work / stem, method=method, minutes=minutes, size=pixels, pairing=pairing, config=config
        )
    return Entrant(load(work / stem), style)


def turned(shot: Shot) -> list[Shot]:
    views = [replace(shot.view, turn=shot.view.turn + step * TURNTABLE_STEP) for step in range(3)]
    return [shot.model_copy(update={"view": view}) for view in views]


def traced_turntable(shot: Shot, stem: Path, pixels: int) -> list[Picture]:
    frames = []
    for number, each in enumerate(turned(shot)):
        path = stem.with_suffix(f".{number}.png")
        if not path.exists():
            settings = {"metal": each.metal, "light": each.light, "view": each.view}
            write_image(path, rings.trace(each.ring, pixels=pixels, samples=30, **settings))
        frames.append(read_image(path))
    return frames


def score(entrant: Entrant, scenes: list[artefacts.Scene], lpips: Lpips) -> tuple[dict, dict]:
    """The mean of each measure, and for each artefact its worst place: (badness, scene, row, column)."""
    values, worst = defaultdict(list), defaultdict(lambda: (-np.inf,))
    for number, scene in enumerate(scenes):
        picture = entrant.render(scene.shot, len(scene.traced))
        error = picture[scene.box].astype(float) - scene.traced[scene.box]
        values["lpips"].append(lpips(picture[scene.box], scene.traced[scene.box]))
        values["psnr"].append(10 * np.log10(255**2 / np.mean(error**2)))
        for name, measure in artefacts.MEASURES.items():
            value, place = measure(scene, picture)
            values[name].append(value)
            worst[name] = max(worst[name], (value, number, *place))
        for crossing in scene.crossings:
            margin = crossing.order_margin(picture)
            values["crossings_right_percent"].append(100 * (margin > 0))
            worst["crossing"] = max(worst["crossing"], (-margin, number, *crossing.place))
    return {name: round(float(np.mean(each)), 4) for name, each in values.items()}, dict(worst)


def flicker(scenes: list[artefacts.Scene], turntables: list[list[Picture]]) -> dict[str, float]:
    each = [artefacts.flicker(scene, frames) for scene, frames in zip(scenes, turntables, strict=True)]
    on_ring, on_table = np.mean(each, axis=0).round(3).tolist()
    return {"flicker_on_ring": on_ring, "flicker_on_table": on_table}


def close_ups(entrants: dict[str, Entrant], scenes: list[artefacts.Scene], worst: dict) -> Picture:
    """One column for each artefact, at the place where the first entrant is worst."""
    rows = defaultdict(list)
    for artefact, (_, number, *place) in worst.items():
        scene = scenes[number]
        top, left = np.clip(np.subtract(place, CLOSE_UP // 2), 0, len(scene.traced) - CLOSE_UP)
        pictures = {name: entrant.render(scene.shot, len(scene.traced)) for name, entrant in entrants.items()}
        for name, picture in (pictures | {"traced": scene.traced}).items():
            crop = resize(picture[top : top + CLOSE_UP, left : left + CLOSE_UP], 4 * CLOSE_UP, 4 * CLOSE_UP)
            rows[name].append(captioned(crop, f"{artefact.replace('_', ' ')}: {name}"))
    return grid(list(rows.values()))


def main(
    data: Path,
    /,
    *,
    work: Path,
    minutes: float = 3,
    model: Path = SKETCH_MODEL,
    count: int = 200,
    compare: bool = True,
) -> None:
    """Write results.json and close-ups.png to `work`. With --no-compare, score only `model`."""
    scenes = [artefacts.Scene(shot, read_image(path)) for shot, path in islice(shots(data), count)]
    pixels = len(scenes[0].traced)
    entrants = {name: trained(data, work, name, minutes, pixels) for name in (RUNS if compare else ())}
    entrants |= {f"shipped, {style}": Entrant(load(model), style) for style in rings.STYLES}

    spun = scenes[:TURNTABLE_RINGS]
    references = [
        traced_turntable(scene.shot, work / "turntables" / str(n), pixels) for n, scene in enumerate(spun)
    ]
    lpips, table, worst = Lpips(), {"traced": flicker(spun, references)}, {}
    for name, entrant in entrants.items():
        table[name], worst[name] = score(entrant, scenes, lpips)
        table[name] |= flicker(
            spun, [[entrant.render(shot, pixels) for shot in turned(each.shot)] for each in spun]
        )

    shown = {name: entrants[name] for name in (STUDY, "shipped, depth") if name in entrants}
    write_image(work / "close-ups.png", close_ups(shown, scenes, worst[next(iter(shown))]))
    counts = {
        "rings": len(scenes),
        "crossings_found": sum(len(scene.crossings_found) for scene in scenes),
        "crossings_judged": sum(len(scene.crossings) for scene in scenes),
    }
    write_atomically(work / "results.json", json.dumps(counts | {"models": table}, indent=2))
    columns = list(table["shipped, depth"])
    print(counts, f"\n\n| model | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, row in table.items():
        print(f"| {name} | {' | '.join(f'{row[key]:.3g}' if key in row else '' for key in columns)} |")


if __name__ == "__main__":
    cyclopts.run(main)
