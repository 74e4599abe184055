"""Model files for any pair of encodings, whose one sharp convolution shows up any slip around it."""

import numpy as np
import onnx
from onnx import numpy_helper, parser

from sketchsmith.images import resize
from sketchsmith.inference.model_file import METADATA_KEY, ModelInfo

_GRAPH = """<ir_version: 9, opset_import: ["": 18]>
sharp (float[1, {inputs}, height, width] image, float[1, {count}] statistics)
    => (float[1, {outputs}, height, width] output) {{
    edges = Conv<pads = [1, 1, 1, 1], kernel_shape = [3, 3]>(image, kernel)
    summary = MatMul(statistics, mixer)
    offset = Reshape(summary, shape)
    output = Add(edges, offset)
}}"""


def write_sharp_model(path, **details):
    usual = {"method": "csgan", "direction": "AtoB", "size": 32, "fit": "area", "multiple": 8, "reach": 1}
    info, random = ModelInfo(**usual | details), np.random.default_rng(0)
    inputs, outputs = info.input.width, info.output.width
    model = parser.parse_model(_GRAPH.format(inputs=inputs, outputs=outputs, count=7 * inputs))
    weights = {
        "kernel": np.float32(random.normal(size=(outputs, inputs, 3, 3)) * 0.5 / inputs**0.5),
        "mixer": np.float32(random.normal(size=(7 * inputs, outputs)) * 0.1),
        "shape": np.int64([1, outputs, 1, 1]),
    }
    model.graph.initializer.extend(numpy_helper.from_array(one, name) for name, one in weights.items())
    onnx.helper.set_model_props(model, {METADATA_KEY: info.model_dump_json()})
    onnx.save(model, path)
    return path


def picture_of(kind, width, height):
    """Blots with grain on them."""
    random = np.random.default_rng([width, height])
    blots = resize(np.float32(random.uniform(-0.9, 0.9, (5, 5, kind.width))), width, height)
    levels = np.float32(blots + random.normal(size=blots.shape) * 0.05)
    return kind.decode(kind.to_levels(levels.transpose(2, 0, 1)[None])).samples
