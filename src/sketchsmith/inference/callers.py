"""Answering a caller in the form that it asked in: array or tensor, integers or floats, one or many."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Raster
from sketchsmith.images.stacks import has_channels_first, is_batch, is_tensor, read_any
from sketchsmith.images.writing import without_lone_channel
from sketchsmith.inference.model_file import ModelInfo


def answer_in_kind(given: Any, info: ModelInfo, translate: Callable[[Raster], Raster]) -> Any:
    if not is_batch(given):
        return _answer_one(given, info, translate, keeps_channel=is_tensor(given) and given.ndim == 3)
    stacked = is_tensor(given) or isinstance(given, np.ndarray)
    if not stacked:
        return [answer_in_kind(given[index], info, translate) for index in range(len(given))]
    if not len(given):
        raise SketchsmithError("The batch is empty.")
    answers = [_answer_one(one, info, translate, keeps_channel=True) for one in given]
    return sys.modules["torch"].stack(answers) if is_tensor(given) else np.stack(answers)


def _answer_one(
    given: Any, info: ModelInfo, translate: Callable[[Raster], Raster], keeps_channel: bool
) -> Any:
    raster = read_any(given)
    samples = translate(info.input.from_unit_range(raster)).samples
    is_array = is_tensor(given) or isinstance(given, np.ndarray)
    # Where the model's own inputs are floats, a float says nothing of what is wanted back.
    if is_array and raster.samples.dtype.kind == "f" and info.input.white and info.output.white:
        samples = samples.astype(np.promote_types(raster.samples.dtype, np.float32)) / info.output.white
        samples = samples.astype(raster.samples.dtype, copy=False)
    if not keeps_channel and samples.shape[2] == 1:
        samples = without_lone_channel(samples)
    elif has_channels_first(given) or (is_tensor(given) and given.ndim == 2):
        samples = np.moveaxis(samples, 2, 0)
    if not is_tensor(given):
        return samples
    tensor = sys.modules["torch"].from_numpy(np.ascontiguousarray(samples))
    both_floats = tensor.is_floating_point() and given.is_floating_point()
    return tensor.to(given.device, given.dtype if both_floats else tensor.dtype)
