"""The run's report: one HTML file with its pictures and curves inside it."""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader

from sketchsmith.data.domains import DIRECTION_TO, Domain
from sketchsmith.images import Picture, encode_image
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
    record: TrainState,
    samples: Mapping[Domain, Sequence[Sequence[Picture]]],
    about: Sequence[str],
    held_out: bool,
) -> None:
    scores: dict[str, Series] = defaultdict(lambda: defaultdict(list))
    losses: dict[str, Series] = defaultdict(lambda: defaultdict(list))
    for milestone in record.history:
        for domain, values in milestone.scores.items():
            for name, value in values.items():
                scores[name][DIRECTION_TO[domain]].append((milestone.step, value))
        for name, value in milestone.losses.items():
            term, drawn = name.rsplit("_", 1)
            title = "discriminator" if term == "d" else term.replace("_", "-")
            losses[title][DIRECTION_TO["a" if drawn == "a" else "b"]].append((milestone.step, value))
    templates = Environment(loader=PackageLoader("sketchsmith.training.run", "."), autoescape=True)
    templates.filters.update(clock=clock, data_url=_data_url)
    page = templates.get_template("report.html").render(
        name=path.resolve().parent.name,
        record=record,
        about=about,
        held_out=held_out,
        directions=[
            (
                DIRECTION_TO[domain],
                record.best(domain, held_out),
                record.best(domain, held_out).scores[domain],
                rows,
            )
            for domain, rows in samples.items()
        ],
        score_charts=[
            Chart.of(title, scores[name], record.step)
            for name, title in SCORE_TITLES.items()
            if name in scores
        ],
        loss_charts=[Chart.of(title, series, record.step) for title, series in sorted(losses.items())],
        settings=as_toml(record.recipe),
    )
    write_atomically(path, page)


def _data_url(picture: Picture) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode_image(picture, ".jpg")).decode()
