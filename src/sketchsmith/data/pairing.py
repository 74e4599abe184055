"""Pairing files by name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product, takewhile
from pathlib import Path
from typing import NamedTuple

from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.utils.files import stem_key

_WORD = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)


class Matches(NamedTuple):
    pairs: list[tuple[Path, Path]]
    unmatched: list[Path]
    by_affix: bool = False
    """Whether the names match only without a prefix or suffix that all of a folder's files share."""


ByStem = dict[str, list[Path]]


def match_by_stem(root_a: Path, files_a: Sequence[Path], root_b: Path, files_b: Sequence[Path]) -> Matches:
    by_stem_a, by_stem_b = _by_stem(root_a, files_a), _by_stem(root_b, files_b)
    if not by_stem_a.keys() & by_stem_b.keys():
        by_stem_a, by_stem_b = _without_domain_marks(by_stem_a), _without_domain_marks(by_stem_b)
    if by_affix := not by_stem_a.keys() & by_stem_b.keys():
        options = product(_without_affixes(by_stem_a), _without_affixes(by_stem_b))
        by_stem_a, by_stem_b = max(options, key=lambda both: len(both[0].keys() & both[1].keys()))
    pairs = []
    for stem in sorted(by_stem_a.keys() & by_stem_b.keys()):
        for candidates in (by_stem_a[stem], by_stem_b[stem]):
            if len(candidates) > 1:
                raise SketchsmithError(
                    f"{name_some(candidates)} have the same name, so it is unclear which to pair. Rename one."
                )
        pairs.append((by_stem_a[stem][0], by_stem_b[stem][0]))
    paired = {file for pair in pairs for file in pair}
    return Matches(pairs, [file for file in (*files_a, *files_b) if file not in paired], by_affix)


def _by_stem(root: Path, files: Sequence[Path]) -> ByStem:
    found = defaultdict(list)
    for file in files:
        found[stem_key(file, root)].append(file)
    return found


def _without_domain_marks(by_stem: ByStem) -> ByStem:
    """CycleGAN's own data sets name the two sides of a pair 12_A and 12_B."""
    found: ByStem = defaultdict(list)
    for stem, files in by_stem.items():
        found[re.sub("_[ab]$", "", stem)] += files
    return found


def _without_affixes(by_stem: ByStem) -> list[ByStem]:
    """The names as they are, and less the words that all begin or end with, as in img_001_input."""
    parts = {stem: (stem.rpartition("/")[0], _WORD.findall(stem.rpartition("/")[2])) for stem in by_stem}
    names = [words for _, words in parts.values()]
    if len(names) < 2:
        return [by_stem]
    shared = [_count_shared([words[::way] for words in names]) for way in (1, -1)]
    # Where one folder has stray files, fewer of its words are shared than of the other's.
    starts, ends = ({0, *range(max(0, count - 2), count + 1)} for count in shared)
    return [
        {
            f"{folder}/{''.join(words[start : len(words) - end])}": by_stem[stem]
            for stem, (folder, words) in parts.items()
        }
        for start, end in product(sorted(starts), sorted(ends))
        if start + end < min(map(len, names))
    ] or [by_stem]


def _count_shared(names: list[list[str]]) -> int:
    return sum(1 for _ in takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False)))
