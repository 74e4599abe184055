"""The result of an evaluation, and its forms as a table and as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.validation import suggest

DECIMALS = {"mse": 1, "psnr": 2, "ssim": 4, "lpips": 4, "kid": 1}
METRICS = tuple(DECIMALS)
# KID is usually taken on Inception features, and those figures are on another scale.
TITLES = {metric: metric.upper() for metric in METRICS} | {"kid": "KID (DINOv2)"}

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

    def __getitem__(self, metric: str) -> float | None:
        return self.means[metric]

    def as_json(self) -> dict[str, Any]:
        extras = {"missing": self.missing, "left_out": self.left_out, "mean_photo": self.mean_photo}
        return {**self.means, "pairs": self.pairs, **{key: value for key, value in extras.items() if value}}

    def as_table(self) -> str:
        rows = [["", *(TITLES[metric] for metric in self.means)]]
        for name, means in (("outputs", self.means), ("mean photo", self.mean_photo)):
            if means:
                cells = (
                    "missing" if mean is None else f"{mean:.{DECIMALS[key]}f}" for key, mean in means.items()
                )
                rows.append([name, *cells])
        return markdown_table(rows)


def markdown_table(rows: list[list[str]]) -> str:
    """The first row is the header. The columns are padded, so it also reads well in a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.rjust, line, widths))} |" for line in lines)


def parse_metrics(metrics: str | Sequence[str] | None) -> list[str]:
    if metrics is None:
        return list(METRICS)
    names = metrics.lower().replace(",", " ").split() if isinstance(metrics, str) else list(metrics)
    for name in names or [""]:
        if name not in METRICS:
            raise SketchsmithError(f"There is no metric '{name}'. {suggest(name, METRICS)}")
    return list(dict.fromkeys(names))
