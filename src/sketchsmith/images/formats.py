"""Which files are pictures."""

import os
from collections.abc import Iterable
from pathlib import Path

from sketchsmith.images.contact_sheet import is_contact_sheet
from sketchsmith.utils.files import is_clutter

FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jfif": "JPEG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".gif": "GIF",
    ".ppm": "PPM",
    ".pgm": "PPM",
    ".avif": "AVIF",
    ".npy": "NPY",
}
"""The kinds that are both read and written, with Pillow's name for those that it knows."""

PHONE_SUFFIXES = (".heic", ".heif")


def list_images(folder: Path, also: Iterable[str] = ()) -> list[Path]:
    """Every picture file under `folder`, sub-folders included, sorted. `also` adds other suffixes."""
    return only_images(list_files(folder), also)


def only_images(files: Iterable[Path], also: Iterable[str] = ()) -> list[Path]:
    suffixes = (*FORMATS, *PHONE_SUFFIXES, *also)
    found = [file for file in files if file.name.lower().endswith(suffixes) and not is_contact_sheet(file)]
    # An array with the name of a picture beside it is some tool's notes on that picture.
    arrays = {file.with_suffix(""): file for file in found if file.name.lower().endswith(".npy")}
    if not arrays:
        return found
    notes = {arrays.get(file.with_suffix("")) for file in found if file.suffix.lower() != ".npy"}
    return [file for file in found if file not in notes]


def list_files(folder: Path) -> list[Path]:
    """Every file under `folder` but for clutter, sub-folders included, sorted."""
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # A link back up would list everything again.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        place = Path(parent)
        found += [place / name for name in names if not is_clutter(name)]
    # The order of paths themselves, without their slow comparisons.
    return sorted(found, key=lambda file: os.path.normcase(file).split(os.sep))  # noqa: PTH206
