"""`sketchsmith compare`."""

import json as json_module
from pathlib import Path
from typing import Any

import sketchsmith
from sketchsmith.cli.keywords import data_folders, with_options
from sketchsmith.recipes.options import CompareOptions


@with_options(CompareOptions)
def compare(
    data: Path, data_b: Path | None = None, /, *, out: Path, json: bool = False, **options: Any
) -> None:
    """Train several methods at an equal budget, and write a table and a figure. Run it again to resume.

    Args:
        data: As for train. Its test or val pictures are scored, or else every tenth is set aside.
        data_b: The folder of B, if DATA is the folder of A.
        out: The folder for the runs, the tables and the figure.
        json: Print one JSON object instead of a table.
    """
    comparison = sketchsmith.compare(data_folders(data, data_b), out, **options)
    print(json_module.dumps(comparison.as_json()) if json else comparison.as_table())
