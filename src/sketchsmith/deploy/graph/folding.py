"""Leaving a graph of one fixed size with only the operators that touch its pixels, for simpler runtimes."""

from collections.abc import Iterable, Iterator

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sketchsmith.deploy.graph.builder import leading_to
from sketchsmith.inference.session import Placement, Session


def fold_constants(model: onnx.ModelProto, image: np.ndarray) -> None:
    """Whatever depends on the image's shape alone is computed once, by running on `image`, and stored."""
    graph, varying, nodes = model.graph, {"image"}, []
    every_node = list(_with_plain_reshapes(graph.node))
    for node in every_node:
        if node.op_type not in ("Shape", "Size") and varying.intersection(node.input):
            varying.update(node.output)
            nodes.append(node)
    nodes, needed = leading_to(nodes, {"output"})
    stored = [one for one in graph.initializer if one.name in needed]
    computed = sorted(needed - varying - {one.name for one in stored} - {""})

    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.ClearField("node")
    probe.graph.node.extend(every_node)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in computed)
    _, *values = Session(probe.SerializeToString(), Placement(device="cpu")).run({"image": image})
    stored += map(numpy_helper.from_array, values, computed, strict=True)
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, stored))


def _with_plain_reshapes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """OpenCV 4 cannot add two axes at once, so each Unsqueeze becomes a Reshape to its shape."""
    for node in nodes:
        if node.op_type != "Unsqueeze":
            yield node
            continue
        (name,) = node.output
        yield helper.make_node("Unsqueeze", node.input, [f"{name}_example"])
        yield helper.make_node("Shape", [f"{name}_example"], [f"{name}_shape"])
        yield helper.make_node("Reshape", [node.input[0], f"{name}_shape"], [name])
