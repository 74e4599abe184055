"""Writing an ONNX graph as Python expressions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.session import Placement, Session

Dimensions = Sequence[int | str]


def _binary(kind: str, *, swapped: bool = False, dtype: DTypeLike | None = None) -> Callable[..., Value]:
    def apply(self: Value, other: Any) -> Value:
        return self.graph.op(kind, *((other, self) if swapped else (self, other)), dtype=dtype)

    return apply


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of a graph. Lengths and positions are float64, as Python computes them."""

    graph: Graph
    name: str
    dtype: np.dtype
    is_constant: bool = False

    __array_ufunc__ = None  # So that an array on the left leaves the operator to this class.
    __add__, __radd__ = _binary("Add"), _binary("Add", swapped=True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", swapped=True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", swapped=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", swapped=True)
    __lt__, __gt__ = _binary("Less", dtype=bool), _binary("Greater", dtype=bool)
    __and__, __or__, __matmul__ = _binary("And"), _binary("Or"), _binary("MatMul")
    at_least, at_most = _binary("Max"), _binary("Min")

    def __invert__(self) -> Value:
        return self.op("Not")

    def __abs__(self) -> Value:
        return self.op("Abs")

    def op(self, kind: str, *others: Any, **attributes: Any) -> Value:
        return self.graph.op(kind, self, *others, **attributes)

    def floor(self) -> Value:
        return self.op("Floor")

    def ceil(self) -> Value:
        return 0 - (0 - self).floor()

    def round(self) -> Value:
        """Halves go to the even number, as in Python and NumPy."""
        return self.op("Round")

    def clip(self, low: Any, high: Any) -> Value:
        return self.op("Clip", low, high)

    def cast(self, dtype: DTypeLike) -> Value:
        to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self if self.dtype == dtype else self.op("Cast", dtype=dtype, to=to)

    def choose(self, if_true: Any, if_false: Any) -> Value:
        dtype = (if_true if isinstance(if_true, Value) else if_false).dtype
        return self.op("Where", *(self.graph.value(one, dtype) for one in (if_true, if_false)), dtype=dtype)

    def reshape(self, *shape: Any) -> Value:
        """0 keeps an axis's length, and -1 takes the rest."""
        return self.op("Reshape", self.graph.integers(*shape))

    def transpose(self, *axes: int) -> Value:
        return self.op("Transpose", perm=axes)

    def unsqueeze(self, axis: int) -> Value:
        return self.op("Unsqueeze", self.graph.integers(axis))

    def squeeze(self, axis: int) -> Value:
        return self.op("Squeeze", self.graph.integers(axis))

    def take(self, indices: Any, axis: int) -> Value:
        return self.op("Gather", self.graph.value(indices, np.int64).cast(np.int64), axis=axis)

    def slice(self, start: Any, stop: Any, axis: int) -> Value:
        return self.op("Slice", *map(self.graph.integers, (start, stop, axis)))

    def reduce(self, kind: str, *axes: int, keep: bool = True) -> Value:
        """`kind` is Mean, Sum or Max."""
        return self.op(f"Reduce{kind}", self.graph.integers(*axes), keepdims=int(keep))

    def range(self, step: Any = 1) -> Value:
        """From 0 up to this length."""
        return self.graph.op("Range", 0, self, step)


class Graph:
    """It grows around `network`, whose operator set it shares."""

    def __init__(self, network: onnx.ModelProto) -> None:
        self._network = network
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[tuple[object, ...], onnx.TensorProto] = {}
        self._weights: list[onnx.TensorProto] = []
        self._count = 0

    def input(self, name: str, dtype: DTypeLike, shape: Dimensions) -> Value:
        self._inputs.append(_describe(name, dtype, shape))
        return Value(self, name, np.dtype(dtype))

    def value(self, given: Any, dtype: DTypeLike | None = None) -> Value:
        """A constant, unless it is a value already."""
        if isinstance(given, Value):
            return given
        array = np.asarray(given, dtype)
        key = (array.dtype.name, array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = numpy_helper.from_array(array, self._new_name("constant"))
        return Value(self, self._constants[key].name, array.dtype, is_constant=True)

    def integers(self, *numbers: Any) -> Value:
        """A shape, or a list of axes."""
        if not any(isinstance(one, Value) for one in numbers):
            return self.value(numbers, np.int64)
        return self.op(
            "Concat", *(self.value(one, np.int64).cast(np.int64).reshape(1) for one in numbers), axis=0
        )

    def op(self, kind: str, *inputs: Any, dtype: DTypeLike | None = None, **attributes: Any) -> Value:
        """Plain numbers and arrays take the type of the first value, and by default so does the result."""
        first = next(one for one in inputs if isinstance(one, Value))
        values, name = [self.value(one, first.dtype) for one in inputs], self._new_name(kind)
        # TopK also gives the indices.
        outputs = [name, f"{name}_indices"] if kind == "TopK" else [name]
        node = helper.make_node(kind, [one.name for one in values], outputs, **{"name": name} | attributes)
        self._nodes.append(node)
        return Value(self, name, np.dtype(dtype or first.dtype), all(one.is_constant for one in values))

    def branch(self, condition: Value, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
        """Only the side that is taken is run. If the condition is constant, only that side is written."""
        if condition.is_constant:
            return if_true() if self._evaluate(condition) else if_false()
        outer, sides = self._nodes, {}
        for side, make in (("then_branch", if_true), ("else_branch", if_false)):
            self._nodes = []
            result = make().op("Identity")
            sides[side] = helper.make_graph(
                self._nodes, result.name, [], [_describe(result.name, result.dtype)]
            )
        self._nodes = outer
        return condition.op("If", dtype=result.dtype, **sides)

    def refuse(self, condition: Value, reason: str, value: Value) -> Value:
        """`value`, unless `condition` holds. The run then fails at a node whose name is the reason."""
        if not condition.is_constant:
            zero = self.op("Gather", self.value([0], value.dtype), condition.cast(np.int64), name=reason)
            return value + zero
        if self._evaluate(condition):
            raise SketchsmithError(reason)
        return value

    def run_network(self, inputs: Mapping[str, Value]) -> Value:
        """Inputs that the network does not take are left out of the model."""
        if unknown := [one.name for one in self._network.graph.input if one.name not in inputs]:
            raise SketchsmithError(f"This model takes '{unknown[0]}', which an exported file cannot give it.")
        inner = onnx.compose.add_prefix_graph(self._network.graph, "network/")
        for outer, own in zip(self._network.graph.input, inner.input, strict=True):
            self._nodes.append(helper.make_node("Identity", [inputs[outer.name].name], [own.name]))
        self._nodes += inner.node
        self._weights += inner.initializer
        return Value(self, inner.output[0].name, np.dtype(np.float32))

    def model(self, result: Value, shape: Dimensions | None) -> onnx.ModelProto:
        """With `result` as its output, and nothing that does not lead there."""
        nodes = [*self._nodes, helper.make_node("Identity", [result.name], ["output"])]
        nodes, needed = leading_to(nodes, {"output"})
        inputs = [one for one in self._inputs if one.name in needed]
        constants = [one for one in (*self._constants.values(), *self._weights) if one.name in needed]
        output = _describe("output", result.dtype, shape)
        return helper.make_model(
            helper.make_graph(nodes, "sketchsmith", inputs, [output], constants),
            opset_imports=self._network.opset_import,
            ir_version=self._network.ir_version,
            producer_name="sketchsmith",
        )

    def _evaluate(self, constant: Value) -> np.ndarray:
        return Session(self.model(constant, None).SerializeToString(), Placement(1, "cpu")).run({})[0]

    def _new_name(self, kind: str) -> str:
        self._count += 1
        return f"{kind}_{self._count}"


def leading_to(nodes: Sequence[onnx.NodeProto], names: set[str]) -> tuple[list[onnx.NodeProto], set[str]]:
    """The nodes that `names` depend on, and every name that those read."""
    kept, needed = [], set(names)
    for node in reversed(nodes):
        if needed.intersection(node.output):
            kept.append(node)
            needed |= _read_by(node)
    return kept[::-1], needed


def _read_by(node: onnx.NodeProto) -> set[str]:
    inner = (_read_by(one) for attribute in node.attribute for one in attribute.g.node)
    return set(node.input).union(*inner)


def _describe(name: str, dtype: DTypeLike, shape: Dimensions | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
