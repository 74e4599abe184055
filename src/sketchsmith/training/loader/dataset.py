"""The training examples, with their conditions and the held-out split."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from sketchsmith.data.domains import DOMAINS, OTHER, TARGET_OF, Domain
from sketchsmith.data.duplicates import CopyFinder
from sketchsmith.data.metadata import find_conditions, read_rows
from sketchsmith.data.profile import DataProfile
from sketchsmith.data.scan import DatasetScan
from sketchsmith.errors import SketchsmithError, name_some, naming
from sketchsmith.images import Picture
from sketchsmith.inference.conditions import Condition, encode_conditions
from sketchsmith.networks.generator import Channels
from sketchsmith.training.hardware import augmentation_device
from sketchsmith.training.loader.cache import Decoded, Example, PictureCache, Summary
from sketchsmith.training.plan import Plan
from sketchsmith.training.recipe import Recipe
from sketchsmith.utils.parallel import attempt_each
from sketchsmith.utils.sampling import subsample

MOST_HELD_OUT = 16
# A larger data set starts on a sample, and the rest is read as training reaches it.
MOST_READ_FIRST = 2000
_SAMPLE = 256
_MOST_LATE_FAILURES = 0.1


class _Seen(NamedTuple):
    size: tuple[int, int]
    summaries: dict[Domain, Summary]


@dataclass(frozen=True)
class Dataset:
    """For paired data, both domains list the same examples."""

    paired: bool
    training: dict[Domain, list[Example]]
    """Those that were read at the start come first."""
    held_out: dict[Domain, list[Example]]
    singles: dict[Domain, list[Example]]
    """In partly paired data, the pictures that have no partner."""
    conditions: dict[Domain, list[Condition]]
    """The conditions of each domain's generator."""
    profile: DataProfile
    sizes: list[tuple[int, int]]
    """Of the pictures that were read at the start."""
    cache: PictureCache
    say: Callable[[str], None]
    _failed: dict[Example, str] = field(default_factory=dict)

    @property
    def count(self) -> int:
        """Examples in all."""
        listed = (*self.training.values(), *self.held_out.values())
        return sum(map(len, listed)) // (1 + self.paired) + sum(map(len, self.singles.values()))

    @property
    def channels(self) -> dict[Domain, Channels]:
        """Of each domain's generator."""
        encodings = self.profile.encodings
        widths = {domain: sum(one.width for one in self.conditions[domain]) for domain in DOMAINS}
        return {
            domain: Channels(encodings[OTHER[domain]].width, encodings[domain].width, widths[domain])
            for domain in DOMAINS
        }

    def fetch(self, example: Example, domain: Domain) -> tuple[Example, Decoded]:
        """The example or, if it turns out to be unreadable, one that is not."""
        try:
            return example, self.cache.get(example)
        except SketchsmithError as error:
            if example not in self._failed:
                self._failed[example] = str(error)
                self.say(f"Left out: {error}")
        if len(self._failed) > _MOST_LATE_FAILURES * self.count:
            raise SketchsmithError(f"Too many pictures cannot be read. {name_some(self._failed.values(), 3)}")
        return self.training[domain][0], self.cache.get(self.training[domain][0])


