"""Drawing strands at random, and nudging them until they can be cast."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from sketchsmith.rings.geometry.curves import Band, Floats, ahead, behind
from sketchsmith.rings.geometry.flaws import MAX_BEND, Flaw, find_flaws, outline
from sketchsmith.rings.shop import Limits

Span = tuple[float, float]

_DECIMALS = 4
_ANGLE_JITTER = 0.3  # Of the spacing. Below a half, control points keep their order.
_CANDIDATES = 5
_NUDGES = 400
_SMOOTHINGS = 200


def span_of(band: Band, strand: Floats) -> Span:
    """The lowest and highest level that the strand's curve reaches."""
    levels = band.spline(strand, 256)[:, 1]
    return float(levels.min()), float(levels.max())


def _stretched(band: Band, strand: Floats, span: Span) -> Floats:
    low, high = span_of(band, strand)
    levels = span[0] + (strand[:, 1] - low) * (span[1] - span[0]) / max(high - low, 1e-9)
    return np.column_stack((strand[:, 0], levels)).round(_DECIMALS)


def new_strand(random: Generator, band: Band, points: int, others: Sequence[Floats]) -> Floats:
    """A strand to go with `others`. The first takes the full height, so that the ring is as tall as asked."""
    if not others:
        return _random_strand(random, band, points, (0, 1))
    angles = np.arange(0, 360, 3)

    def heights(strand: Floats) -> Floats:
        curve = band.spline(strand, 64)
        return np.interp(angles, curve[:, 0], curve[:, 1], period=360) * (band.height - band.wire)

    # Wires that run side by side read as a lump, so take the candidate that does so least.
    taken = np.array([heights(other) for other in others])
    spans = zip(random.uniform(0, 0.25, _CANDIDATES), random.uniform(0.75, 1, _CANDIDATES), strict=True)
    candidates = [_random_strand(random, band, points, span) for span in spans]
    return min(candidates, key=lambda strand: int((np.abs(taken - heights(strand)) < 1.2 * band.wire).sum()))


def _random_strand(random: Generator, band: Band, points: int, span: Span) -> Floats:
    places = np.arange(points) + 0.5 + random.uniform(-_ANGLE_JITTER, _ANGLE_JITTER, points)
    angles = (places + random.uniform(0, 1)) * 360 / points % 360
    return _stretched(band, np.column_stack((np.sort(angles), random.uniform(0, 1, points))), span)


def varied_strand(random: Generator, band: Band, strand: Floats, amount: float) -> Floats:
    levels = strand[:, 1]
    fresh = random.uniform(levels.min(), levels.max(), len(levels))
    blended = np.column_stack((strand[:, 0], (1 - amount) * levels + amount * fresh))
    return _stretched(band, blended, span_of(band, strand))


def _unfolded(band: Band, strand: Floats, span: Span) -> Floats:
    """Ease the tightest bend, again and again, until the wire can take it."""
    for _ in range(_SMOOTHINGS):
        wire = outline(band, strand)
        if wire.tightest_bend <= MAX_BEND:
            break
        levels = strand[:, 1]
        pull = (ahead(levels) + behind(levels)) / 2 - levels
        eased = levels + 0.3 * pull * _nearness(strand, wire.tightest_bend_angle)
        strand = _stretched(band, np.column_stack((strand[:, 0], eased)), span)
    return strand


def _nearness(strand: Floats, angle: float) -> Floats:
    """1 for a control point at `angle`, falling away over about one spacing."""
    spacings = ((strand[:, 0] - angle + 180) % 360 - 180) * len(strand) / 360
    return np.exp(-(spacings**2))


def repaired(
    random: Generator, band: Band, strands: Sequence[Floats], free: Sequence[int], limits: Limits
) -> tuple[list[Floats], list[Flaw]]:
    """Strands as near to these as will cast, moving only the `free` ones, and any flaws that remain."""
    spans = [span_of(band, strand) for strand in strands]
    strands = [
        _unfolded(band, strand, spans[index]) if index in free else strand
        for index, strand in enumerate(strands)
    ]
    outlines = [outline(band, strand) for strand in strands]
    flaws = find_flaws(band, outlines, limits)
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
        # A strand that spans the band sets the ring's height. The others need only stay inside it.
        low, high = np.clip(span_of(band, nudged), 0, 1)
        nudged = _stretched(band, nudged, (0, 1) if np.ptp(spans[index]) > 0.99 else (low, high))
        trial = [*outlines[:index], outline(band, nudged), *outlines[index + 1 :]]
        remaining = find_flaws(band, trial, limits)
        if sum(flaw.severity for flaw in remaining) < sum(flaw.severity for flaw in flaws):
            strands[index], outlines, flaws, failures = nudged, trial, remaining, 0
        else:
            failures += 1
    return strands, flaws
