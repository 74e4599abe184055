"""A first look at a data set: which files there are, how large, and whether they are pairs."""

import hashlib
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sketchsmith.data.domains import DOMAINS, Domain
from sketchsmith.data.layout import Layout
from sketchsmith.data.pair_detection import MATCHING_ABOVE, edge_map, match_score
from sketchsmith.data.pair_list import read_pair_list
from sketchsmith.data.pairing import match_by_stem
from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.images import Half, Samples, list_images, read_samples, take_half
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

    def read(self) -> Samples:
        return take_half(read_samples(self.path), self.half)


def read_together(sources: Sequence[Source]) -> list[Samples]:
    """The halves of a side-by-side file are decoded once."""
    files = {path: read_samples(path) for path in dict.fromkeys(source.path for source in sources)}
    return [take_half(files[source.path], source.half) for source in sources]


@dataclass(frozen=True)
class DatasetScan:
    layout: Layout
    sources: dict[Domain, list[Source]]
    """For paired data, partners have the same index."""
    paired: bool
    reason: str
    """Why the data is taken as paired, or not."""
    typical_size: int
    unmatched: list[Path]
    singles: dict[Domain, list[Source]] = field(default_factory=lambda: {"a": [], "b": []})
    """The pictures that a list of pairs leaves without a partner."""

    def set_aside(self, every: int) -> tuple["DatasetScan", "DatasetScan"]:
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
        sample = [(source,) for domain in DOMAINS for source in subsample(everything[domain], 8)]
        return DatasetScan(layout, everything, False, reason, _look_at(sample)[0], [])

    if pairing == "unpaired":
        return unpaired("as --pairing says")
    if pair_list:
        listed = read_pair_list(pair_list, layout, {"a": files_a, "b": files_b})
        return _partly_paired(layout, everything, listed, f"as {pair_list.name} says")
    unmatched: list[Path]
    if layout.side_by_side:
        pairs, unmatched, reason = list(zip(*everything.values(), strict=True)), [], "side by side"
    else:
        named, unmatched = match_by_stem(layout.a, files_a, layout.b, files_b)
        pairs, reason = [(Source(a), Source(b)) for a, b in named], "by file name"
        if not pairs and pairing == "paired":
            raise SketchsmithError(f"No file in {layout.a} has a partner of the same name in {layout.b}.")
        if pairing == "auto" and len(pairs) < min(len(files_a), len(files_b)) / 2:
            return unpaired(f"{f'only {len(pairs)}' if pairs else 'no'} file names match between the folders")

    typical_size, score = _look_at(subsample(pairs, _SAMPLE))
    if pairing == "auto" and score is not None:
        if score > MATCHING_ABOVE:
            reason += ", and the pictures match"
        elif layout.side_by_side:
            raise SketchsmithError(
                f"The pictures in {layout.a} do not look like side-by-side pairs: "
                f"their halves do not match. {_INSIST}"
            )
        else:
            return unpaired(f"the file names match, but the pictures do not. {_INSIST[:-1]}")
    sources: dict[Domain, list[Source]] = {"a": [pair[0] for pair in pairs], "b": [pair[1] for pair in pairs]}
    return DatasetScan(layout, sources, True, reason, typical_size, unmatched)


def _partly_paired(
    layout: Layout, everything: dict[Domain, list[Source]], listed: list[tuple[Path, Path]], reason: str
) -> DatasetScan:
    pairs = [(Source(a), Source(b)) for a, b in listed]
    sources: dict[Domain, list[Source]] = {"a": [pair[0] for pair in pairs], "b": [pair[1] for pair in pairs]}
    partnered = {source for pair in pairs for source in pair}
    singles = {
        domain: [source for source in everything[domain] if source not in partnered] for domain in DOMAINS
    }
    return DatasetScan(layout, sources, True, reason, _look_at(subsample(pairs, _SAMPLE))[0], [], singles)


def _look_at(groups: Sequence[tuple[Source, ...]]) -> tuple[int, float | None]:
    """The typical size of the pictures and, if they come in twos, how well they match."""

    def measure(group: tuple[Source, ...]) -> list[tuple[float, object]]:
        pictures = read_together(group)
        return [(math.sqrt(picture.shape[0] * picture.shape[1]), edge_map(picture)) for picture in pictures]

    outcomes = list(attempt_each(measure, groups, "Looking", quiet=True))
    measured: list = [outcome for outcome in outcomes if not isinstance(outcome, SketchsmithError)]
    if not measured:
        raise SketchsmithError(f"No training picture could be read. {name_some(outcomes, 2)}")
    size = round(statistics.median(max(domain for domain, _ in group) for group in measured))
    if len(groups[0]) == 1:
        return size, None
    return size, match_score([group[0][1] for group in measured], [group[1][1] for group in measured])
