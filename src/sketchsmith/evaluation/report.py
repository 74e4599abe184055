"""`evaluate --report`: each picture's scores as CSV, and a page with the worst pictures at 1:1."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sketchsmith.errors import SketchsmithError
from sketchsmith.evaluation.evaluator import Candidate, Evaluator
from sketchsmith.evaluation.html import render_page
from sketchsmith.evaluation.scores import HIGHER_IS_BETTER, TITLES, Scores, format_score
from sketchsmith.images import Picture
from sketchsmith.inference.detail import box_mean
from sketchsmith.utils.outputs import Outputs

_WORST = 8
_LARGEST_SHOWN = 640
# The error that is drawn darkest, as a share of the range.
_FULL_ERROR = 0.25
_HEAT = np.array([[255, 255, 255], [253, 200, 90], [220, 50, 40], [50, 0, 70]])


class _Shown(NamedTuple):
    name: str
    scores: str
    part: str
    pictures: dict[str, Picture]


def write_report(
    folder: Path,
    scores: Scores,
    evaluator: Evaluator,
    pictures: Mapping[str, tuple[Candidate, Candidate | None]],
    force: bool,
) -> None:
    """`pictures` has each output by its name, with its input if that is known."""
    if not scores.each:
        raise SketchsmithError(
            "A report needs outputs with targets of the same names, and a metric for pairs."
        )
    metrics = evaluator.pair_metrics
    key = next(one for one in ("iou", "psnr", "ssim", "lpips", "mse") if one in metrics)
    ranked = sorted(
        scores.each, key=lambda name: scores.each[name][key] or 0, reverse=key not in HIGHER_IS_BETTER
    )

    table = io.StringIO()
    # A spreadsheet would run a name that begins like a formula.
    rows = ([("'" + name) if name[0] in "=+-@\t\r" else name, *scores.each[name].values()] for name in ranked)
    csv.writer(table).writerows([["file", *metrics], *rows])
    page = render_page(
        "sketchsmith.evaluation",
        scores=scores,
        size=evaluator.protocol.size,
        ranked_by=TITLES[key],
        full_error=_FULL_ERROR,
        worst=[_show(name, scores, evaluator, *pictures[name]) for name in ranked[:_WORST]],
    )
    outputs = Outputs(force)
    outputs.write(folder / "scores.csv", table.getvalue().encode(errors="replace"))
    outputs.write(folder / "report.html", page)


def _show(
    name: str, scores: Scores, evaluator: Evaluator, candidate: Candidate, source: Candidate | None
) -> _Shown:
    output, target = evaluator.prepare(candidate)
    error = np.abs(output.values - target.values).max(2)
    if output.classes is not None and output.classes.shape == error.shape:
        error = (output.classes != target.classes).astype(np.float32)
    stops = np.linspace(0, _FULL_ERROR, len(_HEAT))
    height, width = (min(side, _LARGEST_SHOWN) for side in error.shape)
    middle = np.unravel_index(box_mean(error, _LARGEST_SHOWN // 2).argmax(), error.shape)
    top, left = np.clip(
        np.subtract(middle, (height // 2, width // 2)), 0, np.subtract(error.shape, (height, width))
    )
    box = np.s_[top : top + height, left : left + width]
    shown = {"input": evaluator.prepare(source)[0].picture} if source else {}
    shown = {
        label: one[box]
        for label, one in (shown | {"output": output.picture, "target": target.picture}).items()
    }
    shown["error"] = np.stack([np.interp(error[box], stops, ramp) for ramp in _HEAT.T], axis=2).astype(
        np.uint8
    )
    part = f"The worst part, from x = {left} and y = {top}." if (height, width) != error.shape else ""
    listed = ", ".join(
        f"{TITLES[metric]} {format_score(metric, one)}" for metric, one in scores.each[name].items()
    )
    return _Shown(name, listed, part, shown)
