"""A ring design: its measurements and control points, and the ways to make one from another."""

import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, field_validator, model_validator

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.geometry import weaving
from sketchsmith.rings.geometry.curves import Band, Floats, span_of
from sketchsmith.rings.geometry.pad import Pad, place_pad, require_room
from sketchsmith.rings.geometry.patterns import SHAPE_SIZE
from sketchsmith.rings.geometry.weaving import Weave
from sketchsmith.rings.options import (
    DEFAULT_AMOUNT,
    DEFAULT_DEGREE,
    DEFAULT_POINTS,
    DEFAULT_SIZE,
    PATTERNS,
    RANGES,
    OutOfRange,
    PatternName,
    pattern_named,
    require_in_range,
    require_suited,
)
from sketchsmith.rings.shop import STANDARD_SHOP, Shop
from sketchsmith.rings.sizes import SizeSystem, read_size
from sketchsmith.utils.files import PathLike, read_text, write_atomically
from sketchsmith.utils.validation import Schema, require_known_version, validate

MAX_DESIGN_BYTES = 100_000
MAX_STRAND_POINTS = 96

_VERSION = 2
_MIN_ANGLE_STEP = 1.0
_LEVEL_TOLERANCE = 0.01
_LENGTH_TOLERANCE = 0.02  # Millimetres.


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
        require_in_range({"points": (RANGES["points"][0], MAX_STRAND_POINTS)}, points=len(points))
        angles = [angle for angle, _ in points] + [points[0][0] + 360]
        if any(later - earlier < _MIN_ANGLE_STEP for earlier, later in pairwise(angles)):
            raise ValueError(f"each angle must be at least {_MIN_ANGLE_STEP:g} degree past the one before")
        return points


@dataclass(frozen=True)
class Edit:
    """An edited design. `notice` says what had to change beyond what was asked, if anything."""

    ring: Ring
    notice: str


