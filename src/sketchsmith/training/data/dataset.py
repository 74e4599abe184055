"""The training pictures, decoded once at working size, with their conditions and the held-out split."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sketchsmith import canvas
from sketchsmith.conditions import Condition, encode_settings
from sketchsmith.data.layout import SIDES, Side
from sketchsmith.data.likeness import edge_map
from sketchsmith.data.survey import Source, Survey, shapes_differ
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Samples, read_samples, resize
from sketchsmith.pairing import name_some, take_half
from sketchsmith.parallel import attempt_each
from sketchsmith.recipes.schema import Recipe
from sketchsmith.training.data.metadata import find_conditions, read_rows
from sketchsmith.training.sides import OTHER, TARGET_OF

CACHE_BYTES = 900 * 2**20
MOST_HELD_OUT = 16
DETAIL_CELLS = 16


@dataclass(eq=False)
class Example:
    source: Source
    width: int
    height: int
    channels: int
    bits: int
    detail: NDArray[np.float32]
    """Edge strength on a coarse grid."""
    cached: Samples | None
    conditions: list[float] = field(default_factory=list)

    def picture(self) -> Samples:
        return resize(self.source.read(), self.width, self.height) if self.cached is None else self.cached


@dataclass(frozen=True)
class Dataset:
    """For paired data, partners have the same index and the same size."""

    paired: bool
    training: dict[Side, list[Example]]
    held_out: dict[Side, list[Example]]
    conditions: dict[Side, list[Condition]]
    """What steers the generator that draws each side."""

    def depth(self, side: Side) -> dict[str, int]:
        """The channels and bits that hold every picture of a side."""
        examples = self.training[side]
        return {"channels": max(one.channels for one in examples), "bits": max(one.bits for one in examples)}


def load_dataset(survey: Survey, recipe: Recipe, say: Callable[[str], None], quiet: bool) -> Dataset:
    if survey.unmatched:
        say(f"Left out, with no partner of the same name: {name_some(survey.unmatched, 20)}.")
    examples = _decode(survey, recipe, say, quiet)
    conditions = _attach_conditions(survey, examples, recipe, say)
    training, held_out = {}, {}
    for side in SIDES:
        count = len(examples[side])
        kept = min(MOST_HELD_OUT, round(count * recipe.data.held_out))
        # The split ignores the seed, so that runs with different seeds are scored on the same pictures.
        order = np.random.default_rng(count).permutation(count)
        held_out[side], training[side] = (
            [examples[side][i] for i in part] for part in np.split(order, [kept])
        )
    return Dataset(survey.paired, training, held_out, conditions)


def _decode(
    survey: Survey, recipe: Recipe, say: Callable[[str], None], quiet: bool
) -> dict[Side, list[Example]]:
    assert recipe.data.size is not None
    size = round(recipe.data.size * recipe.data.enlarge)
    room, lock = CACHE_BYTES, threading.Lock()

    def decode(group: dict[Side, Source]) -> dict[Side, Example]:
        nonlocal room
        files = {path: read_samples(path) for path in {source.path for source in group.values()}}
        pictures = {side: take_half(files[source.path], source.half) for side, source in group.items()}
        shapes = [(picture.shape[1], picture.shape[0]) for picture in pictures.values()]
        if shapes_differ(shapes[0], shapes[-1]):
            names = " and ".join(
                f"{s.path} ({w}x{h})" for s, (w, h) in zip(group.values(), shapes, strict=True)
            )
            raise SketchsmithError(f"{names} differ in shape, so they cannot be laid over each other.")
        width, height = canvas.working_size(*shapes[0], size, recipe.data.fit)
        with lock:
            room -= sum(width * height * one.shape[2] * one.itemsize for one in pictures.values())
            fits = room >= 0
        scaled = {
            side: np.ascontiguousarray(resize(picture, width, height)) for side, picture in pictures.items()
        }
        return {
            side: Example(
                group[side],
                width,
                height,
                picture.shape[2],
                8 * picture.itemsize,
                edge_map(picture, DETAIL_CELLS),
                picture if fits else None,
            )
            for side, picture in scaled.items()
        }

    groups: list[dict[Side, Source]]
    if survey.paired:
        groups = [{"a": a, "b": b} for a, b in zip(survey.sources["a"], survey.sources["b"], strict=True)]
    else:
        groups = [{side: source} for side in SIDES for source in survey.sources[side]]
    examples: dict[Side, list[Example]] = {"a": [], "b": []}
    problems = []
    for outcome in attempt_each(decode, groups, "Reading pictures", quiet):
        if isinstance(outcome, SketchsmithError):
            problems.append(str(outcome))
        else:
            for side, example in outcome.items():
                examples[side].append(example)
    if len(problems) > len(groups) / 2 or not all(examples.values()):
        raise SketchsmithError(f"Too few of the pictures can be used. {name_some(problems, 3)}")
    for problem in problems:
        say(f"Left out: {problem}")
    return examples


def _attach_conditions(
    survey: Survey, examples: dict[Side, list[Example]], recipe: Recipe, say: Callable[[str], None]
) -> dict[Side, list[Condition]]:
    wanted = recipe.data.conditions
    conditions: dict[Side, list[Condition]] = {"a": [], "b": []}
    if wanted == ():
        return conditions
    files = {side: [example.source.path for example in examples[side]] for side in SIDES}
    rows = {side: read_rows(getattr(survey.layout, side), files[side]) for side in SIDES}
    target = TARGET_OF[recipe.direction]
    if survey.layout.side_by_side:
        rows[OTHER[target]] = [{} for _ in files[OTHER[target]]]
    elif survey.paired:
        # A column describes the pair, so it steers the main direction whichever folder holds it.
        rows[target] = [given | own for given, own in zip(rows[OTHER[target]], rows[target], strict=True)]
    for side in SIDES:
        conditions[side], notes = find_conditions(rows[side], files[side], wanted)
        for note in notes:
            say(note)
        for example, row in zip(examples[side], rows[side], strict=True):
            settings = {condition.name: row[condition.name] for condition in conditions[side]}
            example.conditions = encode_settings(conditions[side], settings)
    found = {condition.name for side in SIDES for condition in conditions[side]}
    if unusable := [name for name in wanted or () if name not in found]:
        raise SketchsmithError(
            f"data.conditions names {name_some(unusable)}, but no metadata.jsonl can supply that."
        )
    return conditions
