"""The result of a comparison, as Markdown, CSV and JSON."""

import csv
import io
import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from sketchsmith.evaluation.scores import TITLES, Means, format_score, markdown_table
from sketchsmith.utils import notebooks
from sketchsmith.utils.files import write_atomically

MEAN_PHOTO = "mean photo"


class Result(NamedTuple):
    seed: int
    steps: int
    seconds: float
    scores: Means


@dataclass(frozen=True)
class Comparison:
    """`comparison["csgan"]["ssim"]` is the median over the seeds."""

    folder: Path
    caption: str
    results: dict[str, list[Result]]
    mean_photo: Means
    missing: dict[str, str]
    published_ssim: dict[str, float] = field(default_factory=dict)

    def __getitem__(self, method: str) -> Means:
        values = {metric: self._values(method, metric) for metric in self.mean_photo}
        return {metric: statistics.median(found) if found else None for metric, found in values.items()}

    @property
    def figure(self) -> Path:
        return self.folder / "figure.png"

    def write(self) -> None:
        write_atomically(self.folder / "table.md", f"{self.as_table()}\n")
        write_atomically(self.folder / "table.csv", self.as_csv())
        write_atomically(self.folder / "table.json", json.dumps(self.as_json(), indent=2))

    def as_table(self) -> str:
        return f"{markdown_table(self._rows())}\n\n{self._full_caption()}"

    def _repr_html_(self) -> str:
        figure = notebooks.figure(self.figure, "Test pictures, with a column for each method.")
        return notebooks.table(self._rows()) + notebooks.paragraphs(self._full_caption()) + figure

    def _rows(self) -> list[list[str]]:
        metrics = [metric for metric in self.mean_photo if metric not in self.missing]
        rows = [["Method", *(TITLES[metric] for metric in metrics), "Steps", "Published SSIM"]]
        for method, results in self.results.items():
            cells = [_cell(metric, self._values(method, metric)) for metric in metrics]
            steps = f"{statistics.median_low(result.steps for result in results):,}"
            published = f"{self.published_ssim[method]:.4f}" if method in self.published_ssim else ""
            rows.append([method, *cells, steps, published])
        rows.append([MEAN_PHOTO, *(format_score(one, self.mean_photo[one]) for one in metrics), "", ""])
        return [row if self.published_ssim else row[:-1] for row in rows]

    def _full_caption(self) -> str:
        seeds = len(next(iter(self.results.values())))
        ranges = (
            f" Each cell is the median of {seeds} seeds, with the lowest and highest." if seeds > 1 else ""
        )
        return self.caption + ranges

    def as_csv(self) -> str:
        """A line for each run."""
        text = io.StringIO()
        lines = csv.writer(text)
        lines.writerow(["method", "seed", "steps", "seconds", *self.mean_photo])
        for method, results in self.results.items():
            for seed, steps, seconds, scores in results:
                lines.writerow([method, seed, steps, round(seconds, 1), *scores.values()])
        lines.writerow([MEAN_PHOTO, "", "", "", *self.mean_photo.values()])
        return text.getvalue()

    def as_json(self) -> dict[str, Any]:
        methods = {
            method: {**self[method], "runs": [result._asdict() for result in results]}
            for method, results in self.results.items()
        }
        extras = {"missing": self.missing, "published_ssim": self.published_ssim}
        given = {key: value for key, value in extras.items() if value}
        return {"caption": self.caption, "methods": methods, "mean_photo": self.mean_photo, **given}

    def _values(self, method: str, metric: str) -> list[float]:
        return [value for result in self.results[method] if (value := result.scores[metric]) is not None]


def _cell(metric: str, values: list[float]) -> str:
    middle, low, high = (format_score(metric, pick(values)) for pick in (statistics.median, min, max))
    return f"{middle} ({low} to {high})" if len(values) > 1 else middle
