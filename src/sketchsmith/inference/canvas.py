"""How a picture is scaled and padded for a generator, the same in training and in translating."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sketchsmith.images import Picture, Samples, as_picture

Fit = Literal["area", "square", "none"]
"""`area` keeps the shape and scales to size x size pixels in all. `square` stretches to size x size.
`none` works pixel for pixel."""

QUANTILES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
STATISTICS_BLOCK, STATISTICS_SIDE = 4, 128
WHOLE_WINDOW = (-1.0, -1.0, 1.0, 1.0)
NEAR_ENOUGH = 0.01
"""Resampling blurs, so a picture whose size is within this share of the working size is left alone."""


def working_size(width: int, height: int, size: int, fit: Fit) -> tuple[int, int]:
    if fit == "none":
        return width, height
    if fit == "square":
        return size, size
    scale = size / math.sqrt(width * height)
    if abs(scale - 1) < NEAR_ENOUGH:
        return width, height
    longest = size * size
    return min(longest, max(1, round(width * scale))), min(longest, max(1, round(height * scale)))


def round_up(length: int, multiple: int) -> int:
    return -(-length // multiple) * multiple


def padded_length(length: int, multiple: int, least: int = 1) -> int:
    return round_up(max(length, least), multiple)


def pad(picture: Samples, multiple: int, least: int = 1) -> Samples:
    """Repeat the edges evenly until each side is a multiple, and at least `least`."""
    extra = [padded_length(side, multiple, least) - side for side in picture.shape[:2]]
    if not any(extra):
        return picture
    return np.pad(picture, [*((gap // 2, gap - gap // 2) for gap in extra), (0, 0)], mode="edge")


def unpad(canvas: Samples, width: int, height: int) -> Samples:
    top, left = (canvas.shape[0] - height) // 2, (canvas.shape[1] - width) // 2
    return canvas[top : top + height, left : left + width]


def window(box: tuple[float, float, float, float], width: int, height: int) -> list[float]:
    """A box (left, top, right, bottom) on a canvas, rescaled so that the canvas runs from -1 to 1."""
    return [2 * edge / side - 1 for edge, side in zip(box, (width, height) * 2, strict=True)]


def to_nchw(levels: Samples, channels: int = 3) -> NDArray[np.float32]:
    """(N, H, W, C) levels to (N, channels, H, W) in [-1, 1]. A lone channel is repeated."""
    batch = (levels.repeat(channels, axis=3) if levels.shape[3] == 1 else levels).astype(np.float32)
    if levels.dtype.kind != "f":
        batch *= 2 / np.iinfo(levels.dtype).max
        batch -= 1
    return batch.transpose(0, 3, 1, 2)


def from_nchw(batch: NDArray[np.float32], channels: int = 3, bits: int = 8) -> Samples:
    """The inverse of `to_nchw`, rounded to the nearest level."""
    white = 2**bits - 1
    levels = (batch if channels == batch.shape[1] else batch.mean(1, keepdims=True)) * (white / 2)
    levels += white / 2 + 0.5
    whole = np.clip(levels, 0, white, out=levels).astype(f"uint{bits}")
    return np.stack([whole[:, channel] for channel in range(channels)], axis=-1)


def preview(levels: Samples) -> Picture:
    """Any levels as 8-bit RGB."""
    channels = levels.shape[2]
    if channels in (1, 3) and levels.dtype.kind != "f":
        return as_picture(levels)
    return from_nchw(np.einsum("rc,nchw->nrhw", rgb_mixer(channels), to_nchw(levels[None], channels)))[0]


def rgb_mixer(channels: int) -> NDArray[np.float32]:
    """(3, channels): red, green and blue are each the mean of every third channel."""
    weights = np.float32(np.arange(channels) % 3 == np.arange(3)[:, None] % channels)
    return weights / weights.sum(1, keepdims=True)


def statistics(levels: Samples, channels: int) -> NDArray[np.float32]:
    """The `QUANTILES` of each channel over a whole picture, which every tile of it is told.

    They are of means over 4x4 px, so that noise does not widen them, at places spread over the picture.
    """
    block = min(STATISTICS_BLOCK, *levels.shape[:2])
    step = block * max(1, round(math.sqrt(levels.shape[0] * levels.shape[1]) / (STATISTICS_SIDE * block)))
    height, width = (side - block + 1 for side in levels.shape[:2])
    pixels = [levels[y : y + height : step, x : x + width : step] for y in range(block) for x in range(block)]
    means = to_nchw(np.stack(pixels), channels).mean(0).reshape(channels, -1)
    return np.quantile(means, QUANTILES, axis=1).T.ravel().astype(np.float32)
