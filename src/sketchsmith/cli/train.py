"""`sketchsmith train`."""

from pathlib import Path
from typing import Any

import sketchsmith
from sketchsmith.cli.keywords import data_folders, with_options
from sketchsmith.recipes.options import TrainOptions


@with_options(TrainOptions)
def train(data: Path, data_b: Path | None = None, /, *, out: Path, **options: Any) -> None:
    """Learn to turn pictures of kind A into kind B. Run it again to resume.

    Args:
        data: A folder with trainA/ and trainB/, or with side-by-side pairs in train/. Or the folder of A.
        data_b: The folder of B, if DATA is the folder of A.
        out: The run folder.
    """
    print(sketchsmith.train(data_folders(data, data_b), out, **options).report)
