"""Training folders of sketches (A) and traced pictures (B), from random rings.

Each picture is a pure function of the seed and its number, so a stopped run resumes where it left off.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from sketchsmith.errors import SketchsmithError, require_extra
from sketchsmith.images import read_image, write_image
from sketchsmith.rings.design import Ring, seeded
from sketchsmith.rings.metals import LOOKS, Look
from sketchsmith.rings.options import PATTERNS
from sketchsmith.rings.rendering.buffers import Buffers
from sketchsmith.rings.rendering.camera import PIXEL_RANGE, PIXELS, TILT_RANGE, Camera, View
from sketchsmith.rings.rendering.lighting import LIGHT_RANGE
from sketchsmith.rings.rendering.shading import DRAFT_LOOK
from sketchsmith.rings.rendering.sketches import EXACT, STYLES, Pen, Style, sketch
from sketchsmith.rings.rendering.tracing import SAMPLE_RANGE, Progress, trace
from sketchsmith.utils.files import PathLike, read_text, write_atomically
from sketchsmith.utils.folders import OutputFolder
from sketchsmith.utils.parallel import map_each, raise_if_cancelled
from sketchsmith.utils.validation import Schema, require_known_version, validate

DatasetStyle = Style | Literal["mixed", "buffers"]

MAX_COUNT = 100_000
DATASET_SAMPLES = 16

_VERSION = 1
_MANIFEST = "dataset.json"
_SHOTS = "shots"
_SPLITS = ("train", "test")
_TRACED, _UNTRACED, _STROKES = range(3)  # Independent streams of random numbers.


class _Settings(Schema):
    version: int = _VERSION
    seed: int = Field(ge=0)
    pixels: int = Field(ge=PIXEL_RANGE[0], le=PIXEL_RANGE[1])
    samples: int = Field(ge=SAMPLE_RANGE[0], le=SAMPLE_RANGE[1])
    paired: bool
    style: DatasetStyle
    patterns: bool = False
    metal: Look | None
    light: float | None = Field(ge=LIGHT_RANGE[0], le=LIGHT_RANGE[1])

    @model_validator(mode="after")
    def _match_the_draft(self) -> Self:
        if self.style == "buffers" and self.metal != DRAFT_LOOK:
            raise ValueError(
                f"buffers go with pictures in {DRAFT_LOOK}, from which every other metal follows"
            )
        return self


class Shot(Schema):
    """All that decides one traced picture."""

    ring: Ring
    view: View
    metal: Look
    light: float


def dataset(
    out: PathLike,
    count: int,
    *,
    test_count: int | None = None,
    seed: int = 0,
    pixels: int = PIXELS,
    paired: bool = True,
    style: DatasetStyle = "depth",
    patterns: bool = False,
    metal: str | None = None,
    light: float | None = None,
    samples: int = DATASET_SAMPLES,
    progress: Progress | None = None,
) -> Path:
    """Write `count` rings to trainA and trainB, and `test_count` others (a tenth as many) to testA and testB.

    Metal and light vary, and are listed in metadata.jsonl, unless they are fixed here. The `mixed` style
    has all three styles, with varied framing, line widths and shaky strokes. `buffers` writes geometry
    buffers in place of sketches. With `patterns`, the rings are of every pattern, and some have a pad.
    Call it again to resume or extend.
    """
    require_extra("trace", "Making a ring data set")
    counts = (count, max(count // 10, 1) if test_count is None else test_count)
    if not (1 <= counts[0] <= MAX_COUNT and 0 <= counts[1] <= MAX_COUNT):
        raise SketchsmithError(
            f"A data set takes 1 to {MAX_COUNT:,} training rings, and up to as many for tests."
        )
    if style == "buffers":
        metal = metal or DRAFT_LOOK
    values = {"seed": seed, "pixels": pixels, "samples": samples, "paired": paired, "style": style}
    settings = validate(
        _Settings, values | {"patterns": patterns, "metal": metal, "light": light}, "Data set"
    )
    folder = Path(out)

    def make(split: str, number: int) -> None:
        record, picture = _record_path(folder, split, number), _traced_path(folder, split, number)
        if record.exists():
            shot = _read_shot(record)
        else:
            shot = _random_shot(settings, split, number, _TRACED)
            write_atomically(record, shot.model_dump_json())
        if not picture.exists():
            traced = trace(
                shot.ring,
                metal=shot.metal,
                light=shot.light,
                view=shot.view,
                pixels=pixels,
                samples=samples,
                progress=lambda _: raise_if_cancelled(),
            )
            write_image(picture, traced)
        _write_input(folder, settings, split, number, shot)

    jobs = [(split, number) for split, total in zip(_SPLITS, counts, strict=True) for number in range(total)]
    _run(folder, settings, make, jobs, progress)
    return folder


def restyle(
    source: PathLike,
    out: PathLike,
    *,
    style: DatasetStyle,
    paired: bool = True,
    progress: Progress | None = None,
) -> Path:
    """A data set with the traced pictures of `source` and new sketches. Nothing is traced again."""
    source = Path(source)
    values = _read_settings(source).model_dump() | {"style": style, "paired": paired}
    settings = validate(_Settings, values, "Data set")
    folder = Path(out)

    def make(split: str, number: int) -> None:
        shot = _read_shot(_record_path(source, split, number))
        write_atomically(_record_path(folder, split, number), shot.model_dump_json())
        if not _traced_path(folder, split, number).exists():
            write_image(_traced_path(folder, split, number), read_image(_traced_path(source, split, number)))
        _write_input(folder, settings, split, number, shot)

    _run(
        folder,
        settings,
        make,
        [(split, n) for split in _SPLITS for n in _traced_numbers(source, split)],
        progress,
    )
    return folder


def shots(folder: PathLike, split: str = "test") -> Iterator[tuple[Shot, Path]]:
    """Each traced picture of a split, with what it shows."""
    folder = Path(folder)
    for number in _traced_numbers(folder, split):
        yield _read_shot(_record_path(folder, split, number)), _traced_path(folder, split, number)


def _stem(split: str, number: int) -> str:
    return f"{'ring' if split == 'train' else 'unseen'}-{number:05d}"


def _record_path(folder: Path, split: str, number: int) -> Path:
    return folder / _SHOTS / f"{_stem(split, number)}.json"


def _traced_path(folder: Path, split: str, number: int) -> Path:
    return folder / f"{split}B" / f"{_stem(split, number)}.png"


def _traced_numbers(folder: Path, split: str) -> list[int]:
    pattern = _stem(split, 0).replace("0", "[0-9]") + ".png"
    return sorted(int(path.stem.split("-")[1]) for path in (folder / f"{split}B").glob(pattern))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path)))
    except (ValueError, TypeError) as error:
        raise SketchsmithError(f"{path} is damaged: {error}.") from error


def _read_shot(path: Path) -> Shot:
    return validate(Shot, _read_json(path), str(path))


def _read_settings(folder: Path) -> _Settings:
    values = _read_json(folder / _MANIFEST)
    require_known_version(values.get("version"), _VERSION, str(folder / _MANIFEST))
    return validate(_Settings, values, str(folder / _MANIFEST))


@contextmanager
def _claimed(folder: Path, settings: _Settings) -> Iterator[None]:
    """Take an empty folder, or one that was begun with the same settings."""
    output = OutputFolder(folder, _MANIFEST, "ring data set")
    with output.claimed():
        if not output.begun:
            write_atomically(folder / _MANIFEST, settings.model_dump_json(indent=2))
        begun = _read_settings(folder)
        if changes := [f"{key} was {value}" for key, value in begun if value != getattr(settings, key)]:
            raise output.refusal(f"holds a data set with other settings ({', '.join(changes)})")
        yield


def _run(
    folder: Path,
    settings: _Settings,
    make: Callable[[str, int], None],
    jobs: list[tuple[str, int]],
    progress: Progress | None,
) -> None:
    with _claimed(folder, settings):
        # Mitsuba spreads each picture over all cores. More threads keep them busy between pictures.
        made = map_each(lambda job: make(*job), jobs, "Tracing", quiet=True)
        try:
            for done, _ in enumerate(made, start=1):
                if progress:
                    progress(done / len(jobs))
        finally:
            made.close()  # Waits for the threads, so that the metadata lists every finished picture.
            _write_metadata(folder, settings)


def _write_metadata(folder: Path, settings: _Settings) -> None:
    varying = [name for name in ("metal", "light") if getattr(settings, name) is None]
    for split in _SPLITS if varying else ():
        rows = [
            json.dumps({"file_name": picture.name, **{name: getattr(shot, name) for name in varying}}) + "\n"
            for shot, picture in shots(folder, split)
        ]
        if rows:
            write_atomically(folder / f"{split}B" / "metadata.jsonl", "".join(rows))


def _write_input(folder: Path, settings: _Settings, split: str, number: int, shot: Shot) -> None:
    stem = f"{'' if settings.paired else 'other-'}{_stem(split, number)}"
    path = folder / f"{split}A" / f"{stem}{'.tif' if settings.style == 'buffers' else '.png'}"
    if path.exists():
        return
    if not settings.paired:
        shot = _random_shot(settings, split, number, _UNTRACED)
    if settings.style == "buffers":
        planes = Buffers(shot.ring, Camera(shot.ring, shot.view, settings.pixels), shot.light).planes
        write_image(path, np.moveaxis(planes, 0, -1))
        return
    random = seeded(settings.seed, _SPLITS.index(split), number, _STROKES)
    style, pen = _random_strokes(random) if settings.style == "mixed" else (settings.style, EXACT)
    write_image(path, sketch(shot.ring, style, view=shot.view, pixels=settings.pixels, pen=pen))


def _random_strokes(random: Generator) -> tuple[Style, Pen]:
    """Mostly the clean depth sketch that designs are rendered from; otherwise as a person might draw."""
    if random.random() < 0.6:
        return "depth", EXACT
    style = STYLES[random.choice(len(STYLES), p=(0.55, 0.35, 0.1))]
    if random.random() < 0.4:
        return style, EXACT
    return style, Pen(random.uniform(0.75, 1.1), random.uniform(0, 0.06), int(random.integers(2**31)))


def _random_shot(settings: _Settings, split: str, number: int, stream: int) -> Shot:
    random = seeded(settings.seed, _SPLITS.index(split), number, stream)
    ring = random_ring(random, settings.patterns)
    turn, tilt = random.uniform(0, 360), random.triangular(TILT_RANGE[0], View.tilt, TILT_RANGE[1])
    metal, light = LOOKS[random.integers(len(LOOKS))], round(random.uniform(*LIGHT_RANGE), 1)
    view = View(turn, tilt)
    if settings.style == "mixed" and split == "train" and random.random() < 0.3:
        view = View(
            turn, tilt, random.uniform(0.65, 1.08), (random.uniform(-0.05, 0.05), random.uniform(-0.05, 0.05))
        )
    if settings.style == "buffers" and split == "train" and random.random() < 0.4:
        view = View(turn, tilt, random.uniform(0.4, 1.15))  # As wide as wires are in pictures of other sizes.
    light = light if settings.light is None else settings.light
    return Shot(ring=ring, view=view, metal=settings.metal or metal, light=light)


def random_ring(random: Generator, patterns: bool) -> Ring:
    """Spread over what people order, and thickest round the defaults."""
    pattern = list(PATTERNS)[random.integers(len(PATTERNS))] if patterns else "random"
    usual = PATTERNS[pattern]
    while True:
        seed = int(random.integers(2**63))
        settings: dict[str, Any] = {
            "size": f"{random.triangular(14, 17.3, 23):.2f} mm",
            "height": round(random.triangular(3.5, usual.height, 1.7 * usual.height), 1),
            "wire": round(random.triangular(1.0, 1.4, 2.5), 2),
            "strands": int(random.choice(5, p=(0.07, 0.33, 0.38, 0.15, 0.07))) + 1,
            "points": int(random.triangular(5, 6, 17)) if pattern == "random" else None,
            "pad": patterns and random.random() < 0.3,
        }
        with suppress(SketchsmithError):  # Some settings cannot be cast.
            return Ring.random(seed, pattern=pattern, metal="platinum", **settings)
