"""From a drawing of a ring to a design that can be cast."""

from dataclasses import dataclass

import numpy as np

from sketchsmith.images import PictureSource, read_image
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.curves import Floats
from sketchsmith.rings.options import PATTERNS, require_in_range
from sketchsmith.rings.rendering.camera import TILT_RANGE, require_within
from sketchsmith.rings.shop import STANDARD_SHOP, Limits, Shop


@dataclass(frozen=True)
class Fit:
    """The drawing shows `ring` from `View(turn, tilt)`, with the page rolled clockwise by `roll` degrees."""

    ring: Ring
    tilt: float
    turn: float
    roll: float
    overlap: float
    """Intersection over union of the drawing's ink and the design's sketch in the same pen."""
    notice: str
    """What had to differ from the drawing, if anything."""
    lines: list[Floats]
    """Each strand's centre line, as (column, row) in the drawing."""


def fit(
    drawing: PictureSource,
    *,
    size: str | float | None = None,
    strands: int | None = None,
    tilt: float | None = None,
    wire: float | None = None,
    metal: str | None = None,
    shop: Shop = STANDARD_SHOP,
) -> Fit:
    """The castable ring that a drawing or a photo of one shows. A poor match is refused, with advice.

    `strands`, `tilt` and `wire` are read from the drawing unless they are given.
    """
    from sketchsmith.rings.fitting.drawn_rings import fit_ink  # Only drawings pay for SciPy.
    from sketchsmith.rings.ink import require_ink

    require_in_range(strands=strands)
    if tilt is not None:
        require_within("tilt", tilt, TILT_RANGE)
    fewest, most = map(int, shop.ranges["strands"] if strands is None else (strands, strands))
    metal = shop.metal_name(metal or shop.default_metal)
    usual = float(np.clip(max(PATTERNS["random"].wire, shop.metal(metal).min_wire), *shop.ranges["wire"]))
    # A plain band checks the settings, and has the shop's default size.
    blank = Ring.random(
        0,
        size=size,
        metal=metal,
        wire=usual if wire is None else wire,
        height=max(usual if wire is None else wire, 1),
        strands=1,
        pattern="random",
        shop=shop.model_copy(update={"limits": Limits(min_strength=0)}),
    )
    return fit_ink(
        require_ink(read_image(drawing)), blank, range(fewest, most + 1), tilt, wire is not None, shop
    )
