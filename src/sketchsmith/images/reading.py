"""From files as people really save them to rasters, and to what a viewer would show."""

import io
import logging
import math
import os
import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps, ImageSequence

from sketchsmith.errors import SketchsmithError, require_extra
from sketchsmith.images.arrays import Picture, Samples, as_picture, from_pillow, to_pillow
from sketchsmith.images.formats import FORMATS
from sketchsmith.images.pages import has_frames, list_pages, read_dpi
from sketchsmith.images.raster import Raster, as_numbers, from_array
from sketchsmith.images.tiff import SIGNATURES, ScientificTiff
from sketchsmith.utils.files import PathLike

PictureSource = PathLike | bytes | Image.Image | np.ndarray | Raster

MAX_PIXELS = 100_000_000

_PNG_DEPTH_AT = 24
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")

# MAX_PIXELS is the limit here. Pillow would also warn, from a little below it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # What matters of it is raised too.
# Pillow warns of a TIFF that is cut off, and then raises the error that is reported.
warnings.filterwarnings("ignore", "Corrupt EXIF data|Truncated File Read", module="PIL")


class Contents(NamedTuple):
    pages: int = 1
    animated: bool = False


def read_image(source: PictureSource, *, max_pixels: int = MAX_PIXELS) -> Picture:
    """A path, a file's bytes, a Pillow image or an array, as 8-bit RGB."""
    return as_picture(read_samples(source, max_pixels=max_pixels))


def read_samples(source: PictureSource, *, max_pixels: int = MAX_PIXELS) -> Samples:
    """As `read_image`, but one channel stays one channel, and 16 bits stay 16 bits."""
    raster = read_raster(source, max_pixels=max_pixels)
    try:
        return raster.as_viewed()
    except SketchsmithError as error:
        raise SketchsmithError(f"{_name(source)} cannot be read as a picture. {error}") from error


def read_raster(source: PictureSource, *, max_pixels: int = MAX_PIXELS) -> Raster:
    """Every channel, in its own type.

    A file of several pages or frames is refused. A Pillow image is read at the one that it stands on.
    """
    if isinstance(source, Raster):
        return source
    if isinstance(source, np.ndarray):
        return from_array(source)
    if isinstance(source, Image.Image):
        return _as_raster(ImageOps.exif_transpose(source))
    (raster,) = _read_pages(source, max_pixels, only_one=True)
    return raster


def read_pages(path: Path) -> Iterator[Raster]:
    """Each page of a still picture's file, one at a time. Most files have one."""
    return _read_pages(path, MAX_PIXELS, only_one=False)


def read_contents(path: Path) -> Contents:
    """What a file holds, from its headers. A bad one counts as a still: reading it will say why."""
    try:
        with _opened_file(path, MAX_PIXELS) as file:
            if tiff := _as_scientific(file):
                return Contents(len(tiff.sizes))
            image = _open_image(file, path, MAX_PIXELS)
            return Contents(len(list_pages(image)), has_frames(image))
    except SketchsmithError:
        return Contents()


def is_animated(path: Path) -> bool:
    return read_contents(path).animated


def read_frames(path: Path) -> Iterator[tuple[Picture, int]]:
    """Each frame of an animated picture, with how many milliseconds it is shown."""
    with _opened_file(path, MAX_PIXELS) as file:
        image = _open_image(file, path, MAX_PIXELS)
        # An animated PNG may begin with a stand-in, for viewers that cannot play it.
        first = int(image.info.get("default_image", False))
        for frame in islice(ImageSequence.Iterator(image), first, None):
            picture = as_picture(_as_raster(frame).as_viewed())
            # Viewers show a frame of 10 ms or less for 100.
            duration = round(frame.info.get("duration", 0))
            yield picture, duration if duration > 10 else 100


def _read_pages(source: PathLike | bytes, max_pixels: int, only_one: bool) -> Iterator[Raster]:
    with _opened_file(source, max_pixels) as file:
        if _begins_with(file, np.lib.format.MAGIC_PREFIX):
            yield _read_npy(file, source, max_pixels)
        elif tiff := _as_scientific(file):
            if only_one and len(tiff.sizes) > 1:
                raise _several(source, "pages")
            for size in set(tiff.sizes):
                _require_within(size, max_pixels, source)
            yield from tiff.pages()
        else:
            image = _open_image(file, source, max_pixels)
            pages = list_pages(image, most=2 if only_one else None)
            if has_frames(image) or (only_one and len(pages) > 1):
                raise _several(source, "frames" if has_frames(image) else "pages")
            for index in pages:
                image.seek(index)
                _require_within(image.size, max_pixels, source)
                dpi = read_dpi(image)
                raster = _decode(image, file)._replace(dpi=dpi)
                if index == pages[-1]:
                    image.close()  # Frees Pillow's copy of the pixels while the caller works.
                yield raster


def _begins_with(file: BinaryIO, *signatures: bytes) -> bool:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    return start.startswith(signatures)


def _as_scientific(file: BinaryIO) -> ScientificTiff | None:
    tiff = ScientificTiff(file) if _begins_with(file, *SIGNATURES) else None
    return None if tiff is None or tiff.is_ordinary else tiff


def _read_npy(file: BinaryIO, source: PathLike | bytes, max_pixels: int) -> Raster:
    first_version = np.lib.format.read_magic(file) == (1, 0)
    shape = (np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0)(
        file
    )[0]
    _require_within(sorted(shape, reverse=True), max_pixels, source)
    file.seek(0)
    try:
        return from_array(np.load(file, allow_pickle=False))
    except SketchsmithError as error:
        raise SketchsmithError(f"{_name(source)} is not a picture. {error}") from error


