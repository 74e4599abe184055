"""From pictures to files."""

import io
import struct
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from sketchsmith.errors import SketchsmithError
from sketchsmith.images.arrays import Picture, Samples, as_picture, to_pillow
from sketchsmith.images.formats import FORMATS
from sketchsmith.images.pages import Dpi, Page
from sketchsmith.utils.files import PathLike, write_atomically

_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {"compress_level": 1},
    "JPEG": {"quality": 95},
    "WEBP": {"quality": 95, "method": 2},
}
_LONGEST_SIDE = {"PNG": 1_000_000, "JPEG": 65_500, "WEBP": 16_383, "GIF": 65_535, "AVIF": 65_536}
_PNG_HEADER_LENGTH = 33
_BIG_TIFF_FROM = 2**31


def encode_image(samples: Samples, suffix: str = ".png", dpi: Dpi | None = None) -> bytes:
    """The bytes of a file of the kind that `suffix` names. PNG and TIFF keep 16 bits."""
    kind = FORMATS.get(suffix.lower())
    if kind is None:
        raise SketchsmithError(f"Cannot write a picture as '{suffix}'. Use one of {', '.join(FORMATS)}.")
    samples = np.atleast_3d(samples)
    if kind in _LONGEST_SIDE and max(samples.shape[:2]) > _LONGEST_SIDE[kind]:
        raise SketchsmithError(f"{kind} holds at most {_LONGEST_SIDE[kind]:,} pixels a side. Use TIFF.")
    if kind == "PNG":
        return _encode_png(samples, dpi)
    buffer = io.BytesIO()
    if kind == "TIFF":
        write_tiff(buffer, [Page(samples, dpi)])
        return buffer.getvalue()
    options = _SAVE_OPTIONS.get(kind, {}) | _dpi_options(kind, dpi)
    try:
        to_pillow(as_picture(samples) if samples.dtype == np.uint16 else samples).save(
            buffer, kind, **options
        )
    except (OSError, ValueError) as error:
        raise SketchsmithError(f"Cannot write this picture as {kind}: {error}. Use PNG.") from error
    return buffer.getvalue()


def write_tiff(file: Path | BinaryIO, pages: Iterable[Page], count: int = 1) -> None:
    """Pages are written as they come. Their `count` tells whether the file needs BigTIFF's long offsets."""
    import tifffile  # Imported late: it is slow to load, and few pictures need it.

    first = next(rest := iter(pages))
    with tifffile.TiffWriter(file, bigtiff=first.samples.nbytes * count > _BIG_TIFF_FROM, ome=False) as tiff:
        for samples, dpi in chain([first], rest):
            grey = samples.shape[2] == 1
            tiff.write(
                _packed(samples[..., 0] if grey else samples),
                photometric="minisblack" if grey else "rgb",
                compression="zlib",
                compressionargs={"level": 1},
                predictor=True,
                resolution=dpi,
                metadata=None,
            )


def _encode_png(samples: Samples, dpi: Dpi | None) -> bytes:
    # One fixed filter and run lengths take a third of Pillow's time, for a file of the same size.
    options = {"filter": imagecodecs.PNG.FILTER.PAETH, "strategy": imagecodecs.PNG.STRATEGY.RLE}
    png = bytes(imagecodecs.png_encode(_packed(samples), level=1, **options))
    if dpi is None:
        return png
    per_metre = (min(round(each / 0.0254), 2**31 - 1) for each in dpi)
    chunk = struct.pack(">4sIIB", b"pHYs", *per_metre, 1)
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:_PNG_HEADER_LENGTH] + framed + png[_PNG_HEADER_LENGTH:]


def _dpi_options(kind: str, dpi: Dpi | None) -> dict[str, Any]:
    if dpi is None:
        return {}
    if kind == "BMP" or (kind == "JPEG" and max(dpi) < 2**16 - 1):
        return {"dpi": dpi}
    exif = Image.Exif()
    exif[ExifTags.Base.XResolution], exif[ExifTags.Base.YResolution] = dpi
    exif[ExifTags.Base.ResolutionUnit] = 2  # Inches.
    return {"exif": exif}


def _packed(samples: Samples) -> Samples:
    """The codecs want standard strides even on an axis of length 1, where `ascontiguousarray` keeps any."""
    return samples.ravel().reshape(samples.shape)


def write_image(path: PathLike, samples: Samples) -> Path:
    return write_atomically(path, encode_image(samples, Path(path).suffix))


class Palette:
    """256 colours for a whole GIF. With a palette for each frame, or dithering, still areas flicker."""

    def __init__(self, frames: Sequence[Picture]) -> None:
        self._image = Image.fromarray(np.concatenate(frames)).quantize(256)

    @property
    def colours(self) -> NDArray[np.uint8]:
        """(256, 3)."""
        return np.resize(np.array(self._image.getpalette(), np.uint8), (256, 3))

    def apply(self, frame: Picture) -> Image.Image:
        return Image.fromarray(frame).quantize(palette=self._image, dither=Image.Dither.NONE)


def encode_animation(frames: Sequence[Picture], seconds_per_frame: float, suffix: str) -> bytes:
    """A looping animation: GIF, WebP or PNG."""
    kind = FORMATS.get(suffix.lower())
    if kind not in ("GIF", "WEBP", "PNG"):
        raise SketchsmithError(f"Cannot write an animation as '{suffix}'. Use .gif, .webp or .png.")
    convert = Palette(frames[:: max(1, len(frames) // 8)]).apply if kind == "GIF" else to_pillow
    first, *others = map(convert, frames)
    buffer = io.BytesIO()
    options = {"duration": round(seconds_per_frame * 1000), "loop": 0, **_SAVE_OPTIONS.get(kind, {})}
    first.save(buffer, kind, save_all=True, append_images=others, **options)
    return buffer.getvalue()


def write_animation(path: PathLike, frames: Sequence[Picture], seconds_per_frame: float) -> Path:
    return write_atomically(path, encode_animation(frames, seconds_per_frame, Path(path).suffix))
