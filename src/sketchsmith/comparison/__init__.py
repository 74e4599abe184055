"""Comparing methods: each trains on one data set with one budget, and all are scored on the same pictures."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sketchsmith import recipes
from sketchsmith.comparison.table import Comparison
from sketchsmith.errors import SketchsmithError, require_extra
from sketchsmith.evaluation.scores import METRICS
from sketchsmith.inference.model_file import Direction
from sketchsmith.recipes.schema import Pairing
from sketchsmith.utils.files import PathLike, as_paths
from sketchsmith.utils.validation import read_toml


def compare(
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    methods: str | Sequence[PathLike] | None = None,
    seeds: str | Sequence[int] = (0,),
    preset: str | None = None,
    direction: Direction | None = None,
    size: int | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    steps: int | None = None,
    config: PathLike | Mapping[str, Any] | None = None,
    pairing: Pairing | None = None,
    pairs: PathLike | None = None,
    backbone: PathLike | None = None,
    metrics: str | Sequence[str] = METRICS,
    device: str | None = None,
    compile: bool = False,
    quiet: bool = False,
) -> Comparison:
    """Train each of `methods` with each of `seeds` under `out`, and write the table and the figure there.

    A method is a name, or a TOML file of settings. The other keywords are those of `train`, and the budget is
    for each run. Called again with the same `out`, it goes on, and it takes further methods and seeds.
    """
    require_extra("train", "Comparing")
    from sketchsmith.comparison.runner import ComparisonRunner
    from sketchsmith.evaluation import parse_metrics
    from sketchsmith.training.hardware import choose_device

    keywords = {
        "preset": preset,
        "direction": direction,
        "budget": {"minutes": minutes, "epochs": epochs, "steps": steps},
        "data": {"size": size, "pairing": pairing, "pairs": pairs and str(pairs)},
        "networks": {"backbone": backbone and str(backbone)},
    }
    tables = config if isinstance(config, Mapping) else read_toml(config) if config else {}
    names, numbers = (_listed(given) for given in (methods or (), seeds))
    if not numbers or not all(number.isdecimal() for number in numbers):
        raise SketchsmithError(f"Seeds are whole numbers, separated by commas, not '{seeds}'.")
    wanted = parse_metrics(metrics)
    choose_device(device, compile)
    contest = ComparisonRunner(as_paths(data), Path(out), recipes.merge(tables, keywords), names, quiet)
    return contest.run(list(dict.fromkeys(map(int, numbers))), wanted, device, compile)


def _listed(given: str | Sequence[object]) -> list[str]:
    parts = given.split(",") if isinstance(given, str) else map(str, given)
    return [part.strip() for part in parts if part.strip()]
