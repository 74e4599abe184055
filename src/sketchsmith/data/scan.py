"""A first look at a data set: which files there are, how large, and whether they are pairs."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sketchsmith.data.domains import DOMAINS, Domain
from sketchsmith.data.glimpse import Glimpse, take_glimpses
from sketchsmith.data.layout import Layout
from sketchsmith.data.pair_detection import BEYOND_CHANCE, FEWEST_TO_TELL, match_significance
from sketchsmith.data.pair_list import read_pair_list
from sketchsmith.data.pairing import Matches, match_by_stem
from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.images import Half, Raster, list_images, read_raster
from sketchsmith.recipes.options import Pairing
from sketchsmith.utils.files import read_text
from sketchsmith.utils.outputs import digest, file_digest
from sketchsmith.utils.parallel import attempt_each, map_each
from sketchsmith.utils.sampling import subsample

_SAMPLE = 64
_FINGERPRINT_MARK = "whole:"
_INSIST = "If they really are pairs, add --pairing paired."


class Source(NamedTuple):
    path: Path
    half: Half | None = None
    in_memory: Callable[[], Raster] | None = None
    """Gives a picture that is no file. `path` then only names it."""

    def read(self) -> Raster:
        return (self.in_memory() if self.in_memory else read_raster(self.path)).half(self.half)


def read_together(sources: Sequence[Source]) -> list[Raster]:
    """The halves of a side-by-side file are decoded once."""
    files = {path: read_raster(path) for path in dict.fromkeys(source.path for source in sources)}
    return [files[source.path].half(source.half) for source in sources]


@dataclass(frozen=True)
class DatasetScan:
    layout: Layout
    sources: dict[Domain, list[Source]]
    """For paired data, partners have the same index."""
    paired: bool
    reason: str
    """Why the data is taken as paired, or not."""
    glimpses: dict[Domain, list[Glimpse]]
    """Of a sample. For paired data, partners have the same index."""
    unmatched: list[Path]
    singles: dict[Domain, list[Source]] = field(default_factory=lambda: {"a": [], "b": []})
    """The pictures that a list of pairs leaves without a partner."""

    def set_aside(self, every: int) -> tuple[DatasetScan, DatasetScan]:
        """The same without every n-th source, and those alone. No file of theirs stays in the rest."""
        aside = {domain: self.sources[domain][every - 1 :: every] for domain in DOMAINS}
        taken = {source for domain in DOMAINS for source in aside[domain]}
        if self.paired:
            pairs = [pair for pair in zip(*self.sources.values(), strict=True) if taken.isdisjoint(pair)]
            rest = {domain: [pair[index] for pair in pairs] for index, domain in enumerate(DOMAINS)}
        else:
            rest = {domain: [one for one in self.sources[domain] if one not in taken] for domain in DOMAINS}
        return replace(self, sources=rest), replace(self, sources=aside, singles={"a": [], "b": []})

    @cached_property
    def fingerprint(self) -> str:
        """Of every picture's bytes and of the metadata. It stays the same when the folder is moved."""
        files = [source.path for domain in DOMAINS for source in self.sources[domain] + self.singles[domain]]
        distinct = list(dict.fromkeys(files))
        chunks = [distinct[start : start + 256] for start in range(0, len(distinct), 256)]
        hashed = map_each(lambda chunk: list(map(file_digest, chunk)), chunks, "Checking", quiet=True)
        digests = dict(zip(distinct, chain.from_iterable(hashed), strict=True))
        metadata = [folder / "metadata.jsonl" for folder in (self.layout.a, self.layout.b)]
        lines = [read_text(file).split() if file.is_file() else [] for file in metadata]
        return _FINGERPRINT_MARK + digest(str([[digests[file] for file in files], lines]))

    def has_fingerprint(self, stored: str) -> bool:
        """Version 1 checkpoints and comparisons stored that of a sample."""
        if stored.startswith(_FINGERPRINT_MARK):
            return stored == self.fingerprint
        sampled = hashlib.sha256()
        for domain in DOMAINS:
            sources = self.sources[domain] + self.singles[domain]
            sampled.update(str([source.path.stat().st_size for source in sources]).encode())
            for source in subsample(sources, 64):
                sampled.update(source.path.read_bytes())
        return stored == sampled.hexdigest()


