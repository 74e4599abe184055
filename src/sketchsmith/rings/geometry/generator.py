"""Drawing strands at random, and nudging them until they can be cast."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from sketchsmith.rings.geometry.curves import Band, Floats, Span, ahead, behind, span_of, stretched
from sketchsmith.rings.geometry.flaws import MAX_BEND, clutter, find_flaws, outline
from sketchsmith.rings.options import RANGES
from sketchsmith.rings.shop import Limits

_ANGLE_JITTER = 0.3  # Of the spacing. Below a half, control points keep their order.
_CANDIDATES = 12
_UNEVENNESS = 0.4
_NUDGES = 400
_SMOOTHINGS = 600


def new_strand(random: Generator, band: Band, points: int, others: Sequence[Floats]) -> Floats:
    """A strand to go with `others`. The first takes the full height, so that the ring is as tall as asked."""
    if not others:
        return _random_strand(random, band, points, (0, 1))
    spans = zip(random.uniform(0, 0.2, _CANDIDATES), random.uniform(0.8, 1, _CANDIDATES), strict=True)
    candidates = [_random_strand(random, band, points, span) for span in spans]
    return min(candidates, key=lambda strand: clutter(band, [*others, strand]))


def _random_strand(random: Generator, band: Band, points: int, span: Span) -> Floats:
    places = np.arange(points) + 0.5 + random.uniform(-_ANGLE_JITTER, _ANGLE_JITTER, points)
    angles = (places + random.uniform(0, 1)) * 360 / points % 360
    angles.sort()
    return stretched(band, np.column_stack((angles, _random_levels(random, angles))), span)


def _random_levels(random: Generator, angles: Floats) -> Floats:
    """They wander round a wave, since levels that are wholly random make a lopsided ring."""
    points = min(len(angles), int(RANGES["points"][1]))
    waves = random.integers(max(2, round(points / 4)), max(2, round(points / 2.7)), endpoint=True)
    wave = np.cos(waves * np.radians(angles) + random.uniform(0, 2 * np.pi))
    # A fitted strand has more points than any random one, and noise on each would be jagged.
    knots = np.linspace(0, len(angles) - 1, points)
    return wave + _UNEVENNESS * np.interp(np.arange(len(angles)), knots, random.uniform(-1, 1, points))


def varied_strand(random: Generator, band: Band, strand: Floats, amount: float) -> Floats:
    levels = strand[:, 1]
    fresh = _random_levels(random, strand[:, 0])
    fresh = levels.mean() + (fresh - fresh.mean()) * levels.std() / fresh.std()
    blended = np.column_stack((strand[:, 0], (1 - amount) * levels + amount * fresh))
    return stretched(band, blended, span_of(band, strand))


def _unfolded(band: Band, strand: Floats, span: Span, tidy: bool) -> Floats:
    """Ease the tightest bend, again and again, until the wire can take it."""
    # A new strand is left with room to be resized. An old one moves in small steps, to stay close.
    bend, step = (0.88 * MAX_BEND, 0.3) if tidy else (MAX_BEND, 0.08)
    for _ in range(_SMOOTHINGS):
        wire = outline(band, strand)
        if wire.tightest_bend <= bend:
            break
        levels = strand[:, 1]
        pull = (ahead(levels) + behind(levels)) / 2 - levels
        eased = levels + step * pull * _nearness(strand, wire.tightest_bend_angle)
        strand = stretched(band, np.column_stack((strand[:, 0], eased)), span)
    return strand


def _nearness(strand: Floats, angle: float) -> Floats:
    """1 for a control point at `angle`, falling away over about one spacing."""
    spacings = ((strand[:, 0] - angle + 180) % 360 - 180) * len(strand) / 360
    return np.exp(-(spacings**2))


def repaired(
    random: Generator, band: Band, strands: Sequence[Floats], free: Sequence[int], limits: Limits, tidy: bool
) -> list[Floats]:
    """Strands near to these with fewer flaws, moving only the `free` ones. `tidy` is as in `find_flaws`."""
    spans = [span_of(band, strand) for strand in strands]
    strands = [
        _unfolded(band, strand, spans[index], tidy) if index in free else strand
        for index, strand in enumerate(strands)
    ]
    outlines = [outline(band, strand) for strand in strands]
    flaws = find_flaws(band, outlines, limits, tidy)
    failures = 0
    for _ in range(_NUDGES):
        if not flaws:
            break
        flaw = flaws[random.integers(len(flaws))]
        movable = [index for index in flaw.strands if index in free] or (free if flaw.kind != "fold" else [])
        if not movable:
            break
        index = int(random.choice(movable))
        # Start at a quarter of a millimetre, so that the design stays recognisable.
        reach = min(0.25 * (1 + failures / 3) / max(band.height - band.wire, 1), 0.6)
        nudged = strands[index].copy()
        nudged[:, 1] += random.normal(0, reach, len(nudged)) * _nearness(nudged, flaw.angle)
        # A strand that touches an edge sets the ring's height. The others need only stay inside the band.
        low, high = np.clip(span_of(band, nudged), 0, 1)
        was_low, was_high = spans[index]
        nudged = stretched(band, nudged, (0 if was_low < 0.002 else low, 1 if was_high > 0.998 else high))
        trial = [*outlines[:index], outline(band, nudged), *outlines[index + 1 :]]
        remaining = find_flaws(band, trial, limits, tidy)
        if sum(flaw.severity for flaw in remaining) < sum(flaw.severity for flaw in flaws):
            strands[index], outlines, flaws, failures = nudged, trial, remaining, 0
        else:
            failures += 1
    return strands
