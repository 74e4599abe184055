"""Recording a step's kernels once as a CUDA graph, and replaying them with no Python in between."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

# Compiling, choosing kernels and making the optimisers' state must all be over before recording.
WARM_UP_STEPS = 3

Outputs = dict[str, Tensor]


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    outputs: Outputs


class CudaGraphRunner:
    """Calls `work(kind, inputs)`, which must do the same for the same kind and shapes, and read no tensor."""

    def __init__(self, work: Callable[..., Outputs]) -> None:
        self._work = work
        self._calls: Counter[Hashable] = Counter()
        self._recordings: dict[Hashable, _Recording] = {}
        self._stream = torch.cuda.Stream()

    def __call__(self, kind: Hashable, inputs: object) -> Outputs:
        key = (kind, *(tensor.shape for tensor in _tensors(inputs)))
        self._calls[key] += 1
        if self._calls[key] <= WARM_UP_STEPS:
            with self._on_side_stream():
                return self._work(kind, inputs)
        if key not in self._recordings:
            graph, fixed = torch.cuda.CUDAGraph(), tree_map_only(Tensor, Tensor.clone, inputs)
            with torch.cuda.graph(graph, stream=self._stream):
                self._recordings[key] = _Recording(graph, _tensors(fixed), self._work(kind, fixed))
        recording = self._recordings[key]
        for place, tensor in zip(recording.inputs, _tensors(inputs), strict=True):
            place.copy_(tensor)
        recording.graph.replay()
        return {name: value.clone() for name, value in recording.outputs.items()}

    @contextmanager
    def _on_side_stream(self) -> Iterator[None]:
        """Warm up on the stream that will be recorded, which may not be the default one."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            yield
        torch.cuda.current_stream().wait_stream(self._stream)


def _tensors(inputs: object) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(inputs) if isinstance(leaf, Tensor)]