class Ring(Schema):
    """An immutable design. Lengths are in millimetres; `bore` is the inner diameter."""

    format: Literal["sketchsmith-ring"] = "sketchsmith-ring"
    version: int = _VERSION
    bore: float
    size_system: SizeSystem = Field(default="mm", description="The one that the size was given in.")
    height: float
    wire: float
    degree: int = DEFAULT_DEGREE
    metal: str = Field(default=STANDARD_SHOP.default_metal, max_length=60)
    pad: bool = Field(default=False, description="A flat place inside the back, for hallmark and engraving.")
    engraving: str = Field(default="", max_length=200)
    pattern: PatternName = "random"
    repeats: int | None = None
    shape: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(default=(), description="Of a pattern.")
    strands: tuple[Strand, ...]

    @field_validator("version")
    @classmethod
    def _migrate(cls, version: int) -> int:
        """Version 2 only added keys, and their defaults are what version 1 meant."""
        return max(version, _VERSION)

    @model_validator(mode="after")
    def _keep_within_limits(self) -> Self:
        _require_possible(self.band, self.pad, self.engraving)
        require_suited(self.pattern, len(self.strands), None, self.repeats)
        if self.pattern != "random" and (self.repeats is None or len(self.shape) != SHAPE_SIZE):
            raise ValueError(f"a pattern needs its repeats, and a shape of {SHAPE_SIZE} numbers")
        for number, points in enumerate(self.control_points(), start=1):
            low, high = span_of(self.band, points)
            if low < -_LEVEL_TOLERANCE or high > 1 + _LEVEL_TOLERANCE:
                raise ValueError(
                    f"strand {number} runs from level {low:.2f} to {high:.2f}. Keep it within 0 to 1"
                )
        return self

    @property
    def band(self) -> Band:
        return Band(self.bore, self.height, self.wire, self.degree)

    @property
    def points(self) -> int | None:
        """A random ring's current setting. It is read from an unlocked strand, if there is one."""
        if self.pattern != "random":
            return None
        current = min(reversed(self.strands), key=lambda strand: strand.locked)
        return min(len(current.points), int(RANGES["points"][1]))

    def control_points(self) -> list[Floats]:
        return [np.array(strand.points) for strand in self.strands]

    def centre_lines(self, step: float) -> list[Floats]:
        """Each strand as (x, y, z) points about `step` millimetres apart."""
        return [self.band.centre_line(points, step) for points in self.control_points()]

    def placed_pad(self) -> Pad | None:
        return place_pad(self.band, self.control_points(), self.engraving) if self.pad else None

    @classmethod
    def random(
        cls,
        seed: int | None = None,
        *,
        size: str | float | None = None,
        height: float | None = None,
        wire: float | None = None,
        strands: int | None = None,
        points: int | None = None,
        degree: int = DEFAULT_DEGREE,
        metal: str | None = None,
        pattern: str | None = None,
        repeats: int | None = None,
        pad: bool | None = None,
        engraving: str | None = None,
        shop: Shop = STANDARD_SHOP,
    ) -> Ring:
        """A new ring that `shop` can cast. More `points` make a random ring wavier, and `repeats` a pattern.

        A setting that is left out takes the pattern's default, kept within the shop's choices.
        """
        family = shop.patterns[0] if pattern is None else pattern_named(pattern)
        count = shop.within_choices("strands", PATTERNS[family].strands) if strands is None else strands
        require_suited(family, count, points, repeats)
        bore, size_system = read_size(DEFAULT_SIZE if size is None else size)
        metal = metal or shop.default_metal
        usual_wire = max(shop.within_choices("wire", PATTERNS[family].wire), shop.metal(metal).min_wire)
        band = Band(
            shop.within_choices("bore", bore) if size is None else bore,
            shop.within_choices("height", PATTERNS[family].height) if height is None else height,
            usual_wire if wire is None else wire,
            degree,
        )
        details = _details(band, size_system, metal, pad, engraving or "", shop)
        random = seeded(seed)
        if family == "random":
            waves = points or shop.within_choices("points", DEFAULT_POINTS)
            weaves = weaving.new_weaves(random, band, count, waves)
        else:
            blank = Weave([], pattern=family, repeats=repeats)
            weaves = weaving.patterned_weaves(random, band, blank, count, shop.ranges["repeats"])
        return _assemble(band, weaving.first_castable(weaves, random, band, shop.limits, tidy=True), details)

    def resized(self, size: str | float | None = None, **settings: Any) -> Ring:
        """The ring of `edited`, without its notice."""
        return self.edited(size, **settings).ring

    def edited(
        self,
        size: str | float | None = None,
        *,
        height: float | None = None,
        wire: float | None = None,
        strands: int | None = None,
        points: int | None = None,
        metal: str | None = None,
        pattern: str | None = None,
        repeats: int | None = None,
        pad: bool | None = None,
        engraving: str | None = None,
        shop: Shop = STANDARD_SHOP,
    ) -> Edit:
        """This design with other settings, repaired only if it could not be cast. Nothing is left to chance.

        Fewer `strands` drops the last unlocked ones. Other `points`, `repeats` or another `pattern` redraw
        those that are not locked.
        """
        family = self.pattern if pattern is None else pattern_named(pattern)
        count = max(len(self.strands), PATTERNS[family].min_strands) if strands is None else strands
        require_suited(family, count, points, repeats)
        bore, size_system = (self.bore, self.size_system) if size is None else read_size(size)
        band = Band(
            bore, self.height if height is None else height, self.wire if wire is None else wire, self.degree
        )
        if engraving is None:
            engraving = "" if pad is False else self.engraving
        pad = (self.pad or None) if pad is None else pad
        details = _details(band, size_system, metal or self.metal, pad, engraving, shop)

        # `kept` ends as the strands that should not change, for the notice.
        kept = self._weave_of(count)
        if height is not None and count == len(self.strands):
            kept = replace(kept, strands=weaving.spanning(band, kept.strands))
        random = np.random.default_rng([round(angle * 1000) for angle, _ in self.strands[0].points])
        if family == "random":
            kept = self._blanked(kept, points)
            waves = points or self.points or shop.within_choices("points", DEFAULT_POINTS)
            weaves = weaving.random_weaves(random, band, kept, count, waves)
            if height is not None or count != len(self.strands) or not all(map(len, kept.strands)):
                weaves = (weaving.reaching_edges(band, weave) for weave in weaves)
        elif family != self.pattern:
            blank, kept = weaving.round_locks(kept, count, family, repeats), Weave([])
            weaves = weaving.patterned_weaves(random, band, blank, count, shop.ranges["repeats"])
        else:
            fewest = repeats or int(shop.ranges["repeats"][0])
            weaves = weaving.eased_weaves(band, replace(kept, repeats=repeats or self.repeats), count, fewest)
            if count == len(self.strands) and repeats in (None, self.repeats):
                weaves = chain([kept], weaves)
            else:
                kept = Weave([], repeats=repeats or self.repeats)
        weave = weaving.first_castable(weaves, random, band, shop.limits, tidy=False)
        ring = _assemble(band, weave, details)
        return Edit(ring, _notice(band, kept, weave, ring.height))

    def varied(
        self, seed: int | None = None, amount: float = DEFAULT_AMOUNT, *, shop: Shop = STANDARD_SHOP
    ) -> Ring:
        """More like this. `amount` runs from 0, the same, to 1, a new draw. Locked strands do not move."""
        if not 0 <= amount <= 1:
            raise SketchsmithError(f"amount must be from 0 to 1, not {amount}.")
        details = _details(self.band, self.size_system, self.metal, self.pad, self.engraving, shop)
        random = seeded(seed)
        own = self._weave_of(len(self.strands))
        weaves = weaving.varied_weaves(random, self.band, own, amount, shop.ranges["repeats"])
        weave = weaving.first_castable(weaves, random, self.band, shop.limits, tidy=amount > 0)
        return _assemble(self.band, weave, details)

    def _blanked(self, weave: Weave, points: int | None) -> Weave:
        """Empty the unlocked strands that a random ring with these `points` has to redraw."""
        strands = list(weave.strands)
        for index in weave.free:
            if self.pattern != "random" or points not in (None, len(strands[index])):
                strands[index] = np.empty(0)
        return Weave(strands, weave.locked)

    def _weave_of(self, count: int) -> Weave:
        """At most `count` strands. The last unlocked ones are left out."""
        if count < len(self.locks):
            raise SketchsmithError(f"{len(self.locks)} strands are locked. Unlock some to have only {count}.")
        locked_first = sorted(range(len(self.strands)), key=lambda index: index not in self.locks)
        kept = [self.strands[index] for index in sorted(locked_first[:count])]
        locked = tuple(index for index, strand in enumerate(kept) if strand.locked)
        return Weave(
            [np.array(strand.points) for strand in kept], locked, self.pattern, self.repeats, self.shape
        )

    @property
    def locks(self) -> tuple[int, ...]:
        """The indices of the locked strands, from 0."""
        return tuple(index for index, strand in enumerate(self.strands) if strand.locked)

    def with_locks(self, indices: Iterable[int]) -> Ring:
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
        return (
            re.sub(r"\[\n\s+([^\s\[{]+,)\n\s+(\S+)\n\s+\]", r"[\1 \2]", self.model_dump_json(indent=2)) + "\n"
        )

    @classmethod
    def from_json(cls, text: str | bytes, source: str = "The design") -> Ring:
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
    def load(cls, path: PathLike) -> Ring:
        if Path(path).is_file():
            _require_small(Path(path).stat().st_size, str(path))
        return cls.from_json(read_text(path), str(path))

    def save(self, path: PathLike) -> Path:
        return write_atomically(path, self.to_json())


