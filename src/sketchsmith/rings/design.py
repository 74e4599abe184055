"""A ring design: its measurements and control points, and the ways to make one from another."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, field_validator, model_validator

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.geometry import generator
from sketchsmith.rings.geometry.curves import Band, Floats
from sketchsmith.rings.shop import STANDARD_SHOP, Shop
from sketchsmith.rings.sizes import MAX_BORE, MIN_BORE, parse_size
from sketchsmith.utils.files import PathLike, read_text, write_atomically
from sketchsmith.utils.validation import Schema, require_known_version, validate

# The least and the most of each setting. Lengths are in millimetres.
RANGES: dict[str, tuple[float, float]] = {
    "bore": (MIN_BORE, MAX_BORE),
    "height": (1.0, 25.0),
    "wire": (0.5, 4.0),
    "strands": (1, 5),
    "points": (5, 21),
    "degree": (2, 5),
}
MAX_DESIGN_BYTES = 100_000

_VERSION = 1
_REDRAWS = 4
_MIN_ANGLE_STEP = 1.0
_LEVEL_TOLERANCE = 0.01
_FLAW_ADVICE = {
    "fold": "a strand bends too tightly for the wire. Use a thinner wire, a lower height or fewer points",
    "loose": "the strands do not meet. Use a lower height, or more points",
    "window": "the strands leave windows too small to cast. Use fewer strands, or a greater height",
    "slit": "the strands leave slits too narrow to cast. Use fewer strands, or a greater height",
}


class _OutOfRange(SketchsmithError, ValueError):
    """Also a ValueError, so that in a file it is reported with the file's name and the key."""


def _require_in_range(**options: float | None) -> None:
    for name, value in options.items():
        least, most = RANGES[name]
        if value is not None and not least <= value <= most:
            unit = " mm" if isinstance(least, float) else ""
            raise _OutOfRange(f"{name} must be from {least:g} to {most:g}{unit}, not {value}{unit}.")


def seeded(seed: int | None, *stream: int) -> Generator:
    if seed is not None and seed < 0:
        raise SketchsmithError(f"seed must be 0 or more, not {seed}.")
    return np.random.default_rng(None if seed is None else (seed, *stream))


