"""The result of an evaluation, and its forms as a table and as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils import notebooks
from sketchsmith.utils.validation import suggest

DECIMALS = {"mse": 1, "psnr": 2, "ssim": 4, "lpips": 4, "kid": 1, "iou": 4}
METRICS = tuple(DECIMALS)
# KID is usually taken on Inception features, and those figures are on another scale.
TITLES = {metric: metric.upper() for metric in METRICS} | {"kid": "KID (DINOv2)", "iou": "IoU"}
HIGHER_IS_BETTER = ("psnr", "ssim", "iou")

Means = dict[str, float | None]


@dataclass(frozen=True)
class Scores:
    """`scores["ssim"]` is that metric's mean, or None if it is in `missing`."""

    means: Means
    missing: dict[str, str]
    """Why each metric has no value, and how to get one."""
    pairs: int
    left_out: list[str] = field(default_factory=list)
    """Files that have no partner, and so count for KID alone."""
    mean_photo: Means | None = None
    inputs: Means | None = None
    """The scores of doing nothing."""
    each: dict[str, Means] = field(default_factory=dict)
    """By the name of each output."""

    def __getitem__(self, metric: str) -> float | None:
        return self.means[metric]

    @property
    def verdict(self) -> str | None:
        """Whether the outputs beat doing nothing, in words."""
        if self.inputs is None:
            return None
        gains = {
            TITLES[metric]: (mean - floor) * (1 if metric in HIGHER_IS_BETTER else -1)
            for metric, mean in self.means.items()
            if mean is not None and (floor := self.inputs[metric]) is not None
        }
        if lost := [title for title, gain in gains.items() if gain <= 0]:
            return f"The model does not beat doing nothing on {', '.join(lost)}."
        return "The model beats doing nothing on every score."

    @property
    def rows(self) -> list[list[str]]:
        """A header, and a row of text for the outputs and for each baseline."""
        rows = [["", *(TITLES[metric] for metric in self.means)]]
        for name, means in (
            ("outputs", self.means),
            ("doing nothing", self.inputs),
            ("mean photo", self.mean_photo),
        ):
            if means:
                rows.append([name, *(format_score(metric, mean) for metric, mean in means.items())])
        return rows

    def as_json(self) -> dict[str, Any]:
        extras = {
            name: getattr(self, name) for name in ("missing", "left_out", "mean_photo", "inputs", "verdict")
        }
        return {**self.means, "pairs": self.pairs, **{key: value for key, value in extras.items() if value}}

    def as_table(self) -> str:
        return "\n\n".join(filter(None, [markdown_table(self.rows), self.verdict]))

    def _repr_html_(self) -> str:
        missing = [f"{TITLES[metric]} is missing. {reason}" for metric, reason in self.missing.items()]
        return notebooks.table(self.rows) + notebooks.paragraphs(self.verdict, *missing)


def format_score(metric: str, value: float | None) -> str:
    if value is None:
        return "missing"
    # MSE is in the targets' own units, which may be small.
    return f"{value:.3g}" if metric == "mse" and value < 10 else f"{value:.{DECIMALS[metric]}f}"


def markdown_table(rows: list[list[str]]) -> str:
    """The first row is the header. The columns are padded, so it also reads well in a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.rjust, line, widths, strict=True))} |" for line in lines)


def parse_metrics(metrics: str | Sequence[str] | None) -> list[str]:
    """An empty list stands for all that suit the targets."""
    if metrics is None:
        return []
    names = metrics.lower().replace(",", " ").split() if isinstance(metrics, str) else list(metrics)
    for name in names or [""]:
        if name not in METRICS:
            raise SketchsmithError(f"There is no metric '{name}'. {suggest(name, METRICS)}")
    return list(dict.fromkeys(names))