def _require_small(length: int, source: str) -> None:
    if length > MAX_DESIGN_BYTES:
        raise SketchsmithError(f"{source} is not a ring design: it is over {MAX_DESIGN_BYTES:,} bytes.")


def _require_possible(band: Band, pad: bool, engraving: str) -> None:
    require_in_range(bore=band.bore, height=band.height, wire=band.wire, degree=band.degree)
    if band.height < band.wire:
        raise OutOfRange(
            f"A height of {band.height:g} mm cannot hold a {band.wire:g} mm wire. "
            f"Raise the height to {band.wire:g} mm or more, or use a thinner wire."
        )
    if pad:
        require_room(band, engraving)
    elif engraving:
        raise OutOfRange("An engraving needs the pad.")


def _details(
    band: Band, size_system: str, metal: str, pad: bool | None, engraving: str, shop: Shop
) -> dict[str, Any]:
    """The keys of a design that do not shape its strands, checked before any are drawn."""
    engraving = " ".join(unicodedata.normalize("NFC", engraving).split())
    pad = bool(engraving) if pad is None else pad
    _require_possible(band, pad, engraving)
    metal = shop.metal_name(metal)
    if band.wire < shop.metal(metal).min_wire:
        raise SketchsmithError(
            f"A {band.wire:g} mm wire is too thin to cast in {metal}. "
            f"Use a wire of {shop.metal(metal).min_wire:g} mm or more."
        )
    return {"size_system": size_system, "metal": metal, "pad": pad, "engraving": engraving}


def _assemble(band: Band, weave: Weave, details: dict[str, Any]) -> Ring:
    """The design. If its strands do not fill the band, they keep their shape and the height is theirs."""
    drawn = weave.strands
    low, high = weaving.extent(band, drawn)
    height = max(band.wire + (high - low) * (band.height - band.wire), RANGES["height"][0])
    if band.height - height > _LENGTH_TOLERANCE:
        drawn, band = weaving.spanning(band, drawn), replace(band, height=max(round(height, 2), band.wire))
    strands = [{"points": points.tolist(), "locked": n in weave.locked} for n, points in enumerate(drawn)]
    pattern = {"pattern": weave.pattern, "repeats": weave.repeats, "shape": weave.shape}
    return validate(Ring, vars(band) | details | pattern | {"strands": strands}, "The design")


def _notice(band: Band, asked: Weave, made: Weave, height: float) -> str:
    angles = np.arange(360.0)
    moves = [
        np.abs(band.heights(new, angles) - band.heights(old, angles)).max()
        for old, new in zip(asked.strands, made.strands, strict=False)
        if len(old)
    ]
    changes = []
    if asked.repeats not in (None, made.repeats):
        changes.append(f"To be castable, the pattern went from {asked.repeats} repeats to {made.repeats}.")
    elif max(moves, default=0) > _LENGTH_TOLERANCE:
        changes.append(f"To suit these settings, strands moved by up to {max(moves):.2f} mm.")
    if height != band.height:
        changes.append(f"The strands make a ring {height:g} mm high, not {band.height:g} mm.")
    return " ".join(changes)