def shapes_differ(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Whether two (width, height) are too unlike for the pictures to be laid over each other."""
    return abs(math.log(first[0] * second[1] / (first[1] * second[0]))) > 0.03


def list_sources(layout: Layout) -> dict[Domain, list[Source]]:
    halves: tuple[Half | None, ...] = ("left", "right") if layout.side_by_side else (None, None)
    return {
        domain: [Source(file, half) for file in list_images(folder)]
        for domain, folder, half in zip(DOMAINS, (layout.a, layout.b), halves, strict=True)
    }


def scan_dataset(layout: Layout, pairing: Pairing, pair_list: Path | None = None) -> DatasetScan:
    everything = list_sources(layout)
    files_a, files_b = ([source.path for source in everything[domain]] for domain in DOMAINS)
    if not files_a or not files_b:
        raise SketchsmithError(f"There are no pictures in {layout.b if files_a else layout.a}.")

    def unpaired(reason: str) -> DatasetScan:
        samples = {
            domain: [(one,) for one in subsample(everything[domain], _SAMPLE // 2)] for domain in DOMAINS
        }
        glimpses = {domain: [one for (one,) in _look_at(samples[domain])] for domain in DOMAINS}
        return DatasetScan(layout, everything, False, reason, glimpses, [])

    if pairing == "unpaired":
        return unpaired("as --pairing says")
    if layout.paired is False:
        if pairing == "paired":
            raise SketchsmithError(f"There are {len(files_a)} A and {len(files_b)} B pictures, so not pairs.")
        return unpaired("their numbers differ")
    if pair_list:
        listed = read_pair_list(pair_list, layout, {"a": files_a, "b": files_b})
        return _partly_paired(layout, everything, listed, f"as {pair_list.name} says")
    if layout.side_by_side:
        matches, reason = Matches([], []), "side by side"
        pairs = list(zip(*everything.values(), strict=True))
    else:
        matches, reason = match_by_stem(layout.a, files_a, layout.b, files_b), "by file name"
        pairs = [(Source(a), Source(b)) for a, b in matches.pairs]
        if not pairs and pairing == "paired":
            raise SketchsmithError(f"No file in {layout.a} has a partner of the same name in {layout.b}.")
        if pairing == "auto" and len(pairs) < min(len(files_a), len(files_b)) / 2:
            return unpaired(f"{f'only {len(pairs)}' if pairs else 'no'} file names match between the folders")
        reason += " apart from a prefix or suffix" * matches.by_affix

    scan = _paired(layout, pairs, reason, matches.unmatched)
    if layout.paired:
        return replace(scan, reason="as they were given")
    if pairing == "paired":
        return scan
    significance = match_significance(
        *([one.thumbnail for one in scan.glimpses[domain]] for domain in DOMAINS)
    )
    if significance is not None and significance > BEYOND_CHANCE:
        return replace(scan, reason=f"{reason}, and the pictures match")
    # Where the pictures cannot tell, equal names are believed, and names that only count alike are not.
    if matches.by_affix:
        return unpaired(
            f"no file names match but for a prefix or suffix, and the pictures do not. {_INSIST[:-1]}"
        )
    if significance is None or len(pairs) < FEWEST_TO_TELL:
        return scan
    if layout.side_by_side:
        raise SketchsmithError(
            f"The pictures in {layout.a} do not look like side-by-side pairs: "
            f"their halves do not match. {_INSIST}"
        )
    return unpaired(f"the file names match, but the pictures do not. {_INSIST[:-1]}")


def _paired(
    layout: Layout, pairs: Sequence[tuple[Source, ...]], reason: str, unmatched: list[Path]
) -> DatasetScan:
    seen = _look_at(subsample(pairs, _SAMPLE))
    sources = {domain: [pair[index] for pair in pairs] for index, domain in enumerate(DOMAINS)}
    glimpses = {domain: [pair[index] for pair in seen] for index, domain in enumerate(DOMAINS)}
    return DatasetScan(layout, sources, True, reason, glimpses, unmatched)


def _partly_paired(
    layout: Layout, everything: dict[Domain, list[Source]], listed: list[tuple[Path, Path]], reason: str
) -> DatasetScan:
    pairs = [(Source(a), Source(b)) for a, b in listed]
    partnered = {source for pair in pairs for source in pair}
    singles = {domain: [one for one in everything[domain] if one not in partnered] for domain in DOMAINS}
    return replace(_paired(layout, pairs, reason, []), singles=singles)


def _look_at(groups: Sequence[tuple[Source, ...]]) -> list[list[Glimpse]]:
    def look(number: int) -> list[Glimpse]:
        return take_glimpses(read_together(groups[number]), number)

    outcomes = list(attempt_each(look, range(len(groups)), "Looking", quiet=True))
    if not (seen := [outcome for outcome in outcomes if not isinstance(outcome, SketchsmithError)]):
        raise SketchsmithError(f"No training picture could be read. {name_some(outcomes, 2)}")
    return seen
