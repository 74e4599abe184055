"""The training examples, with their conditions and the held-out split."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from sketchsmith.conditions import Condition, encode_settings
from sketchsmith.data.layout import SIDES, Side
from sketchsmith.data.survey import Survey, spread
from sketchsmith.errors import SketchsmithError
from sketchsmith.pairing import name_some
from sketchsmith.parallel import attempt_each
from sketchsmith.recipes.schema import Recipe
from sketchsmith.training.data.metadata import find_conditions, read_rows
from sketchsmith.training.data.store import Decoded, Example, Store
from sketchsmith.training.sides import OTHER, TARGET_OF

MOST_HELD_OUT = 16
# A larger data set starts on a sample, and the rest is read as training reaches it.
MOST_READ_FIRST = 2000
_SAMPLE = 256
_MOST_LATE_FAILURES = 0.1


class Form(NamedTuple):
    width: int
    height: int
    channels: int
    bits: int


@dataclass(frozen=True)
class Dataset:
    """For paired data, both sides list the same examples."""

    paired: bool
    training: dict[Side, list[Example]]
    """Those that were read at the start come first."""
    held_out: dict[Side, list[Example]]
    singles: dict[Side, list[Example]]
    """In partly paired data, the pictures that have no partner."""
    conditions: dict[Side, list[Condition]]
    """What steers the generator that draws each side."""
    forms: dict[Side, list[Form]]
    """Of the pictures that were read at the start."""
    store: Store
    say: Callable[[str], None]
    _failed: dict[Example, str] = field(default_factory=dict)

    @property
    def count(self) -> int:
        """Examples in all."""
        listed = (*self.training.values(), *self.held_out.values())
        return sum(map(len, listed)) // (1 + self.paired) + sum(map(len, self.singles.values()))

    def depth(self, side: Side) -> dict[str, int]:
        """The channels and bits that hold the pictures of a side."""
        forms = self.forms[side]
        return {"channels": max(one.channels for one in forms), "bits": max(one.bits for one in forms)}

    def fetch(self, example: Example, side: Side) -> tuple[Example, Decoded]:
        """The example or, if it turns out to be unreadable, one that is not."""
        try:
            return example, self.store.get(example)
        except SketchsmithError as error:
            if example not in self._failed:
                self._failed[example] = str(error)
                self.say(f"Left out: {error}")
        if len(self._failed) > _MOST_LATE_FAILURES * self.count:
            raise SketchsmithError(f"Too many pictures cannot be read. {name_some(self._failed.values(), 3)}")
        return self.training[side][0], self.store.get(self.training[side][0])


def load_dataset(
    survey: Survey, recipe: Recipe, device: torch.device, say: Callable[[str], None], quiet: bool
) -> Dataset:
    if survey.unmatched:
        say(f"Left out, with no partner of the same name: {name_some(survey.unmatched, 20)}.")
    listed, singles = (
        {side: [Example({side: source}) for source in sources[side]] for side in SIDES}
        for sources in (survey.sources, survey.singles)
    )
    if survey.paired:
        pairs = [Example(a.sources | b.sources) for a, b in zip(*listed.values(), strict=True)]
        listed = dict.fromkeys(SIDES, pairs)
    store, lists = Store(recipe.data, device), [*listed.values(), *singles.values()]
    first = [
        one for part in lists for one in (spread(part, _SAMPLE) if len(part) > MOST_READ_FIRST else part)
    ]
    forms, problems = _read(list(dict.fromkeys(first)), store, quiet)
    if len(problems) > len(forms) or not all(forms.keys() & listed[side] for side in SIDES):
        raise SketchsmithError(f"Too few of the pictures can be used. {name_some(problems.values(), 3)}")
    for problem in problems.values():
        say(f"Left out: {problem}")

    training, held_out = {}, {}
    for side in SIDES:
        singles[side] = [one for one in singles[side] if one not in problems]
        read = [one for one in listed[side] if one in forms]
        unread = [one for one in listed[side] if one not in forms and one not in problems]
        kept = min(MOST_HELD_OUT, round(len(read) * recipe.data.held_out))
        # The split ignores the seed, so that runs with different seeds are scored on the same pictures.
        shuffled = [read[index] for index in np.random.default_rng(len(read)).permutation(len(read))]
        held_out[side], training[side] = shuffled[:kept], shuffled[kept:] + unread
    everything = {side: held_out[side] + training[side] + singles[side] for side in SIDES}
    conditions = _attach_conditions(survey, everything, recipe, say)
    by_side = {side: [form[side] for form in forms.values() if side in form] for side in SIDES}
    return Dataset(survey.paired, training, held_out, singles, conditions, by_side, store, say)


def _read(
    examples: list[Example], store: Store, quiet: bool
) -> tuple[dict[Example, dict[Side, Form]], dict[Example, str]]:
    forms, problems = {}, {}
    outcomes = attempt_each(store.decode, examples, "Reading pictures", quiet)
    for example, outcome in zip(examples, outcomes, strict=True):
        if isinstance(outcome, SketchsmithError):
            problems[example] = str(outcome)
        else:
            forms[example] = {
                side: Form(*outcome.size, picture.shape[2], 8 * picture.itemsize)
                for side, picture in store.keep(example, outcome).pictures.items()
            }
    return forms, problems


def _attach_conditions(
    survey: Survey, examples: dict[Side, list[Example]], recipe: Recipe, say: Callable[[str], None]
) -> dict[Side, list[Condition]]:
    wanted = recipe.data.conditions
    conditions: dict[Side, list[Condition]] = {"a": [], "b": []}
    if wanted == ():
        return conditions
    files = {side: [example.sources[side].path for example in examples[side]] for side in SIDES}
    rows = {side: read_rows(getattr(survey.layout, side), files[side]) for side in SIDES}
    target = TARGET_OF[recipe.direction]
    if survey.layout.side_by_side:
        rows[OTHER[target]] = [{} for _ in files[OTHER[target]]]
    elif survey.paired and not any(survey.singles.values()):
        # A column describes the pair, so it steers the main direction whichever folder holds it.
        rows[target] = [given | own for given, own in zip(rows[OTHER[target]], rows[target], strict=True)]
    for side in SIDES:
        conditions[side], notes = find_conditions(rows[side], files[side], wanted)
        for note in notes:
            say(note)
        for example, row in zip(examples[side], rows[side], strict=True) if conditions[side] else ():
            settings = {condition.name: row[condition.name] for condition in conditions[side]}
            example.conditions[side] = encode_settings(conditions[side], settings)
    found = {condition.name for side in SIDES for condition in conditions[side]}
    if unusable := [name for name in wanted or () if name not in found]:
        raise SketchsmithError(
            f"data.conditions names {name_some(unusable)}, but no metadata.jsonl can supply that."
        )
    return conditions
