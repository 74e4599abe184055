"""From a drawing's ink to a design, and how well that design covers the ink."""

import numpy as np
from PIL import Image

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.design import Ring
from sketchsmith.rings.fitting import Fit
from sketchsmith.rings.fitting.lifting import lift
from sketchsmith.rings.fitting.loops import ANGLES, Loops
from sketchsmith.rings.fitting.outline import Outline, likely_roll, outline_of
from sketchsmith.rings.fitting.routing import rough_misfit, trace_strands
from sketchsmith.rings.fitting.strands import with_heights
from sketchsmith.rings.geometry.curves import Floats
from sketchsmith.rings.geometry.weaving import TooWeak
from sketchsmith.rings.ink import Ink
from sketchsmith.rings.rendering.camera import Camera, View
from sketchsmith.rings.rendering.sketches import Pen, sketch
from sketchsmith.rings.shop import Shop

MIN_OVERLAP = 0.7

_POOR_OVERLAP, _GOOD_OVERLAP = 0.78, 0.9
_WORTH_A_ROLL = 0.04  # Of overlap.
_TALLEST_LIKELY = 1.1  # In bores. A ring that is drawn askew fits as a very tall one.
_BROADEST_STROKE = 0.2  # The wire's radius over the ring's.
_THINNEST_DRAWN = 0.9  # Millimetres. A finer line only shows where the wire runs.
_WIRE_STEP = 0.1
_THICKEST_FOR_STRENGTH = 2.5
_PIXELS = 400
_ADVICE = (
    "Draw one ring as it looks lying on a table, with each wire as one closed line "
    "that reaches the far left and the far right."
)


def fit_ink(ink: Ink, blank: Ring, counts: range, tilt: float | None, keep_wire: bool, shop: Shop) -> Fit:
    """`blank` has the size and the metal, and the wire for a drawing that shows none."""

    def attempt(outline: Outline) -> Fit | SketchsmithError:
        try:
            return _fit_outline(outline, blank, counts, tilt, keep_wire, shop)
        except SketchsmithError as error:
            return error

    def merit(outcome: Fit | SketchsmithError) -> float:
        if not isinstance(outcome, Fit):
            return 0
        return outcome.overlap - 0.3 * max(outcome.ring.height / blank.bore - _TALLEST_LIKELY, 0)

    upright = outline_of(ink)
    best = attempt(upright)
    if merit(best) < _GOOD_OVERLAP:
        rolls = {likely_roll(upright), 90.0} - {0.0}  # A phone is often held sideways.
        outlines = [outline_of(ink, roll) for roll in sorted(rolls)]
        likeliest = min(outlines + [upright] * (merit(best) > _POOR_OVERLAP), key=rough_misfit)
        if likeliest is not upright and merit(rolled := attempt(likeliest)) > merit(best) + _WORTH_A_ROLL:
            best = rolled
    if isinstance(best, SketchsmithError):
        raise best
    return best


def _fit_outline(
    outline: Outline, blank: Ring, counts: range, tilt: float | None, keep_wire: bool, shop: Shop
) -> Fit:
    if not outline.has_holes or outline.radius > _BROADEST_STROKE * Loops.none_on(outline).radius:
        raise SketchsmithError(f"The drawing has no open loop that a wire could follow. {_ADVICE}")
    loops = trace_strands(outline, counts)
    heights, tilt = lift(loops, tilt)
    share = loops.wire_radius / loops.radius
    drawn_wire = blank.bore * share / (1 - share)
    least, most = shop.ranges["wire"]
    least = max(least, shop.metal(blank.metal).min_wire)
    shows_wire = not keep_wire and not outline.is_thickened and drawn_wire > _THINNEST_DRAWN
    wire = round(float(np.clip(drawn_wire, least, most)), 2) if shows_wire else max(blank.wire, least)
    thickest = wire if keep_wire else min(most, _THICKEST_FOR_STRENGTH)
    ring, notices = _castable(blank, heights, wire, thickest, shop)
    if shows_wire and ring.wire == wire > drawn_wire + 0.05:
        notices.insert(0, f"The wire is {wire:g} mm, the thinnest that can be made in this metal.")

    overlap, lines = _laid_over(ring, View(tilt=tilt), loops, outline)
    if overlap < MIN_OVERLAP:
        hint = " Or try another number of strands." if len(counts) == 1 else ""
        raise SketchsmithError(
            f"The nearest ring that can be made matches only {overlap:.0%} of the drawing. {_ADVICE}{hint}"
        )
    return Fit(ring, tilt, 0.0, outline.roll, round(overlap, 3), " ".join(notices), lines)


def _castable(
    blank: Ring, heights: Floats, wire: float, thickest: float, shop: Shop
) -> tuple[Ring, list[str]]:
    """With the thinnest wire, from `wire` up, that is strong enough. The list says what had to change."""
    notices: list[str] = []
    while True:
        rise = heights * (blank.bore + wire) / 2
        drawn = with_heights(blank.model_copy(update={"wire": wire}), list(rise), shop)
        try:
            edit = drawn.edited(shop=shop)
            return edit.ring, [*notices, *filter(None, [edit.notice])]
        except TooWeak:
            wire = round(wire + _WIRE_STEP, 2)
            if wire > thickest:
                raise
            notices = [f"The wire is {wire:g} mm, since a thinner one would bend in wear."]


def _laid_over(ring: Ring, view: View, loops: Loops, outline: Outline) -> tuple[float, list[Floats]]:
    """The overlap of its sketch, in the drawing's pen, with the ink. And its centre lines on the drawing."""
    camera, band = Camera(ring, view, _PIXELS), ring.band
    along = ANGLES * band.radius
    unrolled = [
        np.column_stack((along, band.heights(each, np.degrees(ANGLES)))) for each in ring.control_points()
    ]
    lines = np.array([camera.project(band.wrap(line))[:, :2] for line in unrolled])
    scale = band.radius * camera.pixels_per_mm / loops.radius
    # Pillow has a pixel's centre at a half, and the outline at a whole number.
    left, top = lines.mean(axis=(0, 1)) - scale * (loops.points().mean(axis=(0, 1)) + 0.5)
    pen = Pen(width=2 * loops.wire_radius * scale / (ring.wire * camera.pixels_per_mm))

    def overlap(page: np.ndarray) -> float:
        mapping = (scale, 0, left, 0, scale, top)
        placed = Image.fromarray(255 - page[..., 0]).transform(
            outline.mask.shape[::-1], Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR
        )
        inked = np.asarray(placed) > 127
        return float((inked & outline.mask).sum() / (inked | outline.mask).sum())

    best = max(overlap(sketch(ring, style, view=view, pixels=_PIXELS, pen=pen)) for style in ("flat", "knot"))
    return best, [outline.on_drawing((line - (left, top)) / scale) for line in lines]
