"""Pairing files by name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.utils.files import stem_key


class Matches(NamedTuple):
    pairs: list[tuple[Path, Path]]
    unmatched: list[Path]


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
