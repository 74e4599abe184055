"""Pictures in memory. They are the right way up, and colours are in sRGB."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import Image

Picture = NDArray[np.uint8]
"""(height, width, 3)."""
Samples = NDArray[Any]
"""(height, width, channels), of any type of number."""
Half = Literal["left", "right"]
"""Of a side-by-side pair."""

_BAND_PIXELS = 2**18


def as_picture(samples: Samples) -> Picture:
    """From grey or RGB, in 8 or 16 bits."""
    if samples.dtype == np.uint16:
        samples = ((samples.astype(np.uint32) + 128) // 257).astype(np.uint8)
    return samples if samples.shape[2] == 3 else samples.repeat(3, axis=2)


def to_pillow(samples: Samples) -> Image.Image:
    return Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)


def in_bands(make: Callable[[slice], Samples], height: int, width: int) -> Samples:
    """A picture whose rows `make` gives. Whatever that needs on the way is then never of full size."""
    rows = max(1, _BAND_PIXELS // max(1, width))
    first = make(slice(0, min(rows, height)))
    if height <= rows:
        return first
    whole = np.empty((height, *first.shape[1:]), first.dtype)
    whole[:rows] = first
    for top in range(rows, height, rows):
        whole[top : top + rows] = make(slice(top, min(top + rows, height)))
    return whole


def each_pixel(convert: Callable[[Samples], Samples], samples: Samples) -> Samples:
    """`convert(samples)` in bands, for a conversion that takes each pixel by itself."""
    return in_bands(lambda rows: convert(samples[rows]), *samples.shape[:2])


def from_pillow(image: Image.Image) -> Samples:
    """In bands, since Pillow hands its pixels over through two more copies."""
    width, height = image.size
    return np.atleast_3d(
        in_bands(lambda rows: np.array(image.crop((0, rows.start, width, rows.stop))), height, width)
    )


def resize(samples: Samples, width: int, height: int) -> Samples:
    """Bicubic, with anti-aliasing."""
    if samples.shape[:2] == (height, width):
        return samples
    if samples.dtype == np.uint8 and samples.shape[2] in (1, 3):
        return from_pillow(to_pillow(samples).resize((width, height), Image.Resampling.BICUBIC))
    resized = np.empty((height, width, samples.shape[2]), samples.dtype)
    for channel in range(samples.shape[2]):
        plane = Image.fromarray(samples[..., channel].astype(np.float32))
        resized[..., channel] = cast(
            np.asarray(plane.resize((width, height), Image.Resampling.BICUBIC)), samples.dtype
        )
    return resized


def cast(values: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """To the nearest values that the type holds."""
    if np.issubdtype(dtype, np.floating):
        return values.astype(dtype)
    limits = np.iinfo(np.dtype(dtype).name)
    return (
        np.rint(values.astype(float) if limits.bits > 16 else values)
        .clip(limits.min, limits.max)
        .astype(dtype)
    )


def nearest(samples: Samples, table: np.ndarray) -> NDArray[np.uint8]:
    """For each pixel, the index of the closest of the table's rows, of which there are at most 256."""
    rows, pixels = table.astype(float), samples.reshape(-1, samples.shape[2])
    offsets = np.square(rows).sum(1) / 2
    parts = np.array_split(pixels, 1 + len(pixels) // 2**15)
    indices = [(part @ rows.T - offsets).argmax(1).astype(np.uint8) for part in parts]
    return np.concatenate(indices).reshape(samples.shape[:2])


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


def channel_mean(values: np.ndarray) -> np.ndarray:
    """Over the last axis, of floats. NumPy's own `mean` is about ten times as slow on so short an axis."""
    return values @ np.full(values.shape[-1], 1 / values.shape[-1], values.dtype)
