"""Fixing the statistics of a model's instance norms, so that tiles or video frames all share them."""

from collections.abc import Callable

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def freeze(graph: bytes, run: Callable[[bytes], list[np.ndarray]]) -> bytes:
    """`graph` with each norm using the mean and variance that it meets when `run` runs it on a sample."""
    statistics = iter(run(_measuring(graph)))
    model = onnx.load_from_string(graph)
    for node in _norms(model):
        # At inference, batch norm is just that: instance norm with given statistics.
        node.op_type = "BatchNormalization"
        for kind in ("mean", "variance"):
            node.input.append(f"{node.output[0]}.{kind}")
            model.graph.initializer.append(numpy_helper.from_array(next(statistics).ravel(), node.input[-1]))
    return model.SerializeToString()


def _norms(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    return [node for node in model.graph.node if node.op_type == "InstanceNormalization"]


def _measuring(graph: bytes) -> bytes:
    """A graph whose outputs are the mean and variance at each norm."""
    model = onnx.load_from_string(graph)
    del model.graph.output[:]
    for node in _norms(model):
        mean, centred, squares, variance, shifted = (f"{node.output[0]}.{number}" for number in range(5))
        model.graph.node.extend(
            [
                helper.make_node("GlobalAveragePool", [node.input[0]], [mean]),
                helper.make_node("Sub", [node.input[0], mean], [centred]),
                helper.make_node("Mul", [centred, centred], [squares]),
                helper.make_node("GlobalAveragePool", [squares], [variance]),
                helper.make_node("Add", [centred, variance], [shifted]),
            ]
        )
        # A norm ignores a shift. Waiting for it measures each layer in turn, not all at the end from memory.
        node.input[0] = shifted
        for name in (mean, variance):
            model.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
    return model.SerializeToString()
