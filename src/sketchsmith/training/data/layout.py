"""Finding the training pictures in a folder. Folders named `val` and `test` are never read."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sketchsmith.errors import SketchsmithError
from sketchsmith.files import PathLike
from sketchsmith.images import is_clutter, list_images

_TWO_FOLDERS = ("train{}", "train/{}", "train_{}", "{}/train", "{}")
_FORMS = "trainA/ and trainB/, train/A/ and train/B/, train_A/ and train_B/, or side-by-side pairs in train/"


@dataclass(frozen=True)
class Layout:
    """The folder of each side. They are the same folder for side-by-side pairs, with A on the left."""

    a: Path
    b: Path

    @property
    def side_by_side(self) -> bool:
        return self.a == self.b


def find_layout(data: PathLike | Sequence[PathLike]) -> Layout:
    """`data` is a data set's folder, or the folders of A and B."""
    folders = [Path(data)] if isinstance(data, str | os.PathLike) else [Path(folder) for folder in data]
    for folder in folders:
        if not folder.is_dir():
            raise SketchsmithError(f"There is no folder {folder}.")
    if len(folders) == 2 and not folders[0].samefile(folders[1]):
        return Layout(*folders)
    if len(folders) != 1:
        raise SketchsmithError("Name one data folder, or two different folders: A and then B.")
    (root,) = folders
    for pattern in _TWO_FOLDERS:
        a, b = (_descend(root, pattern.format(side)) for side in "AB")
        if a and b:
            return Layout(a, b)
        if (found := a or b) and pattern != "{}":
            raise SketchsmithError(
                f"{root} has {found.relative_to(root)}, but no {pattern.format('B' if a else 'A')}."
            )
    if train := _descend(root, "train"):
        return Layout(train, train)
    if not _subfolders(root) and list_images(root):
        return Layout(root, root)
    raise SketchsmithError(
        f"No training pictures found in {root}. It should hold {_FORMS}. Or name two folders."
    )


def _subfolders(folder: Path) -> list[Path]:
    return [child for child in sorted(folder.iterdir()) if child.is_dir() and not is_clutter(child.name)]


def _descend(root: Path, relative: str) -> Path | None:
    """The folder at `relative`, whatever its case."""
    for part in relative.split("/"):
        named = [child for child in _subfolders(root) if child.name.casefold() == part.casefold()]
        if not named:
            return None
        root = named[0]
    return root
