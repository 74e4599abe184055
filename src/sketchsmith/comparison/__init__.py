"""Comparing methods: each trains on one data set with one budget, and all are scored on the same pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from sketchsmith.comparison.table import Comparison
from sketchsmith.errors import require_extra
from sketchsmith.recipes.options import CompareOptions
from sketchsmith.utils.files import PathLike, as_paths
from sketchsmith.utils.keywords import takes
from sketchsmith.utils.memory import collection_paused


@takes(CompareOptions)
def compare(
    data: PathLike | Sequence[PathLike], out: PathLike, **options: Unpack[CompareOptions]
) -> Comparison:
    """Train each of `methods` with each of `seeds` under `out`, and write the table and the figure there.

    A method is a name, or a TOML file of settings. The other keywords are those of `train`, and the budget is
    for each run. Called again with the same `out`, it goes on, and it takes further methods and seeds.
    """
    require_extra("train", "Comparing")
    with collection_paused():
        from sketchsmith.comparison.runner import ComparisonRunner

    return ComparisonRunner(as_paths(data), Path(out), options).run()
