"""From pictures to files."""

import io
from collections.abc import Sequence
from pathlib import Path

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sketchsmith.errors import SketchsmithError
from sketchsmith.images.arrays import Picture, Samples, as_picture, to_pillow
from sketchsmith.images.formats import FORMATS
from sketchsmith.utils.files import PathLike, write_atomically

_SAVE_OPTIONS = {"PNG": {"compress_level": 1}, "JPEG": {"quality": 95}, "WEBP": {"quality": 95, "method": 2}}


def encode_image(samples: Samples, suffix: str = ".png") -> bytes:
    """The bytes of a file of the kind that `suffix` names. PNG and TIFF keep 16 bits."""
    kind = FORMATS.get(suffix.lower())
    if kind is None:
        raise SketchsmithError(f"Cannot write a picture as '{suffix}'. Use one of {', '.join(FORMATS)}.")
    samples = np.atleast_3d(samples)
    if samples.dtype == np.uint16 and kind not in ("PNG", "TIFF"):
        samples = as_picture(samples)
    if kind == "PNG":
        # One fixed filter and run lengths take a third of Pillow's time, for a file of the same size.
        options = {"filter": imagecodecs.PNG.FILTER.PAETH, "strategy": imagecodecs.PNG.STRATEGY.RLE}
        return bytes(imagecodecs.png_encode(_packed(samples), level=1, **options))
    if samples.dtype == np.uint16 and samples.shape[2] == 3:  # Pillow has no 16-bit colour.
        return bytes(imagecodecs.tiff_encode(_packed(samples)))
    buffer = io.BytesIO()
    try:
        to_pillow(samples).save(buffer, kind, **_SAVE_OPTIONS.get(kind, {}))
    except (OSError, ValueError) as error:
        raise SketchsmithError(f"Cannot write this picture as {kind}: {error}. Use PNG.") from error
    return buffer.getvalue()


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
