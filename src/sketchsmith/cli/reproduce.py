"""`sketchsmith reproduce`."""

from pathlib import Path
from typing import Any

import sketchsmith
from sketchsmith.cli.keywords import with_options
from sketchsmith.recipes.options import ReproduceOptions


@with_options(ReproduceOptions)
def reproduce(*, out: Path, cuhk: Path | None = None, facades: Path | None = None, **options: Any) -> None:
    """Rebuild the CSGAN paper's tables from its data sets as published. Run it again to resume.

    By default it trains the paper's six methods with the paper preset. At full length, the CPU is used only
    if --device names it.

    Args:
        out: The folder for the data, the runs, the tables and the figures.
        cuhk: A folder or archive with the CUHK student set's cropped photos and sketches.
        facades: facades.tar.gz, as packed for pix2pix, or its folder.
    """
    for name, comparison in sketchsmith.reproduce(out, cuhk=cuhk, facades=facades, **options).items():
        print(f"## {name}\n\n{comparison.as_table()}\n")
