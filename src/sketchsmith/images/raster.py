"""A picture as its file stores it, and as a viewer would show it."""

from typing import Literal, NamedTuple

import numpy as np

from sketchsmith.errors import SketchsmithError
from sketchsmith.images.arrays import Half, Samples, take_half

MAX_CHANNELS = 32

Dpi = tuple[float, float]
"""Across and down."""

Layout = Literal["picture", "alpha", "rgb-bands", "bands", "planes", "array"]
"""What the channels are: grey or RGB; those and opacity; RGB and further bands; bands of unknown meaning;
such bands, stored one after the other; or a bare array's, whose second or fourth may be opacity."""


class Raster(NamedTuple):
    samples: Samples
    dpi: Dpi | None = None
    layout: Layout = "picture"
    palette: tuple[int, ...] = ()
    """The colour table of an indexed file, as R, G, B, R... The samples are the colours themselves."""
    stack: tuple[tuple[str, int], ...] = ()
    """The other axes of the hyperstack that it is a page of, such as Z or T, with their lengths."""

    @property
    def size(self) -> tuple[int, int]:
        return self.samples.shape[1], self.samples.shape[0]

    def half(self, half: Half | None) -> Raster:
        return self._replace(samples=take_half(self.samples, half))

    def in_place_of(self, original: Raster) -> Raster:
        """This picture, of any size, to be printed as large as `original` and stacked as it was."""
        across, down = (new / old for new, old in zip(self.size, original.size, strict=True))
        dpi = original.dpi and (original.dpi[0] * across, original.dpi[1] * down)
        return self._replace(dpi=dpi, stack=original.stack)

    def describe(self) -> str:
        dtype, channels = self.samples.dtype, self.samples.shape[2]
        return describe_pixels(dtype.name, channels, self.layout)

    def flattened(self) -> Samples:
        """Grey or RGB, in its own type, with any transparency on white."""
        channels = self.samples.shape[2]
        if self.layout == "rgb-bands":
            return self.samples[..., :3]
        if self.layout in ("alpha", "array") and channels in (2, 4) and self.samples.dtype in ("u1", "u2"):
            return _on_white(self.samples)
        if channels not in (1, 3):
            raise SketchsmithError(f"It is {self.describe()}, and a grey or colour picture is needed.")
        return self.samples

    def as_viewed(self) -> Samples:
        """Grey or RGB, in uint8 or uint16."""
        return with_fixed_white(self.flattened(), self.layout)


def describe_pixels(dtype: str, channels: int, layout: Layout) -> str:
    depth = {"uint8": "8-bit", "uint16": "16-bit"}.get(dtype, dtype)
    if layout == "alpha":
        return f"{depth} {'grey' if channels == 2 else 'colour'} with alpha"
    return f"{depth} { ({1: 'grey', 3: 'colour'}.get(channels) or f'in {channels} channels') }"


def with_fixed_white(samples: Samples, layout: Layout) -> Samples:
    """As uint8 or uint16. White is 1 in floating point, and 65,535 in other types."""
    if samples.dtype in ("u1", "u2"):
        return samples
    if layout == "array" and samples.dtype.kind != "f":
        raise SketchsmithError(
            f"It is {samples.dtype}, which has no white. Give it as uint8, uint16 or floats."
        )
    white = 1 if samples.dtype.kind == "f" else 65535
    if not 0 <= samples.min() <= samples.max() <= white:
        raise SketchsmithError(
            f"Its values run from {samples.min():g} to {samples.max():g}, not within 0 to {white}."
        )
    return (np.rint(samples.astype(np.float32) * 65535) if white == 1 else samples).astype(np.uint16)


def from_array(array: np.ndarray) -> Raster:
    """From (height, width), (height, width, channels) or, failing that, (channels, height, width)."""
    samples = np.atleast_3d(array)
    layout: Layout = "array"
    if array.ndim == 3 and array.shape[0] <= MAX_CHANNELS < array.shape[2]:
        samples, layout = array.transpose(1, 2, 0), "planes"
    if (
        array.dtype.kind not in "buif"
        or array.ndim not in (2, 3)
        or not array.size
        or samples.shape[2] > MAX_CHANNELS
    ):
        raise SketchsmithError(
            f"An image array holds numbers, shaped (height, width) or (height, width, 1 to {MAX_CHANNELS}), "
            f"not {array.dtype} {array.shape}."
        )
    return Raster(as_numbers(samples), layout=layout)


def as_numbers(samples: Samples) -> Samples:
    """In this machine's byte order, with each NaN or infinity replaced by the nearest real value."""
    if samples.dtype == bool:
        return samples * np.uint8(255)
    samples = samples.astype(samples.dtype.newbyteorder("="), copy=False)
    if samples.dtype.kind != "f" or np.isfinite(samples).all():
        return samples
    from scipy import ndimage  # Imported late: it is slow to load.

    filled = np.zeros_like(samples)
    for channel in range(samples.shape[2]):
        if not (missing := ~np.isfinite(samples[..., channel])).all():
            closest = ndimage.distance_transform_edt(missing, return_distances=False, return_indices=True)
            filled[..., channel] = samples[..., channel][tuple(closest)]
    return filled


def _on_white(samples: Samples) -> Samples:
    white = np.iinfo(samples.dtype).max
    flat = np.empty_like(samples[..., :-1])
    for channel in range(flat.shape[2]):  # One at a time, to spare memory on large pictures.
        ink = (white - samples[..., channel]).astype(np.uint32) * samples[..., -1]
        flat[..., channel] = white - (ink + white // 2) // white
    return flat
