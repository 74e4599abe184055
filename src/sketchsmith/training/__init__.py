"""Training: from folders of pictures to a run folder with ONNX models."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from sketchsmith.errors import require_extra
from sketchsmith.recipes.options import TrainOptions
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.keywords import takes

if TYPE_CHECKING:
    from sketchsmith.training.run.result import Run


@takes(TrainOptions)
def train(data: PathLike | Sequence[PathLike], out: PathLike, **options: Unpack[TrainOptions]) -> "Run":
    """Train on `data`, a data set's folder or the folders of A and B, into the run folder `out`.

    Called again with the same `out`, it resumes. Keywords override `config`, a TOML file or its tables,
    which overrides the method and the preset. Ctrl-C saves the run and then raises KeyboardInterrupt.
    """
    require_extra("train", "Training")
    from sketchsmith.training.runner import run_training

    return run_training(data, Path(out), options)
