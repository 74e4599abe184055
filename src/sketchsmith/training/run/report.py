"""The run's report: one HTML file with its pictures and curves inside it."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sketchsmith.data.domains import DIRECTION_TO
from sketchsmith.evaluation.html import render_page
from sketchsmith.evaluation.scores import Scores
from sketchsmith.images import Picture
from sketchsmith.inference.model_file import ModelInfo
from sketchsmith.networks.pretrained import REVISIONS
from sketchsmith.training.recipe import Recipe
from sketchsmith.training.run.display import clock
from sketchsmith.training.run.folder import as_toml
from sketchsmith.training.run.state import TrainState
from sketchsmith.utils.files import write_atomically

_SCORES = {
    "error": ("Error", "It picks the best model. Lower is better."),
    "ssim": ("SSIM", "How alike outputs and targets are in structure, up to 1. It rewards blur."),
    "psnr": ("PSNR in dB", "How near the pixels are. Higher is better, and 6 dB more is half the error."),
    "distance": ("Feature distance", "From each output to its target. Lower is better."),
    "change": ("Change", "How far the median pixel is from the input's, in levels of 255."),
    "drift": ("Drift", "How far each output's features are from its input's. A negative's are far."),
    "style": ("Style distance", "From the outputs as a set to the real pictures. Lower is better."),
}

Series = dict[str, list[tuple[int, float]]]


@dataclass(frozen=True)
class Chart:
    """Lines scaled to a box of 100 by 100, with y downwards."""

    title: str
    note: str
    low: float
    high: float
    lines: dict[str, list[tuple[float, float]]]

    @classmethod
    def of(cls, title: str, note: str, series: Series, steps: int) -> Chart:
        values = [value for points in series.values() for _, value in points]
        low, high = min(values), max(values)
        lines = {
            name: [(100 * step / steps, 100 * (high - value) / (high - low or 1)) for step, value in points]
            for name, points in series.items()
        }
        return cls(title, note, low, high, lines)


class DirectionReport(NamedTuple):
    info: ModelInfo
    step: int
    samples: list[tuple[str, list[Picture]]]
    """An input's name, with the input, the output and any target."""
    scores: Scores | None


def write_report(
    path: Path,
    state: TrainState,
    directions: Sequence[DirectionReport],
    about: Sequence[str],
    held_out: bool,
    advice: str,
) -> None:
    scores: dict[str, Series] = defaultdict(lambda: defaultdict(list))
    losses: dict[str, Series] = defaultdict(lambda: defaultdict(list))
    for result in state.history:
        for domain, values in result.scores.items():
            for name, value in values.items():
                scores[name][DIRECTION_TO[domain]].append((result.step, value))
        for name, value in result.losses.items():
            term, domain_name = name.rsplit("_", 1)
            title = "discriminator" if term == "d" else term.replace("_", "-")
            losses[title][DIRECTION_TO["a" if domain_name == "a" else "b"]].append((result.step, value))
    name = path.resolve().parent.name
    page = render_page(
        "sketchsmith.training.run",
        name=name,
        quoted_name=shlex.quote(name),
        state=state,
        duration=clock(state.seconds),
        about=about,
        held_out=held_out,
        advice=advice,
        directions=directions,
        score_charts=[
            Chart.of(*words, scores[key], state.step) for key, words in _SCORES.items() if key in scores
        ],
        loss_charts=[Chart.of(title, "", series, state.step) for title, series in sorted(losses.items())],
        settings=as_toml(_without_paths(state.recipe)),
    )
    write_atomically(path, page)


def _without_paths(recipe: Recipe) -> Recipe:
    """A report is passed on, and a path can give away its owner's name."""
    backbone, pairs = recipe.networks.backbone, recipe.data.pairs
    return recipe.changed(
        {
            "init": [Path(path).name for path in recipe.init],
            "data": {"pairs": pairs and Path(pairs).name},
            "networks": {"backbone": backbone if backbone in REVISIONS else Path(backbone).name},
        }
    )