def _open_image(file: BinaryIO, source: PathLike | bytes, max_pixels: int) -> ImageFile.ImageFile:
    kinds = sorted(set(FORMATS.values()) - {"NPY"})
    file.seek(0)
    if file.read(12)[4:] in (b"ftyp" + brand for brand in _HEIF_BRANDS):
        require_extra("heic", f"{_name(source)} is a phone photo (HEIC), which")
        from pillow_heif import register_heif_opener

        register_heif_opener()
        kinds.append("HEIF")
    image = Image.open(file, formats=kinds)
    _require_within(image.size, max_pixels, source)
    return image


@contextmanager
def _opened_file(source: PathLike | bytes, max_pixels: int) -> Iterator[BinaryIO]:
    """Whatever a decoder raises inside the block becomes a plain message."""
    name = _name(source)
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            yield file
    except Image.DecompressionBombError as error:
        raise _too_large(source, max_pixels) from error
    except (TypeError, LookupError, struct.error) as error:
        raise SketchsmithError(f"{name} cannot be read: it is cut off or damaged.") from error
    except MemoryError as error:
        raise SketchsmithError(f"{name} cannot be read: there is not enough memory.") from error
    except Image.UnidentifiedImageError as error:
        raise SketchsmithError(
            f"{name} is not a picture that can be read (PNG, JPEG, WebP, AVIF, HEIC, TIFF, BMP, GIF, "
            "PPM or NPY)."
        ) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        reason = str(getattr(error, "strerror", None) or error).strip().removesuffix(".")
        raise SketchsmithError(f"{name} cannot be read: {reason}.") from error


def _name(source: PictureSource) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else "The image"


def _several(source: PathLike | bytes, parts: str) -> SketchsmithError:
    return SketchsmithError(
        f"{_name(source)} has several {parts}, and one picture is needed here. "
        "Save each as a file of its own. Only the translate command takes them together."
    )


def _too_large(source: PathLike | bytes, max_pixels: int) -> SketchsmithError:
    return SketchsmithError(f"{_name(source)} is over the limit of {max_pixels:,} pixels.")


def _require_within(size: Sequence[int], max_pixels: int, source: PathLike | bytes) -> None:
    """`size` is the width, the height and any channels. Each four channels count as a pixel."""
    if math.prod(size[:2]) * max(1, math.prod(size[2:]) / 4) > max_pixels:
        raise _too_large(source, max_pixels)


def _decode(image: ImageFile.ImageFile, file: BinaryIO) -> Raster:
    """The page that `image` stands on."""
    if image.mode in ("RGB", "RGBA") and _has_16_bits(image, file):
        return _deep_colour(image, file)
    ImageOps.exif_transpose(image, in_place=True)
    return _as_raster(image)


def _has_16_bits(image: Image.Image, file: BinaryIO) -> bool:
    if image.format == "PNG":
        file.seek(_PNG_DEPTH_AT)
        return file.read(1) == bytes([16])
    return image.format == "TIFF" and 16 in np.ravel(image.getexif().get(ExifTags.Base.BitsPerSample, 8))


def _as_raster(image: Image.Image) -> Raster:
    if image.mode.startswith("I") or image.mode == "F":
        return _deep_grey(image)
    profile, palette = image.info.get("icc_profile"), image.getpalette() if image.mode == "P" else None
    plain = "L" if image.mode in ("1", "L", "LA") else "RGB"
    opacity = None
    if image.has_transparency_data:
        image = image.convert(f"{plain}A")
        image, opacity = image.convert(plain), image.getchannel("A")
    if profile:
        image = _to_srgb(image if image.mode == "CMYK" else image.convert(plain), profile)
    samples = from_pillow(image if image.mode == plain else image.convert(plain))
    if opacity is not None:
        return Raster(np.dstack([samples, np.asarray(opacity)]), layout="alpha")
    return Raster(samples, palette=() if profile else tuple(palette or ()))


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    except ImageCms.PyCMSError:
        return image  # Viewers ignore a profile that is broken or does not fit the picture.


def _deep_grey(image: Image.Image) -> Raster:
    """Pillow's own conversion would clip these at 255."""
    samples = as_numbers(np.array(image)[..., None])
    if image.mode == "I" and image.format == "PPM":  # Pillow widens its 16 bits to 32.
        samples = samples.astype(np.uint16)
    if "transparency" in image.info:
        samples[samples == image.info["transparency"]] = 65535
    return Raster(samples)


def _deep_colour(image: Image.Image, file: BinaryIO) -> Raster:
    """Pillow would keep only the high byte of each channel."""
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if image.format == "PNG":
        file.seek(0)
        samples = imagecodecs.png_decode(file.read())
    else:
        import tifffile  # Imported late: it is slow to load, and few pictures need it.

        with tifffile.TiffFile(file, offset=0) as tiff:
            samples = tiff.pages[image.tell()].asarray()
    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2:
        samples = samples.transpose(1, 2, 0)
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    samples = samples[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]
    samples = np.array(samples, order="C")
    if (profile := image.info.get("icc_profile")) and samples.shape[2] >= 3:
        # Colour management works on 8 bits here, so its correction is added to the finer levels.
        coarse = as_picture(samples[..., :3])
        correction = np.asarray(_to_srgb(to_pillow(coarse), profile), np.int32) - coarse
        samples[..., :3] = (samples[..., :3] + 257 * correction).clip(0, 65535)
    return Raster(samples, layout="picture" if samples.shape[2] % 2 else "alpha")