class Strand(Schema):
    """One closed wire. Control points are (angle in degrees, level); the curve keeps to levels 0 to 1."""

    points: tuple[tuple[Annotated[float, Field(ge=0, le=360)], Annotated[float, Field(ge=-50, le=50)]], ...]
    locked: bool = False

    @field_validator("points")
    @classmethod
    def _go_once_round(cls, points: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        _require_in_range(points=len(points))
        angles = [angle for angle, _ in points] + [points[0][0] + 360]
        if any(later - earlier < _MIN_ANGLE_STEP for earlier, later in pairwise(angles)):
            raise ValueError(f"each angle must be at least {_MIN_ANGLE_STEP:g} degree past the one before")
        return points


class Ring(Schema):
    """An immutable design. Lengths are in millimetres; `bore` is the inner diameter."""

    format: Literal["sketchsmith-ring"] = "sketchsmith-ring"
    version: int = _VERSION
    bore: float
    height: float
    wire: float
    degree: int = 3
    metal: str = Field(default="silver", max_length=60)
    strands: tuple[Strand, ...]

    @model_validator(mode="after")
    def _keep_within_limits(self) -> Self:
        _require_possible(self.band)
        _require_in_range(strands=len(self.strands))
        for number, points in enumerate(self.control_points(), start=1):
            low, high = generator.span_of(self.band, points)
            if low < -_LEVEL_TOLERANCE or high > 1 + _LEVEL_TOLERANCE:
                raise ValueError(
                    f"strand {number} runs from level {low:.2f} to {high:.2f}. Keep it within 0 to 1"
                )
        return self

    @property
    def band(self) -> Band:
        return Band(self.bore, self.height, self.wire, self.degree)

    def control_points(self) -> list[Floats]:
        return [np.array(strand.points) for strand in self.strands]

    def centre_lines(self, step: float) -> list[Floats]:
        """Each strand as (x, y, z) points about `step` millimetres apart."""
        return [self.band.centre_line(points, step) for points in self.control_points()]

    @classmethod
    def random(
        cls,
        seed: int | None = None,
        *,
        size: str | float = "US 7",
        height: float = 10.0,
        wire: float = 1.5,
        strands: int = 3,
        points: int = 7,
        degree: int = 3,
        metal: str = "silver",
        shop: Shop = STANDARD_SHOP,
    ) -> "Ring":
        """A new ring that `shop` can cast. More `points` make it wavier."""
        _require_in_range(strands=strands, points=points)
        band = Band(parse_size(size), height, wire, degree)

        def draw(random: Generator) -> list[Floats]:
            drawn: list[Floats] = []
            while len(drawn) < strands:
                drawn.append(generator.new_strand(random, band, points, drawn))
            return drawn

        return _castable(draw, seeded(seed), band, metal, shop, locked=())

    def resized(
        self,
        size: str | float | None = None,
        *,
        height: float | None = None,
        wire: float | None = None,
        strands: int | None = None,
        points: int | None = None,
        metal: str | None = None,
        shop: Shop = STANDARD_SHOP,
    ) -> "Ring":
        """This design with other settings, nudged only if it could not be cast. Nothing is left to chance.

        Fewer `strands` drops the last unlocked ones. Other `points` redraws those that are not locked.
        """
        _require_in_range(strands=strands, points=points)
        band = Band(
            self.bore if size is None else parse_size(size),
            self.height if height is None else height,
            self.wire if wire is None else wire,
            self.degree,
        )
        count = strands or len(self.strands)
        if count < len(self.locks):
            raise SketchsmithError(f"{len(self.locks)} strands are locked. Unlock some to have only {count}.")
        locked_first = sorted(range(len(self.strands)), key=lambda index: index not in self.locks)
        kept = [self.strands[index] for index in sorted(locked_first[:count])]
        waves = points or len(kept[-1].points)

        def draw(random: Generator) -> list[Floats]:
            drawn: list[Floats] = []
            for strand in kept:
                stays = strand.locked or points in (None, len(strand.points))
                drawn.append(
                    np.array(strand.points) if stays else generator.new_strand(random, band, waves, drawn)
                )
            while len(drawn) < count:
                drawn.append(generator.new_strand(random, band, waves, drawn))
            return drawn

        random = np.random.default_rng([round(angle * 1000) for angle, _ in self.strands[0].points])
        locked = [index for index, strand in enumerate(kept) if strand.locked]
        return _castable(draw, random, band, metal or self.metal, shop, locked)

    def varied(self, seed: int | None = None, amount: float = 0.3, *, shop: Shop = STANDARD_SHOP) -> "Ring":
        """More like this. `amount` runs from 0, the same, to 1, a new draw. Locked strands do not move."""
        if not 0 <= amount <= 1:
            raise SketchsmithError(f"amount must be from 0 to 1, not {amount}.")

        def draw(random: Generator) -> list[Floats]:
            vary = partial(generator.varied_strand, random, self.band, amount=amount)
            return [
                old if index in self.locks else vary(old) for index, old in enumerate(self.control_points())
            ]

        return _castable(draw, seeded(seed), self.band, self.metal, shop, self.locks)

    @property
    def locks(self) -> tuple[int, ...]:
        """The indices of the locked strands, from 0."""
        return tuple(index for index, strand in enumerate(self.strands) if strand.locked)

    def with_locks(self, indices: Iterable[int]) -> "Ring":
        """This design with just these strands locked."""
        locks = set(indices)
        if not locks <= set(range(len(self.strands))):
            raise SketchsmithError(
                f"Cannot lock a strand that is not there: this ring has {len(self.strands)}."
            )
        strands = [Strand(points=old.points, locked=index in locks) for index, old in enumerate(self.strands)]
        return self.model_copy(update={"strands": tuple(strands)})

    def to_json(self) -> str:
        """The design file's text, one control point a line."""
        return re.sub(r"\[\s+([^\s\[{]+,)\s+(\S+)\s+\]", r"[\1 \2]", self.model_dump_json(indent=2)) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, source: str = "The design") -> "Ring":
        _require_small(len(text), source)
        try:
            values: Any = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise SketchsmithError(
                f"{source} is not a ring design: it is not valid JSON ({error})."
            ) from error
        if not isinstance(values, dict) or values.get("format") != cls.model_fields["format"].default:
            raise SketchsmithError(f"{source} is not a ring design. Make one with 'sketchsmith ring new'.")
        require_known_version(values.get("version"), _VERSION, source)
        return validate(cls, values, source)

    @classmethod
    def load(cls, path: PathLike) -> "Ring":
        if Path(path).is_file():
            _require_small(Path(path).stat().st_size, str(path))
        return cls.from_json(read_text(path), str(path))

    def save(self, path: PathLike) -> Path:
        return write_atomically(path, self.to_json())


def _require_small(length: int, source: str) -> None:
    if length > MAX_DESIGN_BYTES:
        raise SketchsmithError(f"{source} is not a ring design: it is over {MAX_DESIGN_BYTES:,} bytes.")


def _require_possible(band: Band) -> None:
    _require_in_range(bore=band.bore, height=band.height, wire=band.wire, degree=band.degree)
    if band.height < band.wire:
        raise _OutOfRange(
            f"A height of {band.height:g} mm cannot hold a {band.wire:g} mm wire. "
            f"Raise the height to {band.wire:g} mm or more, or use a thinner wire."
        )


def _castable(
    draw: Callable[[Generator], list[Floats]],
    random: Generator,
    band: Band,
    metal: str,
    shop: Shop,
    locked: Collection[int],
) -> Ring:
    """Draw and repair strands until they can be cast, or say which setting stands in the way."""
    _require_possible(band)
    alloy = shop.metal(metal)
    if band.wire < alloy.min_wire:
        raise SketchsmithError(
            f"A {band.wire:g} mm wire is too thin to cast in {metal}. "
            f"Use a wire of {alloy.min_wire:g} mm or more."
        )
    for _ in range(_REDRAWS):
        drawn = draw(random)
        free = [index for index in range(len(drawn)) if index not in locked]
        drawn, flaws = generator.repaired(random, band, drawn, free, shop.limits)
        if not flaws:
            strands = [
                {"points": points.tolist(), "locked": index in locked} for index, points in enumerate(drawn)
            ]
            return validate(Ring, {**vars(band), "metal": metal, "strands": strands}, "The design")
    raise SketchsmithError(
        f"No such ring can be cast with a {band.wire:g} mm wire, {band.height:g} mm high "
        f"on a {band.bore:.2f} mm bore: "
        f"{_FLAW_ADVICE[flaws[0].kind]}{', or unlock a strand' if locked else ''}."
    )
