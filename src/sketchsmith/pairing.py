"""Pairing files by name, and taking one half of a side-by-side pair."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Samples

Half = Literal["left", "right"]


class Matches(NamedTuple):
    pairs: list[tuple[Path, Path]]
    unmatched: list[Path]


def stem_key(file: Path, root: Path = Path()) -> str:
    """A name under `root` without its extension, blind to case and to how the system stores accents."""
    # On text, which is several times faster than pathlib over 100,000 files.
    name = "/".join(file.parts[len(root.parts) :]).removesuffix(file.suffix)
    return unicodedata.normalize("NFC", name).casefold()


def match_by_stem(root_a: Path, files_a: Sequence[Path], root_b: Path, files_b: Sequence[Path]) -> Matches:
    by_stem_a, by_stem_b = _by_stem(root_a, files_a), _by_stem(root_b, files_b)
    if not by_stem_a.keys() & by_stem_b.keys():
        by_stem_a, by_stem_b = _without_side_marks(by_stem_a), _without_side_marks(by_stem_b)
    pairs = []
    for stem in sorted(by_stem_a.keys() & by_stem_b.keys()):
        for candidates in (by_stem_a[stem], by_stem_b[stem]):
            if len(candidates) > 1:
                raise SketchsmithError(
                    f"{name_some(candidates)} have the same name, so it is unclear which to pair. Rename one."
                )
        pairs.append((by_stem_a[stem][0], by_stem_b[stem][0]))
    paired = {file for pair in pairs for file in pair}
    return Matches(pairs, [file for file in (*files_a, *files_b) if file not in paired])


def _by_stem(root: Path, files: Sequence[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for file in files:
        found[stem_key(file, root)].append(file)
    return found


def _without_side_marks(by_stem: dict[str, list[Path]]) -> dict[str, list[Path]]:
    """CycleGAN's own data sets name the two sides of a pair 12_A and 12_B."""
    found: dict[str, list[Path]] = defaultdict(list)
    for stem, files in by_stem.items():
        found[re.sub("_[ab]$", "", stem)] += files
    return found


def take_half(picture: Samples, half: Half | None) -> Samples:
    if half is None:
        return picture
    width = max(1, picture.shape[1] // 2)
    return picture[:, :width] if half == "left" else picture[:, -width:]


def name_some(things: Iterable[object], most: int = 5) -> str:
    names = [str(thing) for thing in things]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
