"""Finding the pictures of a data set in its folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sketchsmith.data.domains import Domain
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import is_clutter, list_images
from sketchsmith.utils.files import PathLike, as_paths

_TWO_FOLDERS = ("{split}{side}", "{split}/{side}", "{split}_{side}", "{side}/{split}")
_UNNAMED = re.compile(r"(train|test|val|trainset|domain)?[ _-]?[ab]?", re.IGNORECASE)
_FORMS = "trainA/ and trainB/, train/A/ and train/B/, train_A/ and train_B/, or side-by-side pairs in train/"


@dataclass(frozen=True)
class Layout:
    """The folder of each side. They are the same folder for side-by-side pairs, with A on the left."""

    a: Path
    b: Path
    paired: bool | None = None
    """Whether they are pairs, if the form that they came in says so."""

    @property
    def side_by_side(self) -> bool:
        return self.a == self.b

    @property
    def names(self) -> dict[Domain, str] | None:
        """The innermost folder names that tell the sides apart, unless they say no more than A and B."""
        inside_out = (reversed(folder.absolute().parts) for folder in (self.a, self.b))
        a, b = next(((a, b) for a, b in zip(*inside_out, strict=False) if a != b), ("", ""))
        if _UNNAMED.fullmatch(a) or _UNNAMED.fullmatch(b):
            return None
        # A folder's name need not be valid Unicode, and a model's metadata must be.
        return {"a": a.encode(errors="replace").decode(), "b": b.encode(errors="replace").decode()}


def find_layout(data: PathLike | Sequence[PathLike]) -> Layout:
    """The training pictures. `data` is a data set's folder, or the folders of A and B."""
    folders = as_paths(data)
    for folder in folders:
        if not folder.is_dir():
            raise SketchsmithError(f"There is no folder {folder}.")
    if len(folders) == 2 and not folders[0].samefile(folders[1]):
        return Layout(folders[0], folders[1])
    if len(folders) != 1:
        raise SketchsmithError("Name one data folder, or two different folders: A and then B.")
    (root,) = folders
    if found := find_split(root, "train"):
        return found
    if (a := _descend(root, "A")) and (b := _descend(root, "B")):
        return Layout(a, b)
    if not _subfolders(root) and list_images(root):
        return Layout(root, root)
    raise SketchsmithError(
        f"No training pictures found in {root}. It should hold {_FORMS}. Or name two folders."
    )


def find_split(root: Path, split: str, *, partial: bool = False) -> Layout | None:
    """The part named `split`, such as train or val, if it is there. A `partial` one may lack a side."""
    for pattern in _TWO_FOLDERS:
        names = [pattern.format(split=split, side=side) for side in "AB"]
        a, b = (_descend(root, name) for name in names)
        if (a and b) or (partial and (a or b)):
            return Layout(a or root / names[0], b or root / names[1])
        if a or b:
            present, absent = names if a else reversed(names)
            raise SketchsmithError(f"{root} has {present}, but no {absent}.")
    folder = _descend(root, split)
    return Layout(folder, folder) if folder else None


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
