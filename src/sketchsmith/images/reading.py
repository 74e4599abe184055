"""From files as people really save them to what a viewer would show, on white."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps, ImageSequence

from sketchsmith.errors import SketchsmithError, require_extra
from sketchsmith.images.arrays import Picture, Samples, as_picture, to_pillow
from sketchsmith.images.formats import FORMATS
from sketchsmith.images.pages import Page, has_frames, list_pages, read_dpi
from sketchsmith.utils.files import PathLike

PictureSource = PathLike | bytes | Image.Image | np.ndarray

MAX_PIXELS = 100_000_000

_PNG_DEPTH_AT = 24
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")

# MAX_PIXELS is the limit here. Pillow would also warn, from a little below it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# Pillow warns of a TIFF that is cut off, and then raises the error that is reported.
warnings.filterwarnings("ignore", "Corrupt EXIF data|Truncated File Read", module="PIL")


class Contents(NamedTuple):
    pages: int = 1
    animated: bool = False


def read_image(source: PictureSource, *, max_pixels: int = MAX_PIXELS) -> Picture:
    """A path, a file's bytes, a Pillow image or an array, as 8-bit RGB."""
    return as_picture(read_samples(source, max_pixels=max_pixels))


def read_samples(source: PictureSource, *, max_pixels: int = MAX_PIXELS) -> Samples:
    """As `read_image`, but one channel stays one channel, and 16 bits stay 16 bits.

    A file of several pages or frames is refused. A Pillow image is read at the one that it stands on.
    """
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        return _as_viewed(ImageOps.exif_transpose(source))
    with _opened(source, max_pixels) as (image, file):
        pages = list_pages(image, most=2)
        if len(pages) > 1 or has_frames(image):
            raise _several(source, "pages" if len(pages) > 1 else "frames")
        image.seek(pages[0])
        _require_within(image, max_pixels, source)
        return _decode(image, file)


def read_pages(path: Path) -> Iterator[Page]:
    """Each page of a still picture's file, one at a time. Most files have one."""
    with _opened(path, MAX_PIXELS) as (image, file):
        if has_frames(image):
            raise _several(path, "frames")
        for index in list_pages(image):
            image.seek(index)
            _require_within(image, MAX_PIXELS, path)
            dpi = read_dpi(image)
            yield Page(_decode(image, file), dpi)


def read_contents(path: Path) -> Contents:
    """What a file holds, from its headers. A bad one counts as a still: reading it will say why."""
    try:
        with _opened(path, MAX_PIXELS) as (image, _):
            return Contents(len(list_pages(image)), has_frames(image))
    except SketchsmithError:
        return Contents()


def is_animated(path: Path) -> bool:
    return read_contents(path).animated


def read_frames(path: Path) -> Iterator[tuple[Picture, int]]:
    """Each frame of an animated picture, with how many milliseconds it is shown."""
    with _opened(path, MAX_PIXELS) as (image, _):
        # An animated PNG may begin with a stand-in, for viewers that cannot play it.
        first = int(image.info.get("default_image", False))
        for frame in islice(ImageSequence.Iterator(image), first, None):
            picture = as_picture(_as_viewed(frame))
            # Viewers show a frame of 10 ms or less for 100.
            duration = round(frame.info.get("duration", 0))
            yield picture, duration if duration > 10 else 100


@contextmanager
def _opened(source: PathLike | bytes, max_pixels: int) -> Iterator[tuple[ImageFile.ImageFile, BinaryIO]]:
    """Pillow decodes late, so what goes wrong inside the block gets a plain message too."""
    name = _name(source)
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            kinds = sorted(set(FORMATS.values()))
            if file.read(12)[4:] in (b"ftyp" + brand for brand in _HEIF_BRANDS):
                require_extra("heic", f"{name} is a phone photo (HEIC), which")
                from pillow_heif import register_heif_opener

                register_heif_opener()
                kinds.append("HEIF")
            image = Image.open(file, formats=kinds)
            _require_within(image, max_pixels, source)
            yield image, file
    except Image.DecompressionBombError as error:
        raise _too_large(source, max_pixels) from error
    except (TypeError, LookupError, struct.error) as error:
        raise SketchsmithError(f"{name} cannot be read: it is cut off or damaged.") from error
    except MemoryError as error:
        raise SketchsmithError(f"{name} cannot be read: there is not enough memory.") from error
    except Image.UnidentifiedImageError as error:
        raise SketchsmithError(
            f"{name} is not a picture that can be read (PNG, JPEG, WebP, AVIF, HEIC, TIFF, BMP, GIF or PPM)."
        ) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        reason = str(getattr(error, "strerror", None) or error).strip().removesuffix(".")
        raise SketchsmithError(f"{name} cannot be read: {reason}.") from error


