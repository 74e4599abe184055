"""Regular patterns, written from sine waves.

A pattern's strands are a pure function of the band, the counts of strands and repeats, and a `shape`:
SHAPE_SIZE numbers from 0 to 1, which each pattern reads in its own way.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sketchsmith.rings.geometry.curves import FRONT, Band, Floats, stretched
from sketchsmith.rings.options import RANGES, PatternName

SHAPE_SIZE = 12

_POINTS_A_REPEAT = 8
_MIN_POINTS = 32
_SKEW = 0.55


@dataclass(frozen=True)
class _Loom:
    """Turns waves into strands. A wave takes a phase, which is 0 at the front and gains 2π each repeat."""

    band: Band
    repeats: int

    def strand(
        self,
        wave: Callable[[Floats], Floats],
        span: tuple[float, float] = (0, 1),
        shift: float = 0,
        taper: float = 0,
    ) -> Floats:
        """`shift` is in repeats. `taper` is the share of the height that is lost by the back."""
        count = self.repeats * max(_POINTS_A_REPEAT, 4 * math.ceil(_MIN_POINTS / 4 / self.repeats))
        steps = np.arange(count) / count
        angles = (FRONT + 360 * (steps + shift / self.repeats)).round(4) % 360
        levels = wave(2 * np.pi * self.repeats * steps)
        strand = stretched(self.band, np.column_stack((angles, levels))[angles.argsort()], span)
        width = 1 - taper * (1 - np.cos(np.radians(strand[:, 0] - FRONT))) / 2
        return np.column_stack((strand[:, 0], 0.5 + (strand[:, 1] - 0.5) * width)).round(4)

    def rail(self, level: float) -> Floats:
        return np.column_stack((np.arange(8) * 45.0, np.full(8, level)))

    def levels(self, wires: float) -> float:
        """A distance in wire diameters, as a difference of level."""
        return wires * self.band.wire / max(self.band.height - self.band.wire, 1e-9)


def _leaning(lean: float) -> Callable[[Floats], Floats]:
    """A sine that rises slowly and falls fast, or for a negative `lean` the reverse."""
    return lambda phase: np.sin(phase - lean * np.sin(phase))


def _taper(choice: float) -> float:
    """Two rings in five narrow towards the back."""
    return 0 if choice < 0.6 else 0.3 + 0.75 * (choice - 0.6)


def _twist(loom: _Loom, count: int, shape: Floats, accent: float) -> list[Floats]:
    lean = accent * _SKEW * (0.4 + 0.6 * shape[0]) * (1 if shape[1] < 0.5 else -1)
    return [loom.strand(_leaning(lean), shift=n / count, taper=_taper(shape[2])) for n in range(count)]


def _plait(loom: _Loom, count: int, shape: Floats, accent: float) -> list[Floats]:
    roundness = accent * 0.12 * (shape[0] - 0.35)

    def wave(phase: Floats) -> Floats:
        return np.sin(phase) + roundness * np.sin(3 * phase)

    return [loom.strand(wave, shift=n / count, taper=_taper(shape[2])) for n in range(count)]


def _rails(loom: _Loom, count: int, shape: Floats, accent: float) -> list[Floats]:
    inset = min(loom.levels(0.3), 0.2)
    strength = accent * (0.3 + 0.7 * shape[0])
    waves: list[Callable[[Floats], Floats]] = [
        np.sin,
        _leaning(_SKEW * strength),
        lambda phase: np.cos(phase) - 0.17 * strength * np.cos(2 * phase),  # Arches.
    ]
    wave, inner = waves[min(int(shape[1] * len(waves)), len(waves) - 1)], count - 2
    between = [loom.strand(wave, (inset, 1 - inset), shift=n / inner) for n in range(inner)]
    return [loom.rail(0), loom.rail(1), *between]


def _repeat(loom: _Loom, count: int, shape: Floats, accent: float) -> list[Floats]:
    def strand(n: int) -> Floats:
        overtone, offset = accent * 0.3 * shape[2 + n], 2 * np.pi * shape[7 + n]
        margin = 0.3 * shape[0] * (n > 0)
        span = (0, 1 - margin) if n % 2 else (margin, 1)
        shift = (n + (shape[1] - 0.5) * 0.5 * (n % 2)) / count
        return loom.strand(lambda phase: np.sin(phase) + overtone * np.sin(2 * phase + offset), span, shift)

    return [strand(n) for n in range(count)]


def _mirror(loom: _Loom, count: int, shape: Floats, accent: float) -> list[Floats]:
    """Pairs reflected in the middle plane, each the same to the left and the right of the front."""

    def pair(overtone: float, span: tuple[float, float], shift: float) -> list[Floats]:
        def wave(phase: Floats) -> Floats:
            return np.cos(phase) + accent * 0.25 * (2 * overtone - 1) * np.cos(2 * phase)

        upper = loom.strand(wave, span, shift, taper=_taper(shape[2]))
        return [upper, np.column_stack((upper[:, 0], 1 - upper[:, 1])).round(4)]

    # The outer pair either crosses, or only kisses at the middle.
    crosses = shape[3] < 0.5 or (count == 2 and shape[3] < 0.8)
    strands = pair(shape[0], (0.25 * shape[4] if crosses else 0.5 + min(loom.levels(0.15), 0.1), 1), 0)
    if count >= 4:
        reach = 0.8 + 0.2 * shape[5]
        strands += pair(shape[1], (0.5 if crosses else 1 - reach, reach), 0.5)
    return strands + [loom.rail(0.5)] * (count % 2)


# Each pattern's strands, and the range of steepest slopes at which a full wave of it looks well.
_PATTERNS = {
    "repeat": (_repeat, (0.9, 1.5)),
    "mirror": (_mirror, (0.9, 1.7)),
    "twist": (_twist, (0.5, 1.0)),
    "plait": (_plait, (0.7, 1.25)),
    "rails": (_rails, (0.9, 1.7)),
}


def pattern_strands(
    pattern: PatternName, band: Band, count: int, repeats: int, shape: Floats, accent: float = 1.0
) -> list[Floats]:
    """An `accent` below 1 eases the waves towards plain sines, which have the gentlest bends."""
    return _PATTERNS[pattern][0](_Loom(band, repeats), count, shape, accent)


def becoming_repeats(pattern: PatternName, band: Band, choice: float) -> int:
    """A count that suits the band's proportions. `choice` runs from 0, few, to 1, many."""
    gentlest, steepest = _PATTERNS[pattern][1]
    amplitude = max(band.height - band.wire, 1) / 2
    repeats = round((gentlest + choice * (steepest - gentlest)) * band.radius / amplitude)
    return int(np.clip(repeats, 2, RANGES["repeats"][1]))
