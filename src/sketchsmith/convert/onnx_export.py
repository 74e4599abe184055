"""Writing a generator as an ONNX model file, and checking its output against torch."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from sketchsmith.convert.tracing import trace
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Samples
from sketchsmith.inference import canvas
from sketchsmith.inference.model_file import METADATA_KEY, ModelInfo
from sketchsmith.inference.translator import load, model_inputs, whole_picture_inputs
from sketchsmith.networks.config import NetworkConfig
from sketchsmith.networks.generator import Generator
from sketchsmith.utils.files import replacing

_LEAST_TRACED_SIDE = 32


def describe_model(generator: Generator, networks: NetworkConfig, **details: Any) -> ModelInfo:
    shape = {
        name: getattr(generator, name) for name in ("multiple", "reach", "tile", "rewrite", "normalises")
    }
    return ModelInfo.model_validate({"networks": networks.of_generator, **shape, **details})


def export(generator: Generator, info: ModelInfo, example: Samples, path: Path) -> None:
    """`example` is an input's levels. Nothing is written unless the file agrees with torch on it."""
    generator = copy.deepcopy(generator).to("cpu").eval().requires_grad_(False)
    for parameter in generator.parameters():
        parameter.data = parameter.data.contiguous()
    # A norm or a reflection needs two cells at the deepest level, unless it was trained with one.
    side = max(_LEAST_TRACED_SIDE, min(2 * info.multiple, info.size))
    corner = canvas.pad(example[:side, :side], info.multiple, least=side)
    # Checking on a larger canvas than was traced also shows that the graph takes any size.
    whole = canvas.pad(example, info.multiple, least=len(corner) + info.multiple)
    traced_on, checked_on = (_inputs_for(generator, info, padded) for padded in (corner, whole))
    model = trace(generator, traced_on)
    onnx.helper.set_model_props(model, {METADATA_KEY: info.model_dump_json()})

    expected = generator(**checked_on).numpy()
    with replacing(path) as partial:
        partial.write_bytes(model.SerializeToString())
        session = load(partial, device="cpu").session
        (actual,) = session.run({name: one.numpy() for name, one in checked_on.items()})
        difference = np.abs(actual.clip(-1, 1) - expected.clip(-1, 1)).max() * 255 / 2
        if not difference <= 1:
            raise SketchsmithError(
                f"The ONNX export differs from torch by {difference:.0f}/255, so {path} was not written."
            )


def _inputs_for(generator: Generator, info: ModelInfo, padded: Samples) -> dict[str, torch.Tensor]:
    available = model_inputs(padded, None, info, {}) | whole_picture_inputs(padded, padded, info)
    names = [name for name in ("image", *generator.extra_inputs) if name in available]
    return {name: torch.from_numpy(available[name]).contiguous() for name in names}
