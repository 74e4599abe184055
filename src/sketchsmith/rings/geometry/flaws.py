"""What would spoil a casting, found on the unrolled band in a fraction of a millisecond.

Every strand passes each angle once, so at any angle the wires stack from bottom to top, and the
openings are the spaces in that stack.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sketchsmith.rings.geometry.curves import Band, Floats, ahead, behind, curvature, samples_for
from sketchsmith.rings.shop import Limits

# The inside of a bend becomes a crease where curvature times wire radius reaches 1.
MAX_BEND = 0.75

_SAMPLES = 384
_COLUMNS = 512
# Wires that miss or touch by less than this, in millimetres, may do either once they are faceted.
_HAIR = 0.02


@dataclass(frozen=True)
class Flaw:
    kind: Literal["fold", "loose", "window", "slit"]
    angle: float
    strands: tuple[int, ...]
    severity: float


@dataclass(frozen=True)
class Outline:
    """One wire on the unrolled band: its lower edge, centre and upper edge at evenly spaced angles."""

    bottom: Floats
    centre: Floats
    top: Floats
    flatness: Floats  # The cosine of the slope, which turns a vertical distance into a true one.
    tightest_bend: float
    tightest_bend_angle: float


def outline(band: Band, strand: Floats) -> Outline:
    line = band.unrolled(strand, samples_for(strand, _SAMPLES))
    bends = curvature(band.wrap(line)) * band.wire / 2
    along, up = (ahead(line) - behind(line)).T
    slope = np.arctan2(up, along % band.circumference)
    across, rise = -np.sin(slope) * band.wire / 2, np.cos(slope) * band.wire / 2
    columns = np.arange(_COLUMNS) * band.circumference / _COLUMNS

    def at_columns(positions: Floats, values: Floats) -> Floats:
        return np.interp(columns, positions, values, period=band.circumference)

    return Outline(
        bottom=at_columns(line[:, 0] - across, line[:, 1] - rise),
        centre=at_columns(line[:, 0], line[:, 1]),
        top=at_columns(line[:, 0] + across, line[:, 1] + rise),
        flatness=at_columns(line[:, 0], np.cos(slope)),
        tightest_bend=float(bends.max()),
        tightest_bend_angle=float(line[bends.argmax(), 0] / band.circumference * 360 % 360),
    )


def find_flaws(band: Band, outlines: Sequence[Outline], limits: Limits, tidy: bool = False) -> list[Flaw]:
    """Folds and loose strands. With `tidy`, also openings so narrow that the solid would fill them."""
    folds = [
        Flaw("fold", wire.tightest_bend_angle, (index,), 1 + wire.tightest_bend - MAX_BEND)
        for index, wire in enumerate(outlines)
        if wire.tightest_bend > MAX_BEND
    ]
    narrow = _narrow_openings(band, outlines, limits) if tidy else ()
    return [*folds, *_loose_strands(band, outlines, limits), *narrow]


def clutter(band: Band, strands: Sequence[Floats]) -> float:
    """How muddled the strands look: side by side, three at a time, or all towards one edge."""
    heights = np.sort([band.heights(strand, np.arange(0.0, 360, 3)) for strand in strands], axis=0)
    side_by_side = np.diff(heights, axis=0) < 1.4 * band.wire
    bunched = heights[2:] - heights[:-2] < 2.2 * band.wire
    off_centre = np.abs(heights[0] + heights[-1] - band.height) / band.height
    return float(side_by_side.sum() + 2 * bunched.sum() + 2 * off_centre.sum()) / heights.shape[1]


def _loose_strands(band: Band, outlines: Sequence[Outline], limits: Limits) -> Iterator[Flaw]:
    """Grow the ring from its first strand by the closest joint each time, and report the weak ones."""
    centres = np.array([wire.centre for wire in outlines])
    flatness = np.array([wire.flatness for wire in outlines])
    distances = np.abs(centres[:, None] - centres) * np.maximum(flatness[:, None], flatness)
    closest = distances.min(axis=2).tolist()
    sound = band.wire * (1 - limits.joint_overlap) - 2 * _HAIR
    joined, rest = [0], list(range(1, len(outlines)))
    while rest:
        distance, held, new = min((closest[held][new], held, new) for held in joined for new in rest)
        column = int(distances[held, new].argmin())
        if distance <= sound < abs(centres[held, column] - centres[new, column]):
            # That distance takes steep wires to run straight on, but one may turn away before they meet.
            distance = max(distance, _least_distance(band, centres[[held, new]], column) - _HAIR)
        if distance > sound:
            yield Flaw("loose", column * 360 / _COLUMNS, (held, new), 1 + distance - sound)
        joined.append(new)
        rest.remove(new)


def _least_distance(band: Band, centres: Floats, column: int) -> float:
    """Between two centre lines, within a wire's width of `column`."""
    step = band.circumference / _COLUMNS
    offsets = np.arange(-int(band.wire / step) - 1, int(band.wire / step) + 2)
    first, second = step * offsets + 1j * centres.take(column + offsets, axis=1, mode="wrap")
    pieces, ways = np.diff(second), first[:, None] - second[:-1]
    return float(np.abs(ways - (ways / pieces).real.clip(0, 1) * pieces).min())


def _narrow_openings(band: Band, outlines: Sequence[Outline], limits: Limits) -> Iterator[Flaw]:
    """Tiny windows and long slits. Wires that cross always leave a short wedge, which casts well enough."""
    bottoms = np.array([wire.bottom for wire in outlines])
    order, columns = bottoms.argsort(axis=0), np.arange(_COLUMNS)
    tops = np.maximum.accumulate(np.array([wire.top for wire in outlines])[order, columns])
    flatness = np.array([wire.flatness for wire in outlines])[order, columns]
    flatness = (flatness[1:] + flatness[:-1]) / 2
    gaps = (bottoms[order, columns][1:] - tops[:-1]) * flatness

    for rank, gap in enumerate(gaps):
        for run in _runs((gap > -_HAIR) & (gap < limits.min_gap)):
            middle = run[len(run) // 2]
            place = float(middle * 360 / _COLUMNS), tuple(order[rank : rank + 2, middle].tolist())
            length = float((1 / flatness[rank, run]).sum()) * band.circumference / _COLUMNS
            if gap[run[0] - 1] <= -_HAIR and gap[(run[-1] + 1) % _COLUMNS] <= -_HAIR:
                yield Flaw("window", *place, 1)
            elif length > limits.max_slit_length:
                yield Flaw("slit", *place, 1 + (length - limits.max_slit_length) / 10)


def _runs(mask: np.ndarray) -> list[np.ndarray]:
    """The indices of each unbroken stretch of True round a closed loop."""
    if mask.all():
        return [np.arange(len(mask))]
    starts, stops = np.flatnonzero(mask & ~behind(mask)), np.flatnonzero(~mask & behind(mask))
    if mask[-1]:
        stops = np.append(stops[1:], stops[0] + len(mask))
    return [np.arange(start, stop) % len(mask) for start, stop in zip(starts, stops, strict=True)]
