"""How well, how safely and how fast does a drawing become a design?

Overlap is measured here, not taken from the fit: the design is sketched from the fit's view, in the style and
the line width of the drawing, and laid on the drawing's true ink. A refusal counts as 0, and as not castable.

    python -m benchmarks.rings.fitting [--count 100] [--study FOLDER] [--sheet FILE.png]

The constants were chosen with seeds 1 to 6.
"""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cyclopts
import numpy as np
from PIL import Image

from benchmarks.rings.photos import photograph
from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture, grid, list_images, read_image, resize, write_image
from sketchsmith.rings import Fit, fit
from sketchsmith.rings.ink.marks import box_of
from sketchsmith.rings.rendering.camera import Camera
from sketchsmith.rings.rendering.sketches import Pen, Style


@dataclass(frozen=True)
class Case:
    drawing: Picture
    ink: np.ndarray
    style: Style = "flat"
    truth: tuple[rings.Ring, rings.View] | None = None


def generated(style: Style, count: int, seed: int) -> Iterator[Case]:
    for number in range(count):
        random = np.random.default_rng((seed, number))
        settings = {"strands": 1 + number % 4, "points": int(random.integers(5, 12))}
        while True:
            try:
                lengths = {
                    "height": round(random.uniform(6, 13), 1),
                    "wire": round(random.uniform(1.2, 1.9), 2),
                }
                ring = rings.Ring.random(int(random.integers(2**31)), **settings, **lengths)
                break
            except SketchsmithError:  # Too weak to be offered.
                continue
        yield sketched_at_random(ring, style, random)


def at_defaults(count: int, seed: int) -> Iterator[Case]:
    for number in range(count):
        random = np.random.default_rng((seed, number))
        ring = rings.Ring.random(int(random.integers(2**31)), strands=1 + number % 4)
        yield sketched_at_random(ring, rings.STYLES[number % len(rings.STYLES)], random)


def photographed(sketches: list[Picture], seed: int) -> Iterator[Case]:
    for number, sketch in enumerate(sketches):
        yield Case(*photograph(sketch, 1000 * seed + 100 + number))


def patterned(count: int, seed: int) -> Iterator[Case]:
    patterns = [name for name in rings.PATTERNS if name != "random"]
    for number in range(count):
        random = np.random.default_rng((seed, number))
        ring = rings.Ring.random(int(random.integers(2**31)), pattern=patterns[number % len(patterns)])
        yield sketched_at_random(ring, rings.STYLES[number % len(rings.STYLES)], random)


def sketched_at_random(ring: rings.Ring, style: Style, random: np.random.Generator) -> Case:
    view = rings.View(random.uniform(0, 360), random.uniform(20, 50))
    # The depth style is the knot style in greys.
    ink = rings.sketch(ring, "flat" if style == "flat" else "knot", view=view)[..., 0] < 128
    return Case(rings.sketch(ring, style, view=view), ink, style, (ring, view))


def overlap(found: Fit, case: Case) -> float:
    """Where the true ring is unknown, the pen is scaled to lay down as much ink as the drawing has."""
    view, pixels = rings.View(found.turn, found.tilt), 500
    camera, band = Camera(found.ring, view, pixels), found.ring.band
    angles = np.arange(len(found.lines[0])) * 360 / len(found.lines[0])
    line = np.column_stack(
        (np.radians(angles) * band.radius, band.heights(found.ring.control_points()[0], angles))
    )
    rows, columns = (slice(max(side.start - 30, 0), side.stop + 30) for side in box_of(case.ink))
    ink = case.ink[rows, columns]
    # A similarity, as complex numbers, so that the design cannot be bent to suit the drawing.
    drawn = (found.lines[0] - (columns.start, rows.start)) @ (1, 1j)
    scale, shift = np.polyfit(drawn, camera.project(band.wrap(line))[:, :2] @ (1, 1j), 1)
    mapping = (scale.real, -scale.imag, shift.real, scale.imag, scale.real, shift.imag)

    def sketched(width: float) -> np.ndarray:
        style: Style = "flat" if case.style == "flat" else "knot"
        page = rings.sketch(found.ring, style, view=view, pixels=pixels, pen=Pen(width))[..., 0]
        placed = Image.fromarray(255 - page).transform(
            ink.shape[::-1], Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR
        )
        return np.asarray(placed) > 127

    own = sketched(1)
    inked = own if case.truth or not own.any() else sketched(ink.sum() / own.sum())
    return float((inked & ink).sum() / (inked | ink).sum())


