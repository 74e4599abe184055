"""What a model that has more than one answer is told, so that it picks one, the same in every tile."""

from functools import lru_cache
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Samples, resize
from sketchsmith.inference import canvas

NOISE_CHANNELS = 4
NOISE_CELL = 4
"""Pixels to each side of a cell of noise."""
OVERVIEW_CELLS = 4
PHASES = 128
LOOK_WIDTH = 21
SEEDS = 2**32

NOISE_PERIOD = 128
_LOOK_SIDE = 128

Floats = NDArray[np.float32]


def require_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < SEEDS:
        raise SketchsmithError(f"The seed must be a whole number from 0 to {SEEDS - 1}, not {seed}.")
    return int(seed)


@lru_cache(maxsize=8)
def draws(seed: int) -> tuple[Floats, Floats]:
    """The tile of noise, (channels, cells, cells), and the phases that pick a style code."""
    random = np.random.RandomState(seed)  # Unlike a Generator's, its numbers are the same in every NumPy.
    tile = random.standard_normal((NOISE_CHANNELS, NOISE_PERIOD, NOISE_PERIOD))
    return tile.astype(np.float32), random.uniform(0, 2 * np.pi, PHASES).astype(np.float32)


def noise(seed: int, box: tuple[int, int, int, int]) -> Floats:
    """For (left, top, right, bottom) on a canvas over which the tile repeats."""
    left, top, right, bottom = (edge // NOISE_CELL for edge in box)
    rows = draws(seed)[0].take(np.arange(top, bottom), 1, mode="wrap")
    return rows.take(np.arange(left, right), 2, mode="wrap")


def overview(levels: Samples, channels: int) -> Floats:
    """Each channel's means over a coarse grid, in [-1, 1]. From them a model picks a style for its input."""
    padded = canvas.pad(levels, OVERVIEW_CELLS)
    rows = padded.reshape(OVERVIEW_CELLS, -1, *padded.shape[1:]).mean(1)
    cells = rows.reshape(OVERVIEW_CELLS, OVERVIEW_CELLS, -1, padded.shape[2]).mean(2)
    scaled = cells if levels.dtype.kind == "f" else cells * 2 / np.iinfo(levels.dtype).max - 1
    return canvas.to_nchw(scaled[None], channels).ravel()


def look(levels: Samples) -> Floats:
    """A picture's colours and grain, whatever their layout. A style code is made from these numbers.

    They are quantiles of lightness and of two opponent colours, and the contrast each way at three scales.
    """
    red, green, blue = canvas.to_nchw(canvas.preview(resize(levels, _LOOK_SIDE, _LOOK_SIDE))[None])[0]
    grey = (red + green + blue) / 3
    opponents = _halved(_halved(np.stack([grey, 1.5 * (red - blue), 4 * (green - grey)]))).reshape(3, -1)
    quantiles = np.sort(opponents)[:, opponents.shape[1] * np.arange(1, 10, 2) // 10]
    contrasts = [
        np.sqrt(np.abs(np.diff(scale, axis=axis))).mean()
        for scale in (grey, _halved(grey), _halved(_halved(grey)))
        for axis in (0, 1)
    ]
    return np.concatenate([quantiles.ravel(), 0.8 * np.log(np.array(contrasts) + 0.1)], dtype=np.float32)


def _halved(planes: Floats) -> Floats:
    rows = planes[..., ::2, :] + planes[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]) / 4
