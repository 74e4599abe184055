"""`sketchsmith evaluate`."""

import json as json_module
import sys
from pathlib import Path
from typing import Any

import sketchsmith
from sketchsmith.cli.keywords import with_options
from sketchsmith.errors import name_some
from sketchsmith.recipes.options import EvaluateOptions


@with_options(EvaluateOptions)
def evaluate(outputs: Path, targets: Path, /, *, json: bool = False, **options: Any) -> None:
    """Score outputs against the targets of the same names.

    Args:
        outputs: A folder of translated pictures, or one file.
        targets: A folder of true pictures, or one file.
        json: Print one JSON object instead of a table.
    """
    scores = sketchsmith.evaluate(outputs, targets, **options)
    print(json_module.dumps(scores.as_json()) if json else scores.as_table())
    if options["report"]:
        print(f"Report: {options['report'] / 'report.html'}", file=sys.stderr)
    for metric, reason in scores.missing.items():
        print(f"{metric.upper()} is missing. {reason}", file=sys.stderr)
    if scores.left_out:
        names = name_some(scores.left_out, 20)
        print(f"Scored {scores.pairs} pairs. These have no partner: {names}", file=sys.stderr)
