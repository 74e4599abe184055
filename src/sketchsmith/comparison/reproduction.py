"""The CSGAN paper's Tables III and IV, from its two data sets as their makers publish them."""

import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from sketchsmith.comparison import compare
from sketchsmith.comparison.entries import PUBLISHED_METHODS
from sketchsmith.comparison.table import Comparison
from sketchsmith.errors import SketchsmithError, name_some, require_extra
from sketchsmith.images import list_images
from sketchsmith.inference.model_file import Direction
from sketchsmith.recipes.options import ReproduceOptions
from sketchsmith.utils.files import PathLike, write_atomically
from sketchsmith.utils.keywords import takes
from sketchsmith.utils.memory import collection_paused

PUBLISHED_SSIM = {
    "cuhk": dict(zip(PUBLISHED_METHODS, (0.5398, 0.6056, 0.6359, 0.6537, 0.6409, 0.6616), strict=True)),
    "facades": dict(zip(PUBLISHED_METHODS, (0.1378, 0.2106, 0.0324, 0.0678, 0.1764, 0.2183), strict=True)),
}

Arrangement = dict[Path, Path]
"""For each name in the arranged data set, the published file."""


@takes(ReproduceOptions)
def reproduce(
    out: PathLike,
    *,
    cuhk: PathLike | None = None,
    facades: PathLike | None = None,
    **options: Unpack[ReproduceOptions],
) -> dict[str, Comparison]:
    """Compare `methods` on each data set that is given, as a folder or an archive. CSGAN on CUHK runs first.

    Further keywords are those of `compare`.
    """
    require_extra("train", "Reproducing")
    with collection_paused():
        from sketchsmith.training.hardware import choose_device

    tasks: dict[str, tuple[PathLike | None, Callable[[Path], Arrangement], Direction]] = {
        "cuhk": (cuhk, _arrange_cuhk, "AtoB"),
        "facades": (facades, _arrange_facades, "BtoA"),
    }
    if not cuhk and not facades:
        raise SketchsmithError("Name a data set, with --cuhk, --facades or both.")
    options["methods"] = options["methods"] or PUBLISHED_METHODS[::-1]
    options["preset"] = options["preset"] or "paper"
    full_length = options["preset"] == "paper" and not any(
        options.get(unit) for unit in ("minutes", "epochs", "steps")
    )
    if full_length and not options["device"] and choose_device(None).type == "cpu":
        raise SketchsmithError(
            "There is no GPU here, and each run would take a day or more. To go on, add --device cpu."
        )
    data = {
        name: _prepare(Path(given), arrange, Path(out, "data", name))
        for name, (given, arrange, _) in tasks.items()
        if given
    }
    comparisons = {}
    for name, folder in data.items():
        found = compare(folder, Path(out, name), direction=tasks[name][2], score_size=256, **options)
        comparisons[name] = replace(found, published_ssim=PUBLISHED_SSIM[name])
        comparisons[name].write()
    return comparisons


def _prepare(given: Path, arrange: Callable[[Path], Arrangement], folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        for name, file in arrange(_opened(given, Path(scratch))).items():
            if not (folder / name).exists():
                write_atomically(folder / name, file.read_bytes())
            elif (folder / name).read_bytes() != file.read_bytes():
                raise SketchsmithError(f"{folder} holds other pictures than {given}. Choose another --out.")
    return folder


def _opened(given: Path, scratch: Path) -> Path:
    if given.is_dir():
        return given
    if not given.is_file():
        raise SketchsmithError(f"There is no file or folder {given}.")
    try:
        if zipfile.is_zipfile(given):
            shutil.unpack_archive(given, scratch, "zip")
        else:
            with tarfile.open(given) as archive:
                archive.extractall(scratch, filter="data")
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise SketchsmithError(f"{given} is not a whole tar or zip archive.") from error
    return scratch


def _arrange_cuhk(root: Path) -> Arrangement:
    """CSGAN trains on 100 pairs and tests on 88, the other way round from the published split."""
    arranged = {}
    for file in list_images(root):
        where, stem = str(file.parent.relative_to(root)).lower(), file.stem.lower()
        if ("train" in where) != ("test" in where):
            person = re.sub(r"^([fm])2", r"\1", stem.removesuffix("-sz1"))
            folder = ("test" if "train" in where else "train") + ("A" if stem.endswith("-sz1") else "B")
            arranged[Path(folder, person + file.suffix.lower())] = file
    people = {
        domain: {(one.parent.name[:-1], one.stem) for one in arranged if one.parent.name[-1] == domain}
        for domain in "AB"
    }
    if {split for split, _ in people["A"] & people["B"]} != {"train", "test"}:
        raise SketchsmithError(
            f"{root} is not the CUHK student set: it should hold folders of training and testing "
            "photos and sketches, with names such as f-005-01.jpg and F2-005-01-sz1.jpg."
        )
    if alone := sorted(person for _, person in people["A"] ^ people["B"]):
        raise SketchsmithError(f"In {root}, these lack their photo or their sketch: {name_some(alone)}.")
    return arranged


def _arrange_facades(root: Path) -> Arrangement:
    """CSGAN tests on all that it does not train on: the 100 of val and the 106 of test."""
    parts = {"train": "train", "val": "test", "test": "test"}
    arranged = {
        Path(parts[part], f"{part}-{file.name}"): file
        for file in list_images(root)
        if (part := file.parent.name.lower()) in parts
    }
    if {name.parent.name for name in arranged} != {"train", "test"}:
        raise SketchsmithError(
            "That is not the Facades data set: it should hold train/, with val/ and test/."
        )
    return arranged
