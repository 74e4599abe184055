"""How a picture is scaled and padded for a generator, the same in training and in translating."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sketchsmith.images import Samples

Fit = Literal["area", "square"]
"""`area` keeps the shape and scales to size x size pixels in all. `square` stretches to size x size."""

WHOLE_WINDOW = (-1.0, -1.0, 1.0, 1.0)


def working_size(width: int, height: int, size: int, fit: Fit) -> tuple[int, int]:
    if fit == "square":
        return size, size
    scale = size / math.sqrt(width * height)
    if abs(scale - 1) < 0.01:  # Resampling blurs, so a picture that is near enough is left alone.
        return width, height
    longest = size * size
    return min(longest, max(1, round(width * scale))), min(longest, max(1, round(height * scale)))


def round_up(length: int, multiple: int) -> int:
    return -(-length // multiple) * multiple


def pad(picture: Samples, multiple: int, least: int = 1) -> Samples:
    """Repeat the edges evenly until each side is a multiple, and at least `least`."""
    extra = [round_up(max(side, least), multiple) - side for side in picture.shape[:2]]
    if not any(extra):
        return picture
    return np.pad(picture, [*((gap // 2, gap - gap // 2) for gap in extra), (0, 0)], mode="edge")


def unpad(canvas: Samples, width: int, height: int) -> Samples:
    top, left = (canvas.shape[0] - height) // 2, (canvas.shape[1] - width) // 2
    return canvas[top : top + height, left : left + width]


def window(box: tuple[float, float, float, float], width: int, height: int) -> list[float]:
    """A box (left, top, right, bottom) on a canvas, rescaled so that the canvas runs from -1 to 1."""
    return [2 * edge / side - 1 for edge, side in zip(box, (width, height) * 2, strict=True)]


def to_nchw(pictures: Samples) -> NDArray[np.float32]:
    """(N, H, W, 1 or 3) whole numbers to (N, 3, H, W) in [-1, 1]."""
    batch = (pictures if pictures.shape[3] == 3 else pictures.repeat(3, axis=3)).astype(np.float32)
    batch *= 2 / np.iinfo(pictures.dtype).max
    batch -= 1
    return batch.transpose(0, 3, 1, 2)


def from_nchw(batch: NDArray[np.float32], channels: int = 3, bits: int = 8) -> Samples:
    """The inverse of `to_nchw`, rounded to the nearest level."""
    white = 2**bits - 1
    levels = (batch if channels == 3 else batch.mean(1, keepdims=True)) * (white / 2)
    levels += white / 2 + 0.5
    whole = np.clip(levels, 0, white, out=levels).astype(f"uint{bits}")
    return np.stack([whole[:, channel] for channel in range(channels)], axis=-1)
