"""From pictures to files."""

import io
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from sketchsmith.errors import SketchsmithError
from sketchsmith.images.arrays import Picture, Samples, as_picture, nearest, to_pillow
from sketchsmith.images.formats import FORMATS
from sketchsmith.images.raster import Dpi, Layout, Raster
from sketchsmith.images.tiff import write_tiff
from sketchsmith.utils.files import PathLike, write_atomically

_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {"compress_level": 1},
    "JPEG": {"quality": 95},
    "WEBP": {"quality": 95, "method": 2},
}
_LONGEST_SIDE = {"PNG": 1_000_000, "JPEG": 65_500, "WEBP": 16_383, "GIF": 65_535, "AVIF": 65_536}
_PNG_HEADER_LENGTH = 33


def encode_image(picture: Samples | Raster, suffix: str = ".png", dpi: Dpi | None = None) -> bytes:
    """The bytes of a file of the kind that `suffix` names.

    TIFF and NPY hold anything. PNG holds 16 bits, alpha and a palette. The others get 8-bit colour.
    """
    kind = FORMATS.get(suffix.lower())
    if kind is None:
        raise SketchsmithError(f"Cannot write a picture as '{suffix}'. Use one of {', '.join(FORMATS)}.")
    raster = picture if isinstance(picture, Raster) else _as_raster(picture, dpi)
    if kind in _LONGEST_SIDE and max(raster.size) > _LONGEST_SIDE[kind]:
        raise SketchsmithError(f"{kind} holds at most {_LONGEST_SIDE[kind]:,} pixels a side. Use TIFF.")
    buffer, samples = io.BytesIO(), raster.samples
    if kind == "TIFF":
        write_tiff(buffer, [raster])
    elif kind == "NPY":
        np.save(
            buffer, samples.transpose(2, 0, 1) if raster.layout == "planes" else without_lone_channel(samples)
        )
    elif not fits_png(samples.dtype.name, samples.shape[2], raster.layout):
        raise SketchsmithError(f"{kind} cannot hold a picture that is {raster.describe()}. Use TIFF or NPY.")
    elif kind == "PNG" and not raster.palette:
        return _encode_png(samples, raster.dpi)
    else:
        options = _SAVE_OPTIONS.get(kind, {}) | _dpi_options(kind, raster.dpi)
        try:
            _for_pillow(raster, kind).save(buffer, kind, **options)
        except (OSError, ValueError) as error:
            raise SketchsmithError(f"Cannot write this picture as {kind}: {error}. Use PNG.") from error
    return buffer.getvalue()


def fits_png(dtype: str, channels: int, layout: Layout) -> bool:
    return dtype in ("uint8", "uint16") and (channels in (1, 3) or layout == "alpha")


def without_lone_channel(samples: Samples) -> Samples:
    return samples[..., 0] if samples.shape[2] == 1 else samples


def _as_raster(samples: Samples, dpi: Dpi | None) -> Raster:
    samples = np.atleast_3d(samples)
    with_alpha = samples.shape[2] in (2, 4) and samples.dtype in ("u1", "u2")
    return Raster(samples, dpi, "alpha" if with_alpha else "array")


def _for_pillow(raster: Raster, kind: str) -> Image.Image:
    if raster.palette and kind in ("PNG", "GIF", "BMP"):
        image = Image.fromarray(nearest(raster.samples, np.reshape(raster.palette, (-1, 3))))
        image.putpalette(raster.palette)
        return image
    if raster.layout == "alpha" and raster.samples.dtype == np.uint8 and kind in ("WEBP", "AVIF"):
        return Image.fromarray(raster.samples).convert("RGBA")
    samples = raster.as_viewed()
    return to_pillow(as_picture(samples) if samples.dtype == np.uint16 else samples)


def _encode_png(samples: Samples, dpi: Dpi | None) -> bytes:
    # One fixed filter and run lengths take a third of Pillow's time, for a file of the same size.
    png = bytes(imagecodecs.png_encode(_packed(samples), level=1, filter="paeth", strategy="rle"))
    if dpi is None:
        return png
    per_metre = (min(round(each / 0.0254), 2**31 - 1) for each in dpi)
    chunk = struct.pack(">4sIIB", b"pHYs", *per_metre, 1)
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:_PNG_HEADER_LENGTH] + framed + png[_PNG_HEADER_LENGTH:]


def _dpi_options(kind: str, dpi: Dpi | None) -> dict[str, Any]:
    if dpi is None:
        return {}
    if kind in ("BMP", "PNG") or (kind == "JPEG" and max(dpi) < 2**16 - 1):
        return {"dpi": dpi}
    exif = Image.Exif()
    exif[ExifTags.Base.XResolution], exif[ExifTags.Base.YResolution] = dpi
    exif[ExifTags.Base.ResolutionUnit] = 2  # Inches.
    return {"exif": exif}


def _packed(samples: Samples) -> Samples:
    """The codecs want standard strides even on an axis of length 1, where `ascontiguousarray` keeps any."""
    return samples.ravel().reshape(samples.shape)


def write_image(path: PathLike, samples: Samples | Raster) -> Path:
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
