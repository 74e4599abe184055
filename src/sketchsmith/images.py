"""Reading and writing pictures: the only place that does.

A picture in memory is a `uint8` array of shape (height, width, 3), in sRGB, the right way up.
"""

import io
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps

from sketchsmith.errors import SketchsmithError
from sketchsmith.files import PathLike, write_atomically

Picture = NDArray[np.uint8]
PictureSource = PathLike | bytes | Image.Image | np.ndarray

MAX_PIXELS = 100_000_000
FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".gif": "GIF",
    ".ppm": "PPM",
    ".pgm": "PPM",
    ".avif": "AVIF",
}
# Listed, though not decoded, so that a folder of phone photos gets a message and is not silently skipped.
_PHONE_SUFFIXES = (".heic", ".heif")
_SAVE_OPTIONS = {"PNG": {"compress_level": 1}, "JPEG": {"quality": 95}, "WEBP": {"quality": 95, "method": 2}}


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that systems and notebooks leave lying about."""
    return name.startswith(".") or name == "__MACOSX"


def list_images(folder: Path) -> list[Path]:
    """Every picture file under `folder`, sub-folders included, sorted."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not is_clutter(name)]
        found += [
            Path(parent, name)
            for name in names
            if not is_clutter(name) and name.lower().endswith((*FORMATS, *_PHONE_SUFFIXES))
        ]
    return sorted(found)


def read_image(source: PictureSource, *, max_pixels: int = MAX_PIXELS) -> Picture:
    """A path, a file's bytes, a Pillow image or an array, as a viewer would show it on white."""
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        return _as_viewed(source)
    name = "The image" if isinstance(source, bytes) else str(source)
    too_large = f"{name} is over the limit of {max_pixels:,} pixels."
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            file = io.BytesIO(source) if isinstance(source, bytes) else Path(source)
            opened = Image.open(file, formats=sorted(set(FORMATS.values())))
        with opened:
            if opened.width * opened.height > max_pixels:
                raise SketchsmithError(too_large)
            return _as_viewed(opened)
    except Image.DecompressionBombError as error:
        raise SketchsmithError(too_large) from error
    except Image.UnidentifiedImageError as error:
        raise SketchsmithError(
            f"{name} is not a picture that can be read (PNG, JPEG, WebP, AVIF, TIFF, BMP, GIF or PPM)."
        ) from error
    except (OSError, SyntaxError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SketchsmithError(f"{name} cannot be read: {reason}.") from error


def _from_array(array: np.ndarray) -> Picture:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    shape_fits = array.size > 0 and (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4)))
    if array.dtype != np.uint8 or not shape_fits:
        raise SketchsmithError(
            "An image array must be uint8, shaped (height, width) or (height, width, 3 or 4), "
            f"not {array.dtype} {array.shape}."
        )
    return array if array.shape[2:] == (3,) else _as_viewed(Image.fromarray(array))


def _as_viewed(image: Image.Image) -> Picture:
    profile = image.info.get("icc_profile")
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow's own conversion clips these at 255.
        levels = np.asarray(image, dtype=np.float32)
        white = 1.0 if image.mode == "F" else 65535.0
        image = Image.fromarray(np.rint(np.clip(levels / white, 0, 1) * 255).astype(np.uint8))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("L") if image.mode == "LA" else image.convert("RGBA").convert("RGB")
    if profile:
        image = _to_srgb(image, profile)
    image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return np.array(image)


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    except ImageCms.PyCMSError:
        return image  # Viewers ignore a profile that is broken or does not fit the picture.


def resize(picture: Picture, width: int, height: int) -> Picture:
    """Bicubic, with anti-aliasing."""
    if picture.shape[:2] == (height, width):
        return picture
    return np.array(Image.fromarray(picture).resize((width, height), Image.Resampling.BICUBIC))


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


def encode_image(picture: Picture, suffix: str = ".png") -> bytes:
    """The bytes of a file of the kind that `suffix` names."""
    kind = FORMATS.get(suffix.lower())
    if kind is None:
        raise SketchsmithError(f"Cannot write a picture as '{suffix}'. Use one of {', '.join(FORMATS)}.")
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, kind, **_SAVE_OPTIONS.get(kind, {}))
    return buffer.getvalue()


def write_image(path: PathLike, picture: Picture) -> Path:
    return write_atomically(path, encode_image(picture, Path(path).suffix))


def write_animation(path: PathLike, frames: Sequence[Picture], seconds_per_frame: float) -> Path:
    """A looping animation: GIF, WebP or PNG."""
    kind = FORMATS.get(Path(path).suffix.lower())
    if kind not in ("GIF", "WEBP", "PNG"):
        raise SketchsmithError(f"Cannot write an animation as {path}. Use .gif, .webp or .png.")
    images = [Image.fromarray(frame) for frame in frames]
    if kind == "GIF":
        # One palette for all frames, or still areas flicker.
        palette = Image.fromarray(np.concatenate(frames[:: max(1, len(frames) // 8)])).quantize(256)
        images = [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]
    buffer = io.BytesIO()
    options = {"duration": round(seconds_per_frame * 1000), "loop": 0, **_SAVE_OPTIONS.get(kind, {})}
    images[0].save(buffer, kind, save_all=True, append_images=images[1:], **options)
    return write_atomically(path, buffer.getvalue())
