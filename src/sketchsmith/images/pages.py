"""Which pictures an opened file holds, and how large each is meant to be printed."""

import re
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from PIL import ExifTags, Image

from sketchsmith.images.raster import Dpi

_Tag = ExifTags.Base
_REDUCED_OR_MASK = 0b101  # Bits of NewSubfileType.
_MOST_PREVIEWS = 64
_DPI_OF_UNIT = {2: 1.0, 3: 2.54}  # Inches and centimetres.
_MOST_DPI = 100_000_000  # PNG holds no more.


def has_frames(image: Image.Image) -> bool:
    return image.format in ("GIF", "PNG", "WEBP", "AVIF") and getattr(image, "is_animated", False)


def list_pages(image: Image.Image, most: int | None = None) -> list[int]:
    """Where to seek for each page. Thumbnails, pyramid levels and a JPEG's previews are not pages."""
    if image.format == "TIFF":
        # A file may call its only picture a preview.
        return list(islice(_tiff_pages(image), most)) or [0]
    return list(range(getattr(image, "n_frames", 1)))[:most] if image.format == "HEIF" else [0]


def _tiff_pages(image: Any) -> Iterator[int]:
    stated = re.match(r"ImageJ=.*?\bimages=(\d+)", str(image.tag_v2.get(_Tag.ImageDescription)), re.DOTALL)
    if stated and int(stated[1]) > 1 and not image.is_animated:
        raise ValueError(f"it is an ImageJ stack of {stated[1]} pictures that lists only its first")
    size, previews = None, 0
    for index in count():
        try:
            image.seek(index)
        except EOFError:
            return
        except TypeError as error:  # Pillow's answer to a page that is not there.
            raise ValueError(f"it is cut off or damaged after page {index}") from error
        if previews < _MOST_PREVIEWS and _is_preview(image, size):
            previews += 1
        else:
            size, previews = image.size, 0
            yield index


def _is_preview(image: Any, page_size: tuple[int, int] | None) -> bool:
    tags = image.tag_v2
    if tags.get(_Tag.NewSubfileType, 0) & _REDUCED_OR_MASK or tags.get(_Tag.SubfileType) == 2:
        return True
    if page_size is None or _Tag.TileWidth not in tags:
        return False
    # Slide scanners leave the levels of a tiled pyramid unmarked.
    factor = round(max(page_size) / max(image.size))
    return factor > 1 and all(
        abs(old / factor - new) <= 1 for old, new in zip(page_size, image.size, strict=True)
    )


def read_dpi(image: Image.Image) -> Dpi | None:
    """Of the current page, as it is viewed. Ask before the page is turned upright."""
    tags = image.getexif()
    # For a TIFF, Pillow's own figure may be that of an earlier page.
    dpi = None if image.format == "TIFF" else image.info.get("dpi")
    try:
        if dpi is None:
            scale = _DPI_OF_UNIT[tags.get(_Tag.ResolutionUnit, 2)]
            dpi = tags[_Tag.XResolution] * scale, tags[_Tag.YResolution] * scale
        across, down = map(float, dpi)
    except KeyError, TypeError, ValueError, ZeroDivisionError:
        return None
    if not all(1 < each < _MOST_DPI for each in (across, down)):
        return None
    return (down, across) if tags.get(_Tag.Orientation) in (5, 6, 7, 8) else (across, down)
