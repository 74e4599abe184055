"""How a picture is scaled and padded for a generator, the same in training and in translating."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sketchsmith.images import Picture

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


def pad(picture: Picture, multiple: int, least: int = 1) -> Picture:
    """Repeat the edges evenly until each side is a multiple, and at least `least`."""
    extra = [round_up(max(side, least), multiple) - side for side in picture.shape[:2]]
    if not any(extra):
        return picture
    return np.pad(picture, [*((gap // 2, gap - gap // 2) for gap in extra), (0, 0)], mode="edge")


def unpad(canvas: Picture, width: int, height: int) -> Picture:
    top, left = (canvas.shape[0] - height) // 2, (canvas.shape[1] - width) // 2
    return canvas[top : top + height, left : left + width]


def window(box: tuple[float, float, float, float], width: int, height: int) -> list[float]:
    """A box (left, top, right, bottom) on a canvas, rescaled so that the canvas runs from -1 to 1."""
    return [2 * edge / side - 1 for edge, side in zip(box, (width, height) * 2, strict=True)]


def to_planes(pictures: Picture) -> NDArray[np.float32]:
    """(N, H, W, 3) bytes to (N, 3, H, W) in [-1, 1]."""
    planes = pictures.astype(np.float32)
    planes *= 1 / 127.5
    planes -= 1
    return planes.transpose(0, 3, 1, 2)


def to_pictures(planes: NDArray[np.float32]) -> Picture:
    """The inverse of `to_planes`, rounded to the nearest level."""
    levels = planes * 127.5
    levels += 128
    channels = np.clip(levels, 0, 255, out=levels).astype(np.uint8)
    return np.stack([channels[:, 0], channels[:, 1], channels[:, 2]], axis=-1)
