"""From heights round the band, as drawn or fitted, to a design that can be cast."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.design import Edit, Ring, Strand
from sketchsmith.rings.geometry.curves import Band, Floats, Span, curvature, span_of, stretched
from sketchsmith.rings.geometry.flaws import MAX_BEND
from sketchsmith.rings.geometry.pad import PAD_HEIGHT
from sketchsmith.rings.geometry.weaving import TooWeak, spanning
from sketchsmith.rings.options import require_in_range
from sketchsmith.rings.shop import STANDARD_SHOP, Shop

_POINT_COUNTS = (7, 9, 11, 13, 15, 18, 21, 26, 32, 40)
# Millimetres across the wire. A hand shakes by more than a fit errs.
_TOLERANCE, _HAND_TOLERANCE = 0.04, 0.1
_FEWEST_HEIGHTS = 8
_SAMPLES = 360
_EASINGS = 40


def _control_points(band: Band, heights: Floats, tolerance: float, shop: Shop) -> Floats:
    """The fewest that follow these z, at even angles from 0. Bends that would fold the wire are eased."""
    angles, span = np.arange(len(heights)) * 360 / len(heights), max(band.height - band.wire, 1e-6)
    slopes = np.gradient(heights) * len(heights) / band.circumference
    for count in np.unique(np.clip(_POINT_COUNTS, *shop.choices.points or (0, 99))).tolist():
        knots = np.arange(count) * 360 / count
        places = band.spline(np.column_stack((knots, knots)), _SAMPLES)[:, 0]
        weights = np.column_stack(
            [band.spline(np.column_stack((knots, one)), _SAMPLES)[:, 1] for one in np.eye(count)]
        )
        wanted = (np.interp(places, angles, heights, period=360) - band.wire / 2) / span
        flatness = 1 / np.hypot(1, np.interp(places, angles, slopes, period=360))
        levels = np.linalg.lstsq(weights, wanted)[0]
        if np.percentile(np.abs(weights @ levels - wanted) * flatness, 97) * span < tolerance:
            break

    bends = np.roll(weights, 2, axis=0) - 2 * weights + np.roll(weights, -2, axis=0)
    stiffness = np.zeros(_SAMPLES)
    for _ in range(_EASINGS):
        strand = np.column_stack((knots, levels))
        is_tight = curvature(band.wrap(band.unrolled(strand, _SAMPLES))) * band.wire / 2 > 0.93 * MAX_BEND
        if not is_tight.any():
            break
        stiffness = np.where(is_tight, 1.5 * stiffness + 5, stiffness)
        levels = np.linalg.solve(weights.T @ weights + (bends.T * stiffness) @ bends, weights.T @ wanted)
    low, high = np.clip(span_of(band, strand), 0, 1)
    return stretched(band, strand, (low, high))


def with_heights(ring: Ring, rises: Sequence[Floats], shop: Shop) -> Ring:
    """The ring with these centre lines, unchecked. It is as high as they need, or as the shop allows."""
    band, rises = _band_for(ring, rises, shop.ranges["height"])
    return _with_strands(ring, band, [_control_points(band, rise, _TOLERANCE, shop) for rise in rises])


def redraw_strand(ring: Ring, index: int, rise: Sequence[float], shop: Shop = STANDARD_SHOP) -> Edit:
    """The design with one strand as drawn on the unrolled band. An `index` past the last adds a strand.

    `rise` is its centre's z in millimetres, at even angles from 0. Only that strand is repaired,
    and the ring's height follows the strands.
    """
    if not 0 <= index <= len(ring.strands):
        raise SketchsmithError(f"Cannot draw a strand that is not there: this ring has {len(ring.strands)}.")
    if index in ring.locks:
        raise SketchsmithError(f"Strand {index + 1} is locked. Unlock it to change its shape.")
    require_in_range(shop.ranges, strands=max(index + 1, len(ring.strands)))
    if len(rise) < _FEWEST_HEIGHTS or not np.all(np.abs(rise) < 100):
        raise SketchsmithError(f"A strand needs {_FEWEST_HEIGHTS} heights or more, each under 100 mm.")

    others = [points for number, points in enumerate(ring.control_points()) if number != index]
    rises = [ring.band.heights(points, np.arange(0, 360, 0.5)) for points in others]
    reach = np.concatenate(rises) if others else np.array([ring.height / 2])
    room = max(shop.ranges["height"][1] - ring.wire - np.ptp(reach), 0)
    below, above = max(reach.min() - min(rise), 0), max(max(rise) - reach.max(), 0)
    share = min(room / max(below + above, 1e-9), 1)
    drawn = np.clip(rise, reach.min() - share * below, reach.max() + share * above)
    band, placed = _band_for(ring, [*rises, drawn], shop.ranges["height"])
    # The others keep their control points, moved with the band's lower edge.
    shift = placed[-1][0] - drawn[0]
    span, old_span = max(band.height - band.wire, 1e-6), ring.height - ring.wire
    strands = [((points * (1, old_span) + (0, shift)) / (1, span)).round(4) for points in others]
    strands.insert(index, _control_points(band, placed[-1], _HAND_TOLERANCE, shop))
    held = _with_strands(ring, band, strands).with_locks(set(range(len(strands))) - {index})
    try:
        edit = held.edited(shop=shop)
    except SketchsmithError as error:
        advice = "Let it cross the other strands more often, in gentler waves."
        fault = "would bend in wear" if isinstance(error, TooWeak) else "cannot be cast"
        raise SketchsmithError(f"With that strand, the ring {fault}. {advice}") from error
    return Edit(edit.ring.with_locks(ring.locks), edit.notice)


def _band_for(ring: Ring, rises: Sequence[Floats], heights: Span) -> tuple[Band, list[Floats]]:
    """The band that just holds these centre lines, and their z on it."""
    low, high = min(rise.min() for rise in rises), max(rise.max() for rise in rises)
    least = max(heights[0], ring.wire + (PAD_HEIGHT + 0.01) * ring.pad)
    height = round(float(np.clip(high - low + ring.wire, least, heights[1])), 2)
    scale = (height - ring.wire) / max(high - low, 1e-9)
    return replace(ring.band, height=height), [(rise - low) * scale + ring.wire / 2 for rise in rises]


def _with_strands(ring: Ring, band: Band, strands: Sequence[Floats]) -> Ring:
    drawn = tuple(Strand(points=points.tolist()) for points in spanning(band, strands))
    freehand = {"pattern": "random", "repeats": None, "shape": ()}
    return ring.model_copy(update={"height": band.height, "strands": drawn, **freehand})
