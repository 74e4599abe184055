"""Pictures in memory. They are in sRGB, the right way up."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Picture = NDArray[np.uint8]
"""(height, width, 3)."""
Samples = NDArray[Any]
"""A picture at its file's own depth: (height, width, 1 or 3), in uint8 or uint16."""
Half = Literal["left", "right"]
"""Of a side-by-side pair."""


def as_picture(samples: Samples) -> Picture:
    if samples.dtype == np.uint16:
        samples = ((samples.astype(np.uint32) + 128) // 257).astype(np.uint8)
    return samples if samples.shape[2] == 3 else samples.repeat(3, axis=2)


def to_pillow(samples: Samples) -> Image.Image:
    return Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)


def resize(samples: Samples, width: int, height: int) -> Samples:
    """Bicubic, with anti-aliasing."""
    if samples.shape[:2] == (height, width):
        return samples
    if samples.dtype == np.uint8:
        return np.atleast_3d(np.array(to_pillow(samples).resize((width, height), Image.Resampling.BICUBIC)))
    resized = np.empty((height, width, samples.shape[2]), np.uint16)
    for channel in range(samples.shape[2]):
        plane = Image.fromarray(samples[..., channel].astype(np.float32))
        levels = np.asarray(plane.resize((width, height), Image.Resampling.BICUBIC))
        resized[..., channel] = np.rint(levels).clip(0, 65535)
    return resized


def grid(rows: Sequence[Sequence[Picture]], gap: int = 4) -> Picture:
    """Pictures laid out in rows on white, in cells that fit the largest."""
    height = max(picture.shape[0] for row in rows for picture in row) + gap
    width = max(picture.shape[1] for row in rows for picture in row) + gap
    sheet = np.full((height * len(rows) - gap, width * max(map(len, rows)) - gap, 3), 255, np.uint8)
    for down, row in enumerate(rows):
        for across, picture in enumerate(row):
            top, left = down * height, across * width
            sheet[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return sheet


def take_half(picture: Samples, half: Half | None) -> Samples:
    if half is None:
        return picture
    width = max(1, picture.shape[1] // 2)
    return picture[:, :width] if half == "left" else picture[:, -width:]