def distance(found: Fit, ring: rings.Ring, view: rings.View) -> float:
    """Mean millimetres from the true centre lines to the fitted ones, in three dimensions."""
    turn = np.exp(1j * np.radians(view.turn - found.turn))
    true, fitted = (np.vstack(each.centre_lines(0.25)) for each in (ring, found.ring))
    true, fitted = (
        np.column_stack((each[:, :2] @ (1, 1j), each[:, 2] - each[:, 2].mean())) for each in (true, fitted)
    )
    apart = np.abs(true[:, None] * (turn, 1) - fitted)
    return float(np.hypot(*apart.T).min(axis=0).mean())


def measure(cases: Iterable[Case], check: bool, pictures: list[list[Picture]]) -> dict:
    rows = []
    for case in cases:
        started = time.process_time()
        try:
            found = fit(case.drawing)
        except SketchsmithError:
            found = None
        row = {"seconds": time.process_time() - started, "overlap": overlap(found, case) if found else 0}
        if check:
            row["castable"] = bool(found and rings.check(found.ring).castable)
        if case.truth:
            row["count_right"] = bool(found and len(found.ring.strands) == len(case.truth[0].strands))
            row["distance_mm"] = distance(found, *case.truth) if found else np.inf
            row["tilt_error"] = abs(found.tilt - case.truth[1].tilt) if found else np.inf
        rows.append(row)
        view = found and rings.View(found.turn, found.tilt)
        drawn = rings.sketch(found.ring, view=view) if found else np.full_like(case.drawing, 255)
        pictures.append([resize(each, 200, 200) for each in (case.drawing, drawn)])
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    figures = {name: each.mean() if each.dtype == bool else np.median(each) for name, each in columns.items()}
    figures |= {"worst_overlap": columns["overlap"].min(), "most_seconds": columns["seconds"].max()}
    return {"drawings": len(rows)} | {name: round(float(value), 3) for name, value in figures.items()}


def main(
    *,
    count: int = 100,
    seed: int = 0,
    study: Path | None = None,
    sheet: Path | None = None,
    check: bool = True,
) -> None:
    """
    Args:
        study: The ring study's data, with trainA and testA. Each sketch is also fitted as a simulated photo.
        sheet: A picture to write, of each drawing beside its fit.
    """
    sets = {style: generated(style, count, seed) for style in rings.STYLES if count}
    sets |= (
        {"defaults": at_defaults(count, seed), "patterns": patterned(-(-count // 3), seed)} if count else {}
    )
    if study:
        # The training sketches that are left out include all that the constants were chosen on.
        training = list_images(study / "trainA")
        unseen = [path for index, path in enumerate(training) if index % 4 == 2 and index % 13 != 4]
        for name, paths in (("study_train", unseen), ("study_test", list_images(study / "testA"))):
            sketches = [read_image(path) for path in paths]
            sets[name] = iter([Case(each, each[..., 1] < 128) for each in sketches])
            sets[f"{name}_as_photos"] = photographed(sketches, seed)
    pictures: list[list[Picture]] = []
    for name, cases in sets.items():
        print(name, json.dumps(measure(cases, check, pictures)), flush=True)
    if sheet:
        cells = [picture for pair in pictures for picture in pair]
        write_image(sheet, grid([cells[start : start + 10] for start in range(0, len(cells), 10)]))


if __name__ == "__main__":
    cyclopts.run(main)
