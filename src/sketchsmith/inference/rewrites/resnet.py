"""Rewriting a ResNet generator's graph, as it is loaded, into one that a CPU runs faster.

The residual blocks become Winograd's convolution on a table with one row for each pixel, where cutting tiles
is one Gather and each transform one MatMul. The model file stays plain, for any runtime and any GPU.
"""

from itertools import product
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sketchsmith.utils.winograd import TILE, transforms

# Below this, the transforms cost more than they save.
_FEWEST_CHANNELS = 64
_STEP = TILE - 2
_EPSILON = 1e-5
_RUNTIME = "com.microsoft"


def accelerate(graph: bytes) -> tuple[bytes, dict[str, np.ndarray]]:
    """The new graph, and the transformed kernels that it takes as inputs: stored in it, they load slowly."""
    model = onnx.load_from_string(graph)
    rewriter = _Rewriter(model.graph)
    rewriter.run()
    model.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
    return model.SerializeToString(), rewriter.transformed


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.weights = {tensor.name: tensor for tensor in graph.initializer}
        self.makers = {node.output[0]: node for node in graph.node}
        self.nodes: list[onnx.NodeProto] = []
        self.rows: dict[str, str] = {}
        """The tables that stand in for tensors of the plain graph."""
        self.transformed: dict[str, np.ndarray] = {}
        self.shape = self.averaging = self.bands = self.tiles = self.pixels = ""

    def run(self) -> None:
        residual = {node.input[0] for node in self.graph.node if self._is_residual(node)}
        normalised = {node.input[0] for node in self.graph.node if node.op_type == "InstanceNormalization"}
        for node in self.graph.node:
            source, target = node.input[0], node.output[0]
            if target in residual:
                continue
            if source in residual:
                # An instance norm takes any bias straight out again.
                weights = node.input[1:2] if target in normalised else node.input[1:]
                self.rows[target] = self._winograd(self.makers[source].input[0], *weights)
            elif source in self.rows and (table := self._on_rows(node)):
                self.rows[target] = table
            elif node.op_type == "Conv" and self.weights[node.input[1]].dims[0] == 3:
                self._in_blocks(node)
            elif node.op_type == "InstanceNormalization":
                self._norm_on_nchw(node)
            else:
                inputs = [self._as_nchw(name) if name in self.rows else name for name in node.input]
                self.nodes.append(helper.make_node(node.op_type, inputs, node.output))
                self.nodes[-1].attribute.extend(node.attribute)
        del self.graph.node[:], self.graph.value_info[:]
        self.graph.node.extend(self.nodes)
        used = {name for node in self.nodes for name in node.input}
        for unused in self.weights.keys() - used:
            self.graph.initializer.remove(self.weights[unused])

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node and return its output. An input is a tensor's name, or a constant."""
        output = f"fast.{len(self.nodes)}"
        names = [one if isinstance(one, str) else f"{output}.{place}" for place, one in enumerate(inputs)]
        for name, one in zip(names, inputs, strict=True):
            if not isinstance(one, str):
                array = np.asarray(one)
                array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
                self.graph.initializer.append(numpy_helper.from_array(array, name))
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _is_residual(self, node: onnx.NodeProto) -> bool:
        """In a ResNet generator, only the blocks' 3x3 convolutions are padded by a node of their own."""
        if node.op_type != "Conv" or node.input[0] not in self.makers:
            return False
        _, inputs, taps, _ = self.weights[node.input[1]].dims
        return self.makers[node.input[0]].op_type == "Pad" and taps == 3 and inputs >= _FEWEST_CHANNELS

    def _winograd(self, source: str, kernels: str, bias: str = "") -> str:
        op, (outputs, inputs, _, _) = self.op, self.weights[kernels].dims
        if source not in self.rows:
            self.rows[source] = self._as_rows(source, inputs)
        inward, kernel, outward = (np.kron(matrix, matrix) for matrix in transforms(3))
        taps = numpy_helper.to_array(self.weights[kernels]).transpose(2, 3, 1, 0).reshape(9, -1)
        weights = f"fast.{len(self.nodes)}.kernels"
        self.transformed[weights] = (kernel.astype(np.float32) @ taps).reshape(-1, inputs, outputs)
        self.graph.input.append(helper.make_tensor_value_info(weights, onnx.TensorProto.FLOAT, None))
        tiles = op("MatMul", inward, op("Gather", self.rows[source], self.tiles))
        products = op("FusedMatMul", tiles, weights, transBatchA=1, domain=_RUNTIME)
        pixels = op("FusedMatMul", outward[None], products, transBatchB=1, domain=_RUNTIME)
        table = op("Reshape", pixels, [-1, outputs])
        return op("Add", table, bias) if bias else table

    def _as_rows(self, nchw: str, channels: int) -> str:
        """Rows are in the order that Winograd's outputs come in: by tile, and then by place in the tile.

        The last tiles may hang over the edge. Their spare rows are never read, and count for no mean.
        """
        op, self.shape = self.op, self.op("Shape", nchw)
        height, width = (op("Gather", self.shape, axis) for axis in (2, 3))

        def cut(offsets: np.ndarray) -> tuple[str, str]:
            """For each place in each tile, its pixel, reflected at the edges, and whether it lies inside."""
            places, insides = [], []
            for length, shape in ((height, [-1, 1, len(offsets), 1]), (width, [1, -1, 1, len(offsets)])):
                place = op(
                    "Reshape", op("Add", op("Unsqueeze", op("Range", 0, length, _STEP), [1]), offsets), shape
                )
                mirrored = op("Sub", op("Mul", op("Sub", length, 1), 2), place)
                places.append(op("Max", op("Min", op("Abs", place), mirrored), 0))
                insides.append(op("Less", place, length))
            return op("Add", op("Mul", places[0], width), places[1]), op("And", *insides)

        order, inside = cut(np.arange(_STEP))
        mask = op("Cast", op("Unsqueeze", op("Flatten", inside), [1]), to=onnx.TensorProto.FLOAT)
        self.bands = op("Concat", op("Shape", mask, end=1), [-1, channels], axis=0)
        self.averaging = op("Div", mask, op("ReduceSum", mask))
        across = op("Gather", op("Shape", order), 1)
        y, x = op("Reshape", op("Range", 0, height, 1), [-1, 1]), op("Range", 0, width, 1)
        place = op("Add", op("Mul", op("Mod", y, _STEP), _STEP), op("Mod", x, _STEP))
        tile = op("Add", op("Mul", op("Div", y, _STEP), across), op("Div", x, _STEP))
        self.pixels = op("Reshape", op("Add", op("Mul", tile, _STEP**2), place), [-1])
        self.tiles = op("Gather", self.pixels, op("Reshape", cut(np.arange(-1, TILE - 1))[0], [-1, TILE**2]))
        return op("Gather", op("Transpose", op("Reshape", nchw, [channels, -1])), op("Reshape", order, [-1]))

    def _as_nchw(self, name: str) -> str:
        return self.op(
            "Reshape", self.op("Transpose", self.op("Gather", self.rows[name], self.pixels)), self.shape
        )

    def _on_rows(self, node: onnx.NodeProto) -> str | None:
        op, (table, *others) = self.op, (self.rows.get(name, name) for name in node.input)
        if node.op_type in ("Relu", "Add"):
            return op(node.op_type, table, *others)
        if node.op_type == "BatchNormalization":
            return self._scaled(op("Sub", table, others[2]), others[3], node, [-1])
        if node.op_type != "InstanceNormalization":
            return None

        def mean(values: str) -> str:
            bands = op("Reshape", values, self.bands)
            return op("ReduceSum", op("MatMul", self.averaging, bands), [0], keepdims=0)

        centred = op("Sub", table, mean(table))
        return self._scaled(centred, mean(op("Mul", centred, centred)), node, [-1])

    def _norm_on_nchw(self, node: onnx.NodeProto) -> None:
        """Row by row: one float32 sum over a whole large picture is off by several grey levels."""
        op, nchw = self.op, node.input[0]
        centred = op("Sub", nchw, op("ReduceMean", op("ReduceMean", nchw, [3]), [2]))
        variance = op("ReduceMean", op("ReduceMean", op("Mul", centred, centred), [3]), [2])
        scaled = self._scaled(centred, variance, node, [-1, 1, 1])
        self.nodes.append(helper.make_node("Identity", [scaled], node.output))

    def _scaled(self, centred: str, variance: str, norm: onnx.NodeProto, shape: list[int]) -> str:
        op, (_, gain, offset, *_) = self.op, norm.input
        factor = op("Div", op("Reshape", gain, shape), op("Sqrt", op("Add", variance, _EPSILON)))
        scaled = op("Mul", centred, factor)
        shifted = numpy_helper.to_array(self.weights[offset]).any()
        return op("Add", scaled, op("Reshape", offset, shape)) if shifted else scaled

    def _in_blocks(self, node: onnx.NodeProto) -> None:
        """Three outputs leave most of a vector register idle, so the last layer gives 2x2 pixels at once."""
        kernels = numpy_helper.to_array(self.weights[node.input[1]])
        shifted = [
            np.pad(kernels, ((0, 0), (0, 0), (y, 1 - y), (x, 1 - x))) for y, x in product((0, 1), (0, 1))
        ]
        biases = [self.op("Tile", bias, [4]) for bias in node.input[2:]]
        blocks = self.op("Conv", node.input[0], np.concatenate(shifted), *biases, strides=[2, 2])
        self.nodes.append(helper.make_node("DepthToSpace", [blocks], node.output, blocksize=2))
