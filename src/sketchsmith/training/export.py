"""Writing a generator as an ONNX model file, and checking that it draws what torch draws."""

import copy
import logging
import warnings
from pathlib import Path

import numpy as np
import torch

from sketchsmith import canvas
from sketchsmith.conditions import encode_settings
from sketchsmith.errors import SketchsmithError
from sketchsmith.files import replacing
from sketchsmith.images import Picture
from sketchsmith.model_file import METADATA_KEY, ModelInfo
from sketchsmith.training.networks.generator import Generator
from sketchsmith.translator import load


def export(generator: Generator, info: ModelInfo, example: Picture, path: Path) -> None:
    """`example` is a picture at working size. Nothing is written unless the file agrees with torch on it."""
    generator = copy.deepcopy(generator).to("cpu").eval().requires_grad_(False)
    for parameter in generator.parameters():
        parameter.data = parameter.data.contiguous()
    padded = canvas.pad(example, info.multiple, least=2 * info.multiple)
    inputs = {"image": torch.from_numpy(canvas.to_planes(padded[None])).contiguous()}
    if generator.uses_window:
        inputs["window"] = torch.tensor([canvas.WHOLE_WINDOW])
    if info.conditions:
        inputs["conditions"] = torch.tensor([encode_settings(info.conditions, {})])
    expected = canvas.to_pictures(generator(**inputs).numpy())[0]

    any_size = dict.fromkeys((2, 3), torch.export.Dim.DYNAMIC)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            generator,
            kwargs=inputs,
            input_names=list(inputs),
            output_names=["output"],
            dynamic_shapes={name: any_size if name == "image" else None for name in inputs},
            verbose=False,
        )
    assert program is not None
    # The exporter notes each node's stack trace, which would give away the paths on the trainer's machine.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.graph.metadata_props.clear()
    program.model.metadata_props[METADATA_KEY] = info.model_dump_json()

    with replacing(path) as partial:
        partial.write_bytes(program.model_proto.SerializeToString())
        difference = np.abs(load(partial)(padded, native=True).astype(int) - expected).max()
        if difference > 1:
            raise SketchsmithError(
                f"The ONNX export differs from torch by {difference}/255, so {path} was not written."
            )
