"""How one kind of picture's stored values become a network's channels, and back.

In between they are *levels*: uint8 or uint16 over the type's whole range, or float32 from about -1 to 1.
"""

from functools import cache
from itertools import product
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.images import Picture, Raster, Samples
from sketchsmith.images.arrays import cast, each_pixel, nearest
from sketchsmith.images.raster import MAX_CHANNELS, Layout, describe_pixels, with_fixed_white
from sketchsmith.images.stacks import as_8_bit
from sketchsmith.inference import canvas
from sketchsmith.utils.validation import Schema

MAX_CLASSES = 200

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Encoding(Schema):
    dtype: Annotated[str, Field(pattern=r"^(u?int(8|16|32|64)|float(16|32|64))$")] = "uint8"
    channels: Annotated[int, Field(ge=1, le=MAX_CHANNELS)] = 3
    layout: Layout = "picture"
    suffix: Literal[".png", ".tif", ".npy"] = ".png"
    """The kind of file that an output gets."""
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    """Each channel's values that become -1 and 1. Without them, those are the ends of the type."""
    classes: tuple[tuple[int, ...], ...] = ()
    """The only values that a pixel can have, if it is a class map."""
    palette: tuple[int, ...] = ()
    one_hot: bool = False
    """Whether each class has a channel. If not, it has a colour."""
    grey_as_rgb: bool = True
    """Whether one channel is repeated three times for the network."""

    @property
    def width(self) -> int:
        """The network's channels."""
        if self.classes:
            return len(self.classes) if self.one_hot else 3
        return 3 if self.channels == 1 and self.grey_as_rgb else self.channels

    @property
    def is_plain(self) -> bool:
        """Whether it is an ordinary grey or colour picture."""
        return self.channels in (1, 3) and not self.low and not self.classes

    @property
    def bits(self) -> int:
        return 8 * np.dtype(self.dtype).itemsize

    @property
    def has_class_numbers(self) -> bool:
        """As against a mask, between whose two values any grey has a plain meaning."""
        values = [value for value, *_ in self.classes]
        return self.channels == 1 and bool(values) and (len(values) > 2 or max(values) < 128)

    @property
    def white(self) -> int | None:
        """The stored value that a float of 1 stands for. None if floats are in the pictures' own units."""
        if self.dtype == "uint8" and not self.has_class_numbers:
            return 255
        return 65535 if self.dtype == "uint16" and not self.low and not self.classes else None

    def from_unit_range(self, raster: Raster) -> Raster:
        """Floats from 0 to 1 as stored values, where `encode` would not take them so itself."""
        samples = raster.samples
        if samples.dtype.kind != "f" or not self.white or not 0 <= samples.min() <= samples.max() <= 1:
            return raster
        if whole := as_8_bit(raster):
            return whole
        return raster if self.is_plain else raster._replace(samples=cast(samples * self.white, self.dtype))

    def describe(self) -> str:
        pixels = describe_pixels(self.dtype, self.channels, self.layout)
        if self.classes:
            return f"{len(self.classes)} classes, as {'a palette' if self.palette else pixels}"
        return f"{pixels}, from {min(self.low):.4g} to {max(self.high):.4g}" if self.low else pixels

    def encode(self, raster: Raster) -> Samples:
        """A picture's levels. Grey may stay one channel, for `canvas.to_nchw` to repeat."""
        if self.classes:
            return self.codes[self.class_indices(raster, strict=True)]
        samples = self._with_own_channels(raster)
        if not self.low:
            return with_fixed_white(samples, raster.layout)
        low, high = np.array(self.low), np.array(self.high)
        if samples.dtype == np.uint8 and self.dtype != "uint8" and not 2 < high.max() < 2**9:
            return samples  # Eight bits cannot be in these units, so they are a drawing of the whole range.
        if samples.dtype == np.uint16 and self.dtype == "uint8":
            low, high = 257 * low, 257 * high
        precise = np.float64 if samples.itemsize > 4 or samples.dtype in ("i4", "u4") else np.float32
        middle, gain = ((low + high) / 2).astype(precise), (2 / (high - low)).astype(precise)
        return each_pixel(lambda band: ((band - middle) * gain).astype(np.float32, copy=False), samples)

    def to_levels(self, output: np.ndarray) -> Samples:
        """From a network's output for one picture, (1, C, H, W)."""
        if self.classes:
            return canvas.from_nchw(output, self.width)[0]
        if not self.low:
            return canvas.from_nchw(output, self.channels, self.bits)[0]
        return (output[0] if self.channels > 1 else output[0].mean(0, keepdims=True)).transpose(1, 2, 0)

    def decode(self, levels: Samples) -> Raster:
        if self.classes:
            samples = np.array(self.classes, self.dtype)[nearest(levels, self.codes)]
        elif self.low:
            low, high = (np.array(ends, "f8" if self.bits > 16 else "f4") for ends in (self.low, self.high))
            samples = each_pixel(
                lambda band: cast(band * ((high - low) / 2) + (low + high) / 2, self.dtype), levels
            )
        else:
            samples = levels
        return Raster(samples, layout=self.layout, palette=self.palette)

    def view(self, raster: Raster) -> Picture:
        """Any picture of this kind as 8-bit RGB, to look at."""
        if self.classes:
            return self.colours[self.class_indices(raster)]
        return self.view_levels(self.encode(raster))

    def view_levels(self, levels: Samples) -> Picture:
        if self.classes:
            return self.colours[nearest(levels, self.codes)]
        if self.layout == "alpha" and not self.low:
            levels = Raster(levels, layout="alpha").flattened()
        return canvas.preview(levels[..., :3] if self.layout == "rgb-bands" else levels)

    def class_indices(self, raster: Raster, strict: bool = False) -> np.ndarray:
        """Each pixel's nearest class. If `strict`, a class number that training never saw is refused."""
        samples, classes = (
            raster.samples if self.layout == "alpha" else raster.flattened(),
            np.array(self.classes),
        )
        if self.channels == 1 and samples.shape[2] == 3 and (samples != samples[..., :1]).any():
            return nearest(canvas.preview(with_fixed_white(samples, raster.layout)), self.colours)
        samples = samples[..., :1] if self.channels == 1 else self._with_own_channels(raster)
        indices = nearest(np.broadcast_to(samples, (*samples.shape[:2], self.channels)), classes)
        if strict and self.has_class_numbers and (unknown := samples[classes[indices] != samples]).size:
            raise SketchsmithError(
                f"It holds the class {unknown[0]}, and the model knows {name_some(classes.ravel(), 12)}."
            )
        return indices

    @property
    def colours(self) -> np.ndarray:
        if self.channels == 3 and self.dtype == "uint8":
            return np.array(self.classes, np.uint8)
        return _distinct_colours(len(self.classes))

    @property
    def codes(self) -> np.ndarray:
        return 255 * np.eye(len(self.classes), dtype=np.uint8) if self.one_hot else self.colours

    def _with_own_channels(self, raster: Raster) -> Samples:
        samples, given = raster.samples, raster.samples.shape[2]
        if self.channels in (1, 3):
            samples = raster.flattened()
            return _grey(samples) if self.channels == 1 and (self.low or not self.grey_as_rgb) else samples
        if (
            self.layout == "alpha"
            and given != self.channels
            and raster.layout in ("picture", "alpha", "array")
            and given <= 4
        ):
            opaque = np.full_like(
                samples[..., :1], 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
            )
            colour, opacity = (samples, opaque) if given % 2 else (samples[..., :-1], samples[..., -1:])
            colour = _grey(colour) if self.channels == 2 else colour.repeat(3 // colour.shape[2], axis=2)
            return np.dstack([colour, opacity])
        if given != self.channels:
            raise SketchsmithError(f"It is {raster.describe()}, and {self.channels} channels are needed.")
        return samples


def _grey(samples: Samples) -> Samples:
    if samples.shape[2] == 1:
        return samples
    return each_pixel(lambda band: cast(band @ LUMA, band.dtype)[..., None], samples)


@cache
def _distinct_colours(count: int) -> np.ndarray:
    """Black, white, and then each as far as can be from those before."""
    grid, chosen = np.array(list(product(range(0, 256, 51), repeat=3))), [0]
    while len(chosen) < count:
        chosen.append(int(np.square(grid[:, None] - grid[chosen]).sum(2).min(1).argmax()))
    return grid[chosen].astype(np.uint8)
