"""Opening a graph in ONNX Runtime, on a GPU where one is installed."""

from typing import NamedTuple

import numpy as np
import onnxruntime

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.parallel import core_count

CPU = "CPUExecutionProvider"
# TF32 would lose the last grey levels, and an exhaustive search would be repeated for every size of picture.
_GPUS = {
    "CUDAExecutionProvider": {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"},
    "MIGraphXExecutionProvider": {},
}
GPU_ADVICE = (
    "For an NVIDIA card, run pip uninstall onnxruntime, and then "
    'pip install --force-reinstall "onnxruntime-gpu[cuda,cudnn]".'
)


class Placement(NamedTuple):
    threads: int = 0
    """For each picture. 0 means every core."""
    device: str | None = None

    @property
    def cores(self) -> int:
        return self.threads or core_count()


def gpus_for(device: str | None) -> list[str]:
    installed = [name for name in _GPUS if name in onnxruntime.get_available_providers()]
    if device not in (None, "cpu", "gpu"):
        raise SketchsmithError(f"The device to translate on is cpu or gpu, not '{device}'.")
    if device == "gpu" and not installed:
        raise SketchsmithError(f"This ONNX Runtime has no GPU provider. {GPU_ADVICE}")
    return [] if device == "cpu" else installed


class Session:
    def __init__(
        self, graph: bytes, placement: Placement, constants: dict[str, np.ndarray] | None = None
    ) -> None:
        """`constants` are inputs that never change."""
        options = onnxruntime.SessionOptions()
        # Left to count them, ONNX Runtime ignores a container's limit, and pins each thread to a core.
        options.intra_op_num_threads = placement.cores
        options.log_severity_level = 4
        # A memory plan is kept for every size met, which grows without end in a server or over tiles.
        options.enable_mem_pattern = False
        # A thread that spins takes the core from the one that it waits for, if another program has the other.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # In smaller shares, a layer is not held up for long by the thread that lost its core.
        options.add_session_config_entry("session.dynamic_block_base", "4")
        providers = [*((name, _GPUS[name]) for name in gpus_for(placement.device)), CPU]
        if len(providers) > 1:
            onnxruntime.preload_dlls()  # Finds CUDA and cuDNN where pip put them.
        self._session = onnxruntime.InferenceSession(graph, options, providers)
        if placement.device == "gpu":
            # Left alone, ONNX Runtime falls back to the CPU, both when it loads and when it runs.
            self._session.disable_fallback()
            if self.on_cpu:
                raise SketchsmithError(
                    f"ONNX Runtime could not start on the GPU, as when CUDA or cuDNN is missing. {GPU_ADVICE}"
                )
        self._names = {found.name for found in self._session.get_inputs()}
        self._graph, self._constants, self.placement = graph, constants or {}, placement
        self._shared: dict[int, Session] = {}

    def __reduce__(self) -> tuple[type[Session], tuple[object, ...]]:
        """A pickle holds the graph itself, so a worker process needs no file."""
        return Session, (self._graph, self.placement, self._constants)

    @property
    def metadata(self) -> dict[str, str]:
        return self._session.get_modelmeta().custom_metadata_map

    @property
    def on_cpu(self) -> bool:
        return self._session.get_providers()[0] == CPU

    def shared_by(self, callers: int) -> Session:
        """The same graph on the same cores, for so many threads that run it at once."""
        if callers == 1:
            return self
        if callers not in self._shared:
            # Each caller computes too, so only the cores that are left get a thread of the session's.
            placement = self.placement._replace(threads=self.placement.cores - callers + 1)
            self._shared[callers] = Session(self._graph, placement, self._constants)
        return self._shared[callers]

    def takes(self, name: str) -> bool:
        return name in self._names

    def run(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        """Inputs that the graph does not take are ignored."""
        taken = {name: array for name, array in inputs.items() if name in self._names}
        return self._session.run(None, taken | self._constants)


def starts_on_gpu() -> bool:
    """An installed provider may still lack its libraries, which only opening a graph shows."""
    from onnx import parser

    graph = parser.parse_model(
        '<ir_version: 9, opset_import: ["": 18]> g (float x) => (float y) {y = Relu(x)}'
    )
    return not Session(graph.SerializeToString(), Placement()).on_cpu
