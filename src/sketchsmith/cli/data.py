"""The commands on data sets."""

import json as json_module
import sys
from pathlib import Path

from cyclopts import App

import sketchsmith
from sketchsmith.cli.parameters import Force

app = App(name="data", help="Check a data set before training on it.")


@app.command
def check(
    data: Path,
    data_b: Path | None = None,
    /,
    *,
    sheet: Path | None = None,
    json: bool = False,
    force: Force = False,
) -> None:
    """Report the layout, counts, sizes, pairing, unreadable files, and leaks from training into tests.

    Args:
        data: A data set's folder, or the folder of A.
        data_b: The folder of B, if DATA is the folder of A.
        sheet: The contact sheet to write. By default contact-sheet.png, and never among the pictures.
        json: Print one JSON object instead of text.
    """
    report = sketchsmith.check_data([data, data_b] if data_b else data, sheet=sheet or True, force=force)
    print(json_module.dumps(report.as_json()) if json else report.as_text())
    print(f"Contact sheet: {report.sheet}", file=sys.stderr)
