"""The settings of a design: their ranges and defaults. Lengths are in millimetres."""

from dataclasses import dataclass
from typing import Literal

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.sizes import MAX_BORE, MIN_BORE
from sketchsmith.utils.validation import suggest

PatternName = Literal["random", "repeat", "mirror", "twist", "plait", "rails"]

# The least and the most of each setting.
RANGES: dict[str, tuple[float, float]] = {
    "bore": (MIN_BORE, MAX_BORE),
    "height": (1.0, 25.0),
    "wire": (0.5, 4.0),
    "strands": (1, 5),
    "points": (5, 21),
    "degree": (2, 5),
    "repeats": (1, 12),
}

DEFAULT_SIZE = "US 7"
DEFAULT_POINTS = 7
DEFAULT_DEGREE = 3
DEFAULT_AMOUNT = 0.3


@dataclass(frozen=True)
class Pattern:
    """A family of designs, with the strands, height and wire that it has unless others are asked for."""

    label: str
    min_strands: int
    strands: int
    height: float
    wire: float


PATTERNS: dict[PatternName, Pattern] = {
    "random": Pattern("Random", min_strands=1, strands=3, height=10.0, wire=1.5),
    "repeat": Pattern("Repeat", min_strands=1, strands=3, height=8.0, wire=1.3),
    "mirror": Pattern("Mirror", min_strands=2, strands=4, height=9.0, wire=1.3),
    "twist": Pattern("Twist", min_strands=2, strands=2, height=5.0, wire=1.5),
    "plait": Pattern("Plait", min_strands=3, strands=3, height=7.0, wire=1.3),
    "rails": Pattern("Rails", min_strands=3, strands=4, height=8.0, wire=1.3),
}


class OutOfRange(SketchsmithError, ValueError):
    """Also a ValueError, so that in a file it is reported with the file's name and the key."""


def require_in_range(ranges: dict[str, tuple[float, float]] = RANGES, /, **settings: float | None) -> None:
    for name, value in settings.items():
        least, most = ranges[name]
        if value is not None and not least <= value <= most:
            unit = " mm" if isinstance(RANGES[name][0], float) else ""
            raise OutOfRange(f"{name} must be from {least:g} to {most:g}{unit}, not {value}{unit}.")


def pattern_named(name: str) -> PatternName:
    for known in PATTERNS:
        if known == name.strip().lower():
            return known
    raise SketchsmithError(f"Unknown pattern {name!r:.40}. {suggest(name, PATTERNS)}")


def require_suited(pattern: PatternName, strands: int, points: int | None, repeats: int | None) -> None:
    """Refuse settings that `pattern` cannot obey."""
    require_in_range(strands=strands, points=points, repeats=repeats)
    if strands < PATTERNS[pattern].min_strands:
        raise OutOfRange(f"The {pattern} pattern needs {PATTERNS[pattern].min_strands} strands or more.")
    if pattern == "random" and repeats is not None:
        raise OutOfRange("A random ring has no repeats. Choose a pattern, such as repeat.")
    if pattern != "random" and points is not None:
        raise OutOfRange(f"Only a random ring takes points. The {pattern} pattern takes repeats.")
