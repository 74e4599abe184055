"""The run's report: one HTML file with its pictures and curves inside it."""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader

from sketchsmith.data.domains import DIRECTION_TO, Domain
from sketchsmith.images import Picture, encode_image
from sketchsmith.networks.pretrained import REVISIONS
from sketchsmith.training.recipe import Recipe
from sketchsmith.training.run.display import clock
from sketchsmith.training.run.folder import as_toml
from sketchsmith.training.run.state import TrainState
from sketchsmith.utils.files import write_atomically

SCORE_TITLES = {
    "error": "Error, which picks the best model (lower is better)",
    "ssim": "SSIM (higher is better)",
    "psnr": "PSNR in dB (higher is better)",
    "distance": "Feature distance (lower is better)",
    "style": "Style distance (lower is better)",
}

Series = dict[str, list[tuple[int, float]]]


@dataclass(frozen=True)
class Chart:
    """Lines scaled to a box of 100 by 100, with y downwards."""

    title: str
    low: float
    high: float
    lines: dict[str, list[tuple[float, float]]]

    @classmethod
    def of(cls, title: str, series: Series, steps: int) -> "Chart":
        values = [value for points in series.values() for _, value in points]
        low, high = min(values), max(values)
        lines = {
            name: [(100 * step / steps, 100 * (high - value) / (high - low or 1)) for step, value in points]
            for name, points in series.items()
        }
        return cls(title, low, high, lines)


def write_report(
    path: Path,
    state: TrainState,
    samples: Mapping[Domain, Sequence[Sequence[Picture]]],
    about: Sequence[str],
    held_out: bool,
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
    templates = Environment(loader=PackageLoader("sketchsmith.training.run", "."), autoescape=True)
    templates.filters.update(clock=clock, data_url=_data_url)
    page = templates.get_template("report.html").render(
        name=path.resolve().parent.name,
        state=state,
        about=about,
        held_out=held_out,
        directions=[
            (
                DIRECTION_TO[domain],
                state.best(domain, held_out),
                state.best(domain, held_out).scores[domain],
                rows,
            )
            for domain, rows in samples.items()
        ],
        score_charts=[
            Chart.of(title, scores[name], state.step)
            for name, title in SCORE_TITLES.items()
            if name in scores
        ],
        loss_charts=[Chart.of(title, series, state.step) for title, series in sorted(losses.items())],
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


def _data_url(picture: Picture) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode_image(picture, ".jpg")).decode()
