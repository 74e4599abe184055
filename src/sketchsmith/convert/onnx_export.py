"""Writing a generator as an ONNX model file, and checking its output against torch."""

import copy
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxscript import optimizer

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Samples
from sketchsmith.inference import canvas
from sketchsmith.inference.model_file import METADATA_KEY, ModelInfo
from sketchsmith.inference.translator import load, model_inputs, whole_picture_inputs
from sketchsmith.networks.config import NetworkConfig
from sketchsmith.networks.generator import Generator
from sketchsmith.utils.files import replacing

# Tracing takes seconds, and both directions, like all the runs of a comparison, share one architecture.
_traced: dict[str, onnx.ModelProto] = {}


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
    padded = canvas.pad(example, info.multiple, least=2 * info.multiple)
    available = model_inputs(padded, None, info, {}) | whole_picture_inputs(example, padded, info)
    names = [name for name in ("image", *generator.extra_inputs) if name in available]
    inputs = {name: torch.from_numpy(available[name]).contiguous() for name in names}
    expected = generator(**inputs).numpy()

    model = _graph_of(generator, inputs)
    onnx.helper.set_model_props(model, {METADATA_KEY: info.model_dump_json()})
    # Optimising folds a few small weights into others. Fine-tuning needs them all, by name.
    present = {tensor.name for tensor in model.graph.initializer}
    for name, weight in generator.state_dict().items():
        if name not in present:
            model.graph.initializer.append(onnx.numpy_helper.from_array(weight.numpy(), name))

    with replacing(path) as partial:
        partial.write_bytes(model.SerializeToString())
        (actual,) = load(partial, device="cpu").session.run(available)
        difference = np.abs(actual.clip(-1, 1) - expected.clip(-1, 1)).max() * 255 / 2
        if not difference <= 1:
            raise SketchsmithError(
                f"The ONNX export differs from torch by {difference:.0f}/255, so {path} was not written."
            )


def _graph_of(generator: Generator, inputs: dict[str, torch.Tensor]) -> onnx.ModelProto:
    architecture, weights = f"{generator} {list(inputs)}", generator.state_dict()
    if architecture not in _traced:
        _traced[architecture] = _trace(generator, inputs)
    model = copy.deepcopy(_traced[architecture])
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.raw_data = weights[tensor.name].numpy().tobytes()
    model = optimizer.optimize(model)
    # The exporter notes each node's stack trace, which would give away the paths on the trainer's machine.
    for part in (model.graph, *model.graph.node, *model.graph.value_info):
        part.ClearField("metadata_props")
    return model


def _trace(generator: Generator, inputs: dict[str, torch.Tensor]) -> onnx.ModelProto:
    any_size = dict.fromkeys((2, 3), torch.export.Dim.DYNAMIC)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            generator,
            kwargs=inputs,
            input_names=list(inputs),
            output_names=["output"],
            dynamic_shapes={name: any_size if name in ("image", "noise") else None for name in inputs},
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model, weights = program.model_proto, generator.state_dict()
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.ClearField("raw_data")
    return copy.deepcopy(model)  # Only a copy gives the weights' memory back.
