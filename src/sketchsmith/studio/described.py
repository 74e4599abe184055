"""A design with what the page needs to show it."""

from contextlib import suppress

import numpy as np
from pydantic import BaseModel, Field

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Ring
from sketchsmith.studio.sliders import Slider, sliders_of

_ANGLES = np.arange(0.0, 360, 2)


class Described(BaseModel):
    design: Ring = Field(description="The design file.")
    share: str = Field(description="The whole design, for a link to `/#ring=SHARE`.")
    size: str = Field(description="Its size, as the `size` of a query.")
    sizes: dict[str, str] = Field(description="The nearest size in each system.")
    heights: list[list[float]] = Field(description="Each strand's centre, every 2 degrees round the ring.")
    sliders: dict[str, Slider] = Field(description="Each setting, with the range that this design leaves it.")
    engraving_room: int = Field(description="In letters.")
    notice: str = Field("", description="What had to change beyond what was asked, if anything.")


def describe(ring: Ring, shop: rings.Shop, notice: str = "") -> Described:
    if ring.metal not in shop.metals:  # The shape is still good here.
        label = shop.metal(shop.default_metal).label
        notice = f"This shop does not offer '{ring.metal}', so the ring is shown in {label}."
        ring = ring.model_copy(update={"metal": shop.default_metal})
    return Described(
        design=ring,
        share=rings.to_share_code(ring),
        size=size_of(ring),
        sizes=rings.nearest_sizes(ring.bore),
        heights=[ring.band.heights(points, _ANGLES).round(2).tolist() for points in ring.control_points()],
        sliders=sliders_of(ring, shop),
        engraving_room=rings.engraving_room(ring.bore),
        notice=notice,
    )


def describe_offered(ring: Ring, shop: rings.Shop, notice: str = "") -> Described:
    """For a design that the studio has just made, which must keep to the shop's choices."""
    rings.require_offered(ring, shop)
    return describe(ring, shop, notice)


def size_of(ring: Ring) -> str:
    """In the system that it was chosen in, such as "UK O"."""
    with suppress(KeyError, SketchsmithError):
        named = f"{ring.size_system} {rings.nearest_sizes(ring.bore)[ring.size_system]}"
        if rings.parse_size(named) == ring.bore:
            return named
    return f"{ring.bore} mm"