def load_dataset(
    plan: Plan,
    device: torch.device,
    say: Callable[[str], None],
    quiet: bool,
    learned: Mapping[Domain, Sequence[Condition]] | None = None,
) -> Dataset:
    """`learned` are the conditions of the models that this run has written before."""
    recipe, scan, profile, _ = plan
    if scan.unmatched:
        say(f"Left out, with no partner of the same name: {name_some(scan.unmatched, 20)}.")
    listed, singles = (
        {domain: [Example({domain: source}) for source in sources[domain]] for domain in DOMAINS}
        for sources in (scan.sources, scan.singles)
    )
    if scan.paired:
        pairs = [Example(a.sources | b.sources) for a, b in zip(*listed.values(), strict=True)]
        listed = dict.fromkeys(DOMAINS, pairs)
    lists = [*listed.values(), *singles.values()]
    cache = PictureCache(recipe, profile, len(set().union(*lists)), augmentation_device(device))
    first = [
        one for part in lists for one in (subsample(part, _SAMPLE) if len(part) > MOST_READ_FIRST else part)
    ]
    seen, problems = _read(list(dict.fromkeys(first)), cache, quiet)
    if len(problems) > len(seen) or not all(seen.keys() & listed[domain] for domain in DOMAINS):
        raise SketchsmithError(f"Too few of the pictures can be used. {name_some(problems.values(), 3)}")
    for problem in problems.values():
        say(f"Left out: {problem}")

    training, held_out = {}, {}
    for domain in DOMAINS:
        singles[domain] = [one for one in singles[domain] if one not in problems]
        read = [one for one in listed[domain] if one in seen]
        unread = [one for one in listed[domain] if one not in seen and one not in problems]
        # The split ignores the seed, so that runs with different seeds are scored on the same pictures.
        shuffled = [read[index] for index in np.random.default_rng(len(read)).permutation(len(read))]
        compared = TARGET_OF[recipe.direction] if scan.paired else domain
        thumbnails = (
            [seen[one].summaries[compared].thumbnail for one in shuffled]
            if not profile.from_version_1
            else None
        )
        chosen = _hold_out(min(MOST_HELD_OUT, round(len(read) * recipe.data.held_out)), thumbnails)
        held_out[domain] = [shuffled[index] for index in chosen]
        training[domain] = [one for index, one in enumerate(shuffled) if index not in chosen] + unread
    everything = {domain: held_out[domain] + training[domain] + singles[domain] for domain in DOMAINS}
    conditions = _attach_conditions(scan, everything, recipe, say, learned or {})
    sizes = [one.size for domain in DOMAINS for one in seen.values() if domain in one.summaries]
    return Dataset(scan.paired, training, held_out, singles, conditions, profile, sizes, cache, say)


def _read(
    examples: list[Example], cache: PictureCache, quiet: bool
) -> tuple[dict[Example, _Seen], dict[Example, str]]:
    seen, problems = {}, {}
    outcomes = attempt_each(cache.decode, examples, "Reading pictures", quiet)
    for example, outcome in zip(examples, outcomes, strict=True):
        if isinstance(outcome, SketchsmithError):
            problems[example] = str(outcome)
        else:
            seen[example] = _Seen(cache.keep(example, outcome).size, outcome.summaries)
    return seen, problems


def _hold_out(count: int, thumbnails: list[Picture] | None) -> list[int]:
    """The first `count` or so pictures, each with its copies, which would give its answer away."""
    if thumbnails is None:
        return list(range(count))
    finder, chosen = CopyFinder(thumbnails), list[int]()
    for thumbnail in thumbnails:
        if len(chosen) >= count:
            break
        copies = [index for index in finder.copies_of(thumbnail) if index not in chosen]
        if len(chosen) + len(copies) <= max(2 * count, len(thumbnails) // 4):
            chosen += copies
    return chosen


def _attach_conditions(
    scan: DatasetScan,
    examples: dict[Domain, list[Example]],
    recipe: Recipe,
    say: Callable[[str], None],
    learned: Mapping[Domain, Sequence[Condition]],
) -> dict[Domain, list[Condition]]:
    wanted = recipe.data.conditions
    conditions: dict[Domain, list[Condition]] = {"a": [], "b": []}
    if wanted == ():
        return conditions
    files = {domain: [example.sources[domain].path for example in examples[domain]] for domain in DOMAINS}
    rows = {domain: read_rows(getattr(scan.layout, domain), files[domain]) for domain in DOMAINS}
    target = TARGET_OF[recipe.direction]
    if scan.layout.side_by_side:
        rows[OTHER[target]] = [{} for _ in files[OTHER[target]]]
    elif scan.paired and not any(scan.singles.values()):
        # A column describes the pair, so it steers the main direction whichever folder holds it.
        rows[target] = [given | own for given, own in zip(rows[OTHER[target]], rows[target], strict=True)]
    for domain in DOMAINS:
        conditions[domain], notes = (
            (list(learned[domain]), [])
            if domain in learned
            else find_conditions(rows[domain], files[domain], wanted)
        )
        for note in notes:
            say(note)
        for example, row in zip(examples[domain], rows[domain], strict=True) if conditions[domain] else ():
            values = example.values[domain] = {
                condition.name: row.get(condition.name, "") for condition in conditions[domain]
            }
            with naming(f"The metadata of {example.sources[domain].path}"):
                example.conditions[domain] = encode_conditions(conditions[domain], values)
    found = {condition.name for domain in DOMAINS for condition in conditions[domain]}
    if unusable := [name for name in wanted or () if name not in found]:
        raise SketchsmithError(
            f"data.conditions names {name_some(unusable)}, but no metadata.jsonl can supply that."
        )
    return conditions
