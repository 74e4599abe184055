"""The commands on data sets."""

import json as json_module
import sys
from pathlib import Path
from typing import Any

from cyclopts import App

import sketchsmith
from sketchsmith.cli.keywords import data_folders, with_options
from sketchsmith.cli.parameters import Force
from sketchsmith.recipes.options import DataOptions

app = App(name="data", help="Check a data set before training on it.")


@app.command
@with_options(DataOptions)
def check(
    data: Path,
    data_b: Path | None = None,
    /,
    *,
    sheet: Path | None = None,
    json: bool = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Report the layout, pairing, kind of job, sizes, unreadable files, and leaks into the tests.

    Args:
        data: A data set's folder, or the folder of A.
        data_b: The folder of B, if DATA is the folder of A.
        sheet: The contact sheet to write. By default contact-sheet.png, and never among the pictures.
        json: Print one JSON object instead of text.
    """
    report = sketchsmith.check_data(data_folders(data, data_b), sheet=sheet or True, force=force, **options)
    print(json_module.dumps(report.as_json()) if json else report.as_text())
    print(f"Contact sheet: {report.sheet}", file=sys.stderr)
