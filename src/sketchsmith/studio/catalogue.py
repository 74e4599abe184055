"""What a visitor can choose from. A shop's rates and mark-up are its own business, and are left out."""

import logging
import math
from contextlib import suppress
from functools import cache

import numpy as np
from pydantic import BaseModel, Field

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError, has_extra
from sketchsmith.rings.options import PatternName
from sketchsmith.rings.shop import Contact

_SHOWPIECE_METAL = "yellow-gold"  # For a shop that does not list what it sells.
_BORE_STEP = 0.05  # Finer than any chart's steps, so that no size is missed.

_log = logging.getLogger(__name__)


class MetalChoice(BaseModel):
    label: str
    look: str
    colour: tuple[float, float, float] = Field(description="Linear RGB.")
    min_wire: float


class PatternChoice(BaseModel):
    label: str
    settings: dict[str, float] = Field(description="Those that it looks best with.")


class CollectionDesign(BaseModel):
    name: str
    description: str
    design: rings.Ring


class Catalogue(BaseModel):
    metals: dict[str, MetalChoice]
    first_metal: str = Field(description="The page starts on it.")
    patterns: dict[str, PatternChoice]
    sizes: dict[str, list[tuple[str, float]]] = Field(description="Each system's sizes, with their bores.")
    ranges: dict[str, tuple[float, float]] = Field(description="The least and the most of each setting.")
    light: float = Field(description="The default.")
    engraves: bool
    can_trace: bool
    takes_orders: bool
    contact: Contact
    collection: list[CollectionDesign]


def catalogue_of(shop: rings.Shop) -> Catalogue:
    least, most = shop.ranges["bore"]
    return Catalogue(
        metals={
            name: MetalChoice(
                label=each.label, look=each.look, colour=each.reflectance, min_wire=each.min_wire
            )
            for name, each in shop.metals.items()
        },
        first_metal=shop.default_metal if shop.sell else _SHOWPIECE_METAL,
        patterns={name: _pattern_choice(name, shop) for name in shop.patterns},
        sizes={
            system: [(size, bore) for size, bore in chart if least <= bore <= most]
            for system, chart in _size_charts().items()
        },
        ranges=shop.ranges | {"light": rings.LIGHT_RANGE, "tilt": rings.TILT_RANGE},
        light=rings.LIGHT,
        engraves=shop.choices.engraving,
        can_trace=has_extra("trace"),
        takes_orders=shop.orders.enabled,
        contact=shop.contact,
        collection=_collection_of(shop),
    )


def _collection_of(shop: rings.Shop) -> list[CollectionDesign]:
    try:
        designs = rings.collection(shop)
    except SketchsmithError as error:  # A design file went or changed after the shop file was read.
        _log.warning("The collection is left out. %s", error)
        return []
    return [
        CollectionDesign(name=each.name, description=each.description, design=each.ring) for each in designs
    ]


def _pattern_choice(name: PatternName, shop: rings.Shop) -> PatternChoice:
    pattern = rings.PATTERNS[name]
    settings = {
        setting: float(np.clip(getattr(pattern, setting), *shop.ranges[setting]))
        for setting in ("strands", "height", "wire")
    }
    return PatternChoice(label=pattern.label, settings=settings)


@cache
def _size_charts() -> dict[str, list[tuple[str, float]]]:
    least, most = rings.RANGES["bore"]
    charts: dict[str, dict[str, float]] = {}
    for bore in np.linspace(least, most, math.ceil((most - least) / _BORE_STEP) + 1).tolist():
        for system, size in rings.nearest_sizes(bore).items():
            with suppress(SketchsmithError):  # The size nearest to an end of the range may lie past it.
                charts.setdefault(system, {})[size] = rings.parse_size(f"{system} {size}")
    return {system: list(chart.items()) for system, chart in charts.items()}
