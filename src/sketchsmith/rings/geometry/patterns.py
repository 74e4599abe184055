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


def _arching(depth: float) -> Callable[[Floats], Floats]:
    """A cosine with round crests and pointed troughs, or for a negative `depth` the reverse."""
    return lambda phase: np.cos(phase) - depth * np.cos(2 * phase)


def _reflected(strand: Floats) -> Floats:
    return np.column_stack((strand[:, 0], 1 - strand[:, 1])).round(4)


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
    inset, inner = min(loom.levels(0.3), 0.2), count - 2
    depth = accent * (0.3 + 0.7 * shape[0])
    style = min(int(4 * shape[1]), 3)
    if style == 3 and inner == 2:  # Ogees: two shallow waves that kiss at the middle.
        upper = loom.strand(np.cos, (0.5 + inset / 2, 1 - inset))
        between = [upper, _reflected(upper)]
    else:
        waves = (np.sin, _leaning(_SKEW * depth), _arching(0.17 * depth), np.cos)
        # A second wave either fills the first one's gaps, or follows close behind it.
        spacing = 1 / inner if shape[3] < 0.6 or inner > 2 or style == 1 or loom.repeats > 4 else 0.3
        between = [loom.strand(waves[style], (inset, 1 - inset), shift=n * spacing) for n in range(inner)]
    return [loom.rail(0), loom.rail(1), *between]


def _repeat(loom: _Loom, count: int, shape: Floats, accent: float) -> list[Floats]:
    """One motif, over and over: a wave of the full height, with other waves in or along it."""
    wave = _arching(accent * 0.2 * (2 * shape[0] - 1))
    if shape[11] < 0.2:  # The first wave's echoes, evenly behind it.
        return [loom.strand(wave, shift=n / count) for n in range(count)]
    strands = [loom.strand(wave)]
    for n in range(1, count):
        kind, size = shape[n], shape[5 + n]
        if kind < 0.35 and accent > 0.5:  # A ripple along one edge, at twice the rate.
            strand = loom.strand(lambda phase: np.cos(2 * phase), (0, 0.3), 0.25 * (size < 0.5))
        else:  # A lower wave that runs against the first.
            strand = loom.strand(np.cos, (0, 0.4 + 0.3 * size), 0.5 * (n % 2))
        strands.append(strand if n % 2 else _reflected(strand))
    return strands


def _mirror(loom: _Loom, count: int, shape: Floats, accent: float) -> list[Floats]:
    """Pairs reflected in the middle plane, each the same to the left and the right of the front."""

    def pair(overtone: float, span: tuple[float, float], shift: float) -> list[Floats]:
        taper = _taper(shape[2]) * (count < 4)  # More strands than that would crowd at the back.
        upper = loom.strand(_arching(accent * 0.22 * (1 - 2 * overtone)), span, shift, taper)
        return [upper, _reflected(upper)]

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
    "mirror": (_mirror, (1.0, 1.6)),
    "twist": (_twist, (0.55, 1.2)),
    "plait": (_plait, (0.8, 1.4)),
    "rails": (_rails, (0.9, 1.8)),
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
