"""The terms on which pictures are compared: at the targets' own size and range, or as the papers do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sketchsmith.data.glimpse import Glimpse, take_glimpses
from sketchsmith.data.pixel_format import find_encoding
from sketchsmith.data.scan import Source
from sketchsmith.errors import SketchsmithError, naming
from sketchsmith.images import Picture, Raster, Samples, resize
from sketchsmith.inference import canvas
from sketchsmith.utils.parallel import map_each
from sketchsmith.utils.sampling import subsample

_SAMPLE = 64


class Prepared(NamedTuple):
    values: np.ndarray
    """float32, with the range from 0 to 1."""
    picture: Picture
    classes: np.ndarray | None


class Protocol:
    def __init__(self, targets: Sequence[Source], size: int | None, keep_alpha: bool = True) -> None:
        """With `size`, pictures are compared as 8-bit RGB, stretched to a square of that side."""
        if size is not None and not 32 <= size <= 4096:
            raise SketchsmithError(f"The size to score at must be from 32 to 4,096 pixels, not {size}.")
        self.size = size
        sample = subsample(targets, _SAMPLE)
        glimpses = _glimpses(sample)
        if len(sample) < len(targets) and any(one.low.dtype != np.uint8 for one in glimpses):
            glimpses = _glimpses(targets)  # The range is that of them all.
        self.masks = find_encoding(glimpses, targets, keep_alpha=keep_alpha, find_colour_classes=True)
        self.encoding = self.masks.model_copy(update={"classes": (), "palette": ()})

    @property
    def spans(self) -> np.ndarray:
        """The range in the targets' own units, for all channels or for each."""
        if self.encoding.low and not self.size:
            return np.subtract(self.encoding.high, self.encoding.low)
        return np.array([255 if self.size else 2**self.encoding.bits - 1], float)

    def prepare(self, raster: Raster, size: tuple[int, int]) -> Prepared:
        """`size` is its target's."""
        levels, classes = self.encoding.encode(raster), None
        if self.masks.classes:
            classes = self.masks.class_indices(raster._replace(samples=_nearest_size(raster.samples, *size)))
        if self.size:
            levels = picture = resize(self.encoding.view_levels(levels), self.size, self.size)
        else:
            levels = resize(levels, *size)
            picture = self.encoding.view_levels(levels)
        if levels.dtype.kind == "f":
            return Prepared((levels + 1) / 2, picture, classes)
        return Prepared(levels / np.float32(np.iinfo(levels.dtype).max), picture, classes)

    def as_untouched(self, raster: Raster) -> Raster:
        """An input as it is or, if it cannot pass for a target, its brightness over the targets' range."""
        try:
            self.encoding.encode(raster)
        except SketchsmithError:
            grey = raster.samples.mean(2, keepdims=True)
            stretched = 2 * (grey - grey.min()) / (np.ptp(grey) or 1) - 1
            return self._decode(stretched.repeat(self.encoding.width, axis=2))
        return raster

    def mean_picture(self, sources: Sequence[Source], quiet: bool) -> Raster:
        size = (self.size, self.size) if self.size else sources[0].read().size

        def read(source: Source) -> np.ndarray:
            raster = source.read()
            with naming(source.path):
                levels = resize(self.encoding.encode(raster), *size)
            return canvas.to_nchw(levels[None], self.encoding.width)[0].transpose(1, 2, 0)

        return self._decode(sum(map_each(read, sources, "Reading", quiet), np.zeros(1)) / len(sources))

    def _decode(self, values: np.ndarray) -> Raster:
        return self.encoding.decode(
            self.encoding.to_levels(values.transpose(2, 0, 1)[None].astype(np.float32))
        )


def _glimpses(sources: Sequence[Source]) -> list[Glimpse]:
    return list(map_each(lambda source: take_glimpses([source.read()], 0)[0], sources, "Looking", quiet=True))


def _nearest_size(samples: Samples, width: int, height: int) -> Samples:
    if samples.shape[:2] == (height, width):
        return samples
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for new, old in zip((height, width), samples.shape, strict=False)
    )
    return samples[rows][:, columns]
