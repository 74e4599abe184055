"""What a visitor can choose from. A shop's rates and mark-up are its own business, and are left out."""

import math
from contextlib import suppress
from functools import cache

import numpy as np
from pydantic import BaseModel, Field

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError, has_extra

_BORE_STEP = 0.05  # Finer than any chart's steps, so that no size is missed.


class MetalChoice(BaseModel):
    label: str
    look: str
    min_wire: float


class Catalogue(BaseModel):
    metals: dict[str, MetalChoice]
    sizes: dict[str, list[tuple[str, float]]] = Field(description="Each system's sizes, with their bores.")
    ranges: dict[str, tuple[float, float]] = Field(description="The least and the most of each setting.")
    light: float = Field(description="The default.")
    can_trace: bool


def catalogue_of(shop: rings.Shop) -> Catalogue:
    return Catalogue(
        metals={name: MetalChoice(**metal.model_dump()) for name, metal in shop.metals.items()},
        sizes=_size_charts(),
        ranges=rings.RANGES | {"light": rings.LIGHT_RANGE, "tilt": rings.TILT_RANGE},
        light=rings.LIGHT,
        can_trace=has_extra("trace"),
    )


@cache
def _size_charts() -> dict[str, list[tuple[str, float]]]:
    least, most = rings.RANGES["bore"]
    charts: dict[str, dict[str, float]] = {}
    for bore in np.linspace(least, most, math.ceil((most - least) / _BORE_STEP) + 1).tolist():
        for system, size in rings.nearest_sizes(bore).items():
            with suppress(SketchsmithError):  # The size nearest to an end of the range may lie past it.
                charts.setdefault(system, {})[size] = rings.parse_size(f"{system} {size}")
    return {system: list(chart.items()) for system, chart in charts.items()}
