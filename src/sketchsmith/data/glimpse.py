"""The little that is kept of each sampled picture, so that a data set is described from one reading."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sketchsmith.images import Raster, Samples, resize

_THUMBNAIL = 128
_WINDOW = 96
_WINDOWS = 6


class Glimpse(NamedTuple):
    size: tuple[int, int]
    thumbnail: Samples
    """The whole picture, square and in float32."""
    windows: list[Raster]
    """Parts at the picture's own scale. Those of partners show the same places."""
    low: np.ndarray
    high: np.ndarray
    """Of each channel, over the whole picture."""


def take_glimpses(rasters: Sequence[Raster], seed: int) -> list[Glimpse]:
    """Of one picture, or of the two of a pair."""
    smallest, largest = (np.array(pick(one.size for one in rasters)) for pick in (min, max))
    # Cut on the smaller picture's pixels, so that the parts of a whole multiple line up exactly.
    extent = np.clip(_WINDOW * smallest // largest, 1, smallest)
    count = min(_WINDOWS, round(smallest.prod() / extent.prod()))
    corners = np.random.default_rng(seed).integers(0, smallest - extent + 1, (count, 2))
    glimpses = []
    for raster in rasters:
        samples, scale = raster.samples, np.array(raster.size) / smallest
        starts, (width, height) = (corners * scale).astype(int), np.maximum(1, extent * scale).astype(int)
        windows = [raster._replace(samples=samples[y : y + height, x : x + width].copy()) for x, y in starts]
        step = max(1, min(raster.size) // (8 * _THUMBNAIL))
        thumbnail = resize(samples[::step, ::step].astype(np.float32), _THUMBNAIL, _THUMBNAIL)
        glimpses.append(Glimpse(raster.size, thumbnail, windows, *channel_ends(samples)))
    return glimpses


def channel_ends(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Rows first, which numpy does many times faster."""
    return samples.min(0).min(0), samples.max(0).max(0)
