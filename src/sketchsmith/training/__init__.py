"""Training: from folders of pictures to a run folder with ONNX models."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from sketchsmith.errors import SketchsmithError, require_extra
from sketchsmith.recipes.options import TrainHooks
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.keywords import takes
from sketchsmith.utils.memory import collection_paused

if TYPE_CHECKING:
    from sketchsmith.data.in_memory import TrainingData
    from sketchsmith.training.run.result import Run

# OpenMP reads these as torch loads. Its threads would spin for milliseconds on cores that others wait for.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
os.environ.setdefault("KMP_BLOCKTIME", "0")


@takes(TrainHooks)
def train(data: TrainingData, out: PathLike, **options: Unpack[TrainHooks]) -> Run:
    """Train on `data` into the run folder `out`.

    `data` is a data set's folder, the two sides as folders or as stacks of pictures, or anything that has
    a length and gives a pair for each index.

    Called again with the same `out`, it resumes. Keywords override `config`, a TOML file or its tables,
    which overrides the method and the preset. Ctrl-C saves the run and then raises KeyboardInterrupt.
    """
    require_extra("train", "Training")
    if not (options["callback"] is None or callable(options["callback"])):
        raise SketchsmithError("callback must be a function that takes the run's progress.")
    with collection_paused():
        from sketchsmith.data.in_memory import layout_of
        from sketchsmith.training.losses.custom import custom_term
        from sketchsmith.training.runner import run_training

    with custom_term(options["loss"]), layout_of(data, options["quiet"]) as layout:
        return run_training(layout, Path(out), options)
