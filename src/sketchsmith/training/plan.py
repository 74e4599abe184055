"""From what the user asked for and what the data is, to a whole recipe and the reasons for it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sketchsmith.data.layout import Layout
from sketchsmith.data.scan import DatasetScan, scan_dataset
from sketchsmith.errors import SketchsmithError
from sketchsmith.recipes.schema import Budget
from sketchsmith.recipes.tables import merge
from sketchsmith.training.fine_tuning import inherited_config
from sketchsmith.training.recipe import DEFAULT_METHOD, Recipe, resolve

LARGEST_DEFAULT_SIZE = 256
SMALLEST_DEFAULT_SIZE = 32
# With the smallest networks of `fast`, at two pictures a step.
STEPS_IN_A_CORE_MINUTE = 800


class Plan(NamedTuple):
    recipe: Recipe
    scan: DatasetScan
    explanation: list[str]


def plan(
    layout: Layout, asked: dict[str, Any], source: str, begun: Recipe | None = None, cores: float = 1
) -> Plan:
    """`asked` holds the user's own settings, from `source`. `cores` is the hardware's worth in cores.

    A run that has `begun` keeps its own recipe, so it resumes even where the presets have changed since.
    """
    # Resolved before the data is opened too, so that a mistyped setting is refused at once.
    first = resolve(asked, source=source, begun=begun)
    config = asked if begun else merge(inherited_config(first.init), asked)
    found = scan_dataset(layout, first.data.pairing, Path(first.data.pairs) if first.data.pairs else None)
    work = _core_minutes(first.budget, max(map(len, found.sources.values())), cores)
    default = DEFAULT_METHOD if found.paired else "cyclegan"
    recipe = resolve(config, default_method=default, work=work, source=source, begun=begun)
    if recipe.data.set_aside_every:
        found = found.set_aside(recipe.data.set_aside_every)[0]
    if not recipe.step.unpaired_every:
        found = replace(found, singles={"a": [], "b": []})
    if not found.paired and (terms := recipe.losses.needing_pairs):
        raise SketchsmithError(
            f"{recipe.method} needs true pairs for {', '.join(terms)}, which compare partners. "
            f"This data is unpaired: {found.reason}. Use --method cyclegan, which needs no pairs."
        )
    if recipe.data.size is None:
        size = min(LARGEST_DEFAULT_SIZE, max(SMALLEST_DEFAULT_SIZE, found.typical_size))
        recipe = recipe.changed({"data": {"size": size}})

    count_a, count_b = len(found.sources["a"]), len(found.sources["b"])
    data = f"{count_a} pairs, paired" if found.paired else f"{count_a} A and {count_b} B pictures, unpaired:"
    if any(found.singles.values()):
        singles_a, singles_b = map(len, found.singles.values())
        data = f"{count_a} pairs, with {singles_a} A and {singles_b} B pictures that have no partner,"
    why = f"the default for {'paired' if found.paired else 'unpaired'} data"
    why = "as asked" if "method" in asked else "as this run began" if begun else why
    return Plan(recipe, found, [f"Data: {data} {found.reason}.", f"Method: {recipe.method}, {why}."])


def _core_minutes(budget: Budget, pictures: int, cores: float) -> float:
    """Steps and epochs ignore the hardware, so that they mean the same run on every machine."""
    if budget.minutes:
        return budget.minutes * cores
    return (budget.steps or (budget.epochs or 0) * pictures / 2) / STEPS_IN_A_CORE_MINUTE
