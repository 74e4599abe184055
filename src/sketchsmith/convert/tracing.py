"""From a torch module to an ONNX graph that takes pictures of any size and holds the weights by name."""

import io
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from sketchsmith.inference.session import Placement, Session

_OPSET = 20
_FREE_SIDES = {
    "image": {2: "height", 3: "width"},
    "noise": {2: "noise_height", 3: "noise_width"},
    "output": {2: "height", 3: "width"},
}

Nodes = Sequence[onnx.NodeProto]


class _Positional(nn.Module):
    """The tracer passes inputs by position, and a generator takes any few of its keywords."""

    def __init__(self, traced: nn.Module, keywords: Sequence[str]) -> None:
        super().__init__()
        self.traced, self.keywords = traced, keywords

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.traced(**dict(zip(self.keywords, inputs, strict=True)))


def trace(network: nn.Module, inputs: dict[str, Tensor]) -> onnx.ModelProto:
    """A size that `network` turns into a Python number is fixed in the graph, so try it at another."""
    file = io.BytesIO()
    # The TorchScript exporter is deprecated, but torch.export's takes several seconds just to load.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Positional(network, list(inputs)).eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=_OPSET,
            input_names=list(inputs),
            output_names=["output"],
            dynamic_axes=_FREE_SIDES,
            # Left to torch, equal weights would be merged and others renamed.
            export_params=False,
            do_constant_folding=False,
        )
    model = onnx.load_from_string(file.getvalue())
    model.graph.output[0].type.tensor_type.shape.dim[0].dim_value = 1
    _store_weights(model.graph, network.state_dict())
    _fold_constants(model)
    return model


def _store_weights(graph: onnx.GraphProto, weights: dict[str, Tensor]) -> None:
    """They were traced as inputs. Fine-tuning needs them all, even those that no node reads."""
    names = {f"traced.{name}": name for name in weights}
    _redirect_inputs(graph.node, names)
    for stand_in in [one for one in graph.input if one.name in names]:
        graph.input.remove(stand_in)
    for name, weight in weights.items():
        values = weight.numpy()
        kind = helper.np_dtype_to_tensor_dtype(values.dtype)
        graph.initializer.add(name=name, data_type=kind, dims=values.shape, raw_data=values.tobytes())


def _fold_constants(model: onnx.ModelProto) -> None:
    """What no input affects is computed now and stored, which the rewrites and simpler runtimes expect."""
    graph, kept, folded = model.graph, [], []
    constant = {"", *(one.name for one in graph.initializer)}
    for node in graph.node:
        if constant.issuperset(node.input):
            constant.update(node.output)
            folded.append(node)
        else:
            kept.append(node)
    distinct: dict[tuple[object, ...], str] = {}
    stored_as = {}
    for name, values in _evaluate(model, folded, _read_by(kept)).items():
        stored_as[name] = distinct.setdefault((values.dtype, values.shape, values.tobytes()), name)
        if stored_as[name] == name:
            graph.initializer.append(numpy_helper.from_array(values, name))
    _redirect_inputs(kept, stored_as)
    graph.ClearField("node")
    graph.node.extend(kept)


def _evaluate(model: onnx.ModelProto, nodes: Nodes, wanted: set[str]) -> dict[str, np.ndarray]:
    """Those outputs of `nodes` that are wanted. The nodes read only weights and each other."""
    names, read = [name for node in nodes for name in node.output if name in wanted], _read_by(nodes)
    if not names:
        return {}
    weights = [one for one in model.graph.initializer if one.name in read]
    graph = helper.make_graph(
        nodes, "constants", [], [onnx.ValueInfoProto(name=one) for one in names], weights
    )
    part = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    return dict(zip(names, Session(part.SerializeToString(), Placement(1, "cpu")).run({}), strict=True))


def _read_by(nodes: Nodes) -> set[str]:
    return {name for node in _with_branches(nodes) for name in node.input}


def _redirect_inputs(nodes: Nodes, new_names: dict[str, str]) -> None:
    for node in _with_branches(nodes):
        node.input[:] = [new_names.get(name, name) for name in node.input]


def _with_branches(nodes: Nodes) -> Iterator[onnx.NodeProto]:
    """An If's own nodes may read the tensors around it."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from _with_branches(attribute.g.node)
