"""TIFF files that Pillow cannot hold: further bands, channels as pages, and signed or float samples.

tifffile is imported late, since it is slow to load and few pictures need it.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sketchsmith.images.raster import MAX_CHANNELS, Dpi, Layout, Raster, as_numbers

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_BIG_TIFF_FROM = 2**31
_MIN_IS_BLACK, _RGB = 1, 2
_ALPHA = (1, 2)  # Kinds of extra sample.
_DPI_OF_UNIT = {2: 1.0, 3: 2.54}


class ScientificTiff:
    def __init__(self, file: BinaryIO) -> None:
        import tifffile

        self._tiff: Any = tifffile.TiffFile(file, offset=0)

    @property
    def is_ordinary(self) -> bool:
        """Whether it is a picture that Pillow shows as a viewer would."""
        if not self._tiff.pages:
            return True
        page = self._tiff.pages[0]
        if page.photometric not in (_MIN_IS_BLACK, _RGB) or page.bitspersample < 8:
            return True
        usual = page.dtype in ("u1", "u2") and _layout(page) in ("picture", "alpha")
        deep_grey_alpha = page.samplesperpixel == 2 and page.bitspersample > 8
        described = self._tiff.is_imagej or self._tiff.is_ome or self._tiff.is_shaped
        return usual and not deep_grey_alpha and not (described and "C" in _axes(self._tiff.series[0]))

    @property
    def sizes(self) -> list[tuple[int, int, int]]:
        """Each page's width, height and channels."""
        sizes = []
        for series in self._series():
            lengths = list(zip(_axes(series), series.shape, strict=True))
            width, height, channels = (_product(lengths, axes) for axes in ("X", "Y", "CS"))
            sizes += [(width, height, channels)] * (math.prod(series.shape) // (width * height * channels))
        return sizes

    def pages(self) -> Iterator[Raster]:
        for series in self._series():
            axes, first = _axes(series), series.keyframe
            inner = [axes.index(axis) for axis in "YXCS" if axis in axes]
            outer = [index for index in range(len(axes)) if index not in inner]
            # A stack goes through a scratch file, so that only one page is in memory.
            array = series.asarray(out="memmap" if outer else None).transpose(outer + inner)
            layout: Layout = "planes" if "C" in series.axes else "bands" if "C" in axes else _layout(first)
            stack = tuple((axes[index], series.shape[index]) for index in outer)
            for place in np.ndindex(*array.shape[: len(outer)]):
                samples = np.array(array[place]).reshape(*array[place].shape[:2], -1)
                if samples.shape[2] > MAX_CHANNELS:
                    raise ValueError(f"it has {samples.shape[2]} channels, and the limit is {MAX_CHANNELS}")
                if samples.dtype.kind not in "uif":
                    raise ValueError(f"its samples are {samples.dtype}")
                if samples.dtype.kind == "f" and "GDAL_NODATA" in first.tags:
                    samples[samples == first.nodata] = np.nan
                yield Raster(as_numbers(samples), _dpi(first), layout, stack=stack)

    def _series(self) -> list[Any]:
        return [one for one in self._tiff.series if not one.keyframe.subfiletype & 0b101] or self._tiff.series


def _product(lengths: list[tuple[str, int]], axes: str) -> int:
    return math.prod(length for axis, length in lengths if axis in axes)


def _axes(series: Any) -> str:
    """tifffile saves a bare (height, width, 6) array as many narrow pages, and notes only the shape."""
    narrow = series.kind == "shaped" and series.axes == "QYX" and series.shape[2] <= MAX_CHANNELS
    return "YXC" if narrow and series.shape[2] < min(series.shape[:2]) else series.axes


def _layout(page: Any) -> Layout:
    extra = page.samplesperpixel - (3 if page.photometric == _RGB else 1)
    if not extra:
        return "picture"
    if extra == 1 and page.extrasamples and page.extrasamples[0] in _ALPHA:
        return "alpha"
    return "rgb-bands" if page.photometric == _RGB else "bands"


def _dpi(page: Any) -> Dpi | None:
    across, down = (each * _DPI_OF_UNIT.get(page.resolutionunit, 0) for each in page.resolution)
    return (across, down) if min(across, down) > 1 else None


def write_tiff(file: Path | BinaryIO, pages: Iterable[Raster], count: int = 1) -> None:
    """Pages are written as they come. Their `count` tells whether the file needs BigTIFF's long offsets."""
    import tifffile

    first = next(rest := iter(pages))
    big = first.samples.nbytes * count > _BIG_TIFF_FROM
    if first.layout == "planes":
        return _write_hyperstack(file, first, chain([first], rest), count, big)
    with tifffile.TiffWriter(file, bigtiff=big, ome=False) as tiff:
        for page in chain([first], rest):
            channels = page.samples.shape[2]
            rgb = channels >= 3 and page.layout != "bands" and (channels == 3 or page.layout != "array")
            extra = ["unassalpha" if page.layout == "alpha" else "unspecified"] * (
                channels - (3 if rgb else 1)
            )
            tiff.write(
                np.ascontiguousarray(page.samples[..., 0] if channels == 1 else page.samples),
                photometric="rgb" if rgb else "minisblack",
                planarconfig="contig" if channels > 1 else None,
                extrasamples=extra or None,
                compression="zlib",
                compressionargs={"level": 1},
                predictor=page.samples.itemsize <= 2 and page.samples.dtype.kind != "f",
                resolution=page.dpi,
                metadata=None,
            )


def _write_hyperstack(
    file: Path | BinaryIO, first: Raster, pages: Iterable[Raster], count: int, big: bool
) -> None:
    """A page for each channel, marked as ImageJ does or, for what it cannot hold, as OME does."""
    import tifffile

    stack = dict(first.stack)
    if "".join(stack) not in ("T", "Z", "TZ") or math.prod(stack.values()) != count:
        stack = {"Z": count} if count > 1 else {}
    height, width, channels = first.samples.shape
    imagej = first.samples.dtype in ("u1", "u2", "f4") and not big
    with tifffile.TiffWriter(file, bigtiff=big, imagej=imagej, ome=not imagej) as tiff:
        tiff.write(
            (
                np.ascontiguousarray(page.samples[..., channel])
                for page in pages
                for channel in range(channels)
            ),
            shape=(*stack.values(), channels, height, width),
            dtype=first.samples.dtype,
            photometric="minisblack",
            resolution=first.dpi,
            resolutionunit="inch" if first.dpi else None,
            metadata={"axes": "".join(stack) + "CYX"},
        )