def _name(source: PathLike | bytes) -> str:
    return "The image" if isinstance(source, bytes) else str(source)


def _several(source: PathLike | bytes, parts: str) -> SketchsmithError:
    return SketchsmithError(
        f"{_name(source)} has several {parts}, and one picture is needed here. "
        "Save each as a file of its own. Only the translate command takes them together."
    )


def _too_large(source: PathLike | bytes, max_pixels: int) -> SketchsmithError:
    return SketchsmithError(f"{_name(source)} is over the limit of {max_pixels:,} pixels.")


def _require_within(image: Image.Image, max_pixels: int, source: PathLike | bytes) -> None:
    if image.width * image.height > max_pixels:
        raise _too_large(source, max_pixels)


def _decode(image: ImageFile.ImageFile, file: BinaryIO) -> Samples:
    """The page that `image` stands on."""
    if image.mode in ("RGB", "RGBA") and _has_16_bits(image, file):
        return _deep_colour(image, file)
    ImageOps.exif_transpose(image, in_place=True)
    return _as_viewed(image)


def _has_16_bits(image: Image.Image, file: BinaryIO) -> bool:
    if image.format == "PNG":
        file.seek(_PNG_DEPTH_AT)
        return file.read(1) == bytes([16])
    return image.format == "TIFF" and 16 in np.ravel(image.getexif().get(ExifTags.Base.BitsPerSample, 8))


def _from_array(array: np.ndarray) -> Samples:
    shaped = np.atleast_3d(array)
    if (
        array.dtype not in (np.uint8, np.uint16)
        or array.ndim not in (2, 3)
        or shaped.shape[2] > 4
        or not array.size
    ):
        raise SketchsmithError(
            "An image array must be uint8 or uint16, shaped (height, width) or (height, width, 1 to 4), "
            f"not {array.dtype} {array.shape}."
        )
    return _on_white(shaped)


def _on_white(samples: Samples) -> Samples:
    """Of two or four channels, the last is opacity."""
    if samples.shape[2] % 2:
        return samples
    white = np.iinfo(samples.dtype).max
    flat = np.empty_like(samples[..., :-1])
    for channel in range(flat.shape[2]):  # One at a time, to spare memory on large pictures.
        ink = (white - samples[..., channel]).astype(np.uint32) * samples[..., -1]
        flat[..., channel] = white - (ink + white // 2) // white
    return flat


def _as_viewed(image: Image.Image) -> Samples:
    if image.mode.startswith("I") or image.mode == "F":
        return _deep_grey(image)
    profile = image.info.get("icc_profile")
    plain = "L" if image.mode in ("1", "L", "LA") else "RGB"
    opacity = None
    if image.has_transparency_data:
        image = image.convert(f"{plain}A")
        image, opacity = image.convert(plain), image.getchannel("A")
    if profile:
        image = _to_srgb(image if image.mode == "CMYK" else image.convert(plain), profile)
    samples = np.atleast_3d(np.array(image if image.mode == plain else image.convert(plain)))
    return samples if opacity is None else _on_white(np.dstack([samples, np.asarray(opacity)]))


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    except ImageCms.PyCMSError:
        return image  # Viewers ignore a profile that is broken or does not fit the picture.


def _deep_grey(image: Image.Image) -> Samples:
    """Pillow's own conversion would clip these at 255."""
    levels, white = np.array(image), 1 if image.mode == "F" else 65535
    if not 0 <= levels.min() <= levels.max() <= white:
        raise ValueError(f"its values run from {levels.min():g} to {levels.max():g}, not within 0 to {white}")
    samples = (np.rint(levels * 65535) if image.mode == "F" else levels).astype(np.uint16)
    if "transparency" in image.info:
        samples[levels == image.info["transparency"]] = 65535
    return samples[..., None]


def _deep_colour(image: Image.Image, file: BinaryIO) -> Samples:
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
    samples = _on_white(samples)
    if (profile := image.info.get("icc_profile")) and samples.shape[2] == 3:
        # Colour management works on 8 bits here, so its correction is added to the finer levels.
        coarse = as_picture(samples)
        correction = np.asarray(_to_srgb(to_pillow(coarse), profile), np.int32) - coarse
        samples = (samples + 257 * correction).clip(0, 65535).astype(np.uint16)
    return np.ascontiguousarray(samples)
