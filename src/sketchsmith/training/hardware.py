"""Choosing the device, and the precision to use on it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.memory import reusing_memory


def choose_device(name: str | None, compiled: bool = False) -> torch.device:
    """CUDA, else MPS, else the CPU, unless one is named. Under torchrun, each process has its own GPU."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    present = [kind for kind, found in available.items() if found]
    try:
        device = torch.device(name or present[0])
        if device == torch.device("cuda"):
            device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        if compiled and device.type != "cuda":
            raise SketchsmithError(f"--compile is for CUDA, and this run would be on {device.type}.")
        if device.type in present:
            return torch.empty(0, device=device).device
    except RuntimeError:
        pass
    raise SketchsmithError(f"The device '{name}' is not available here. Choose from: {', '.join(present)}.")


def working_dtype(device: torch.device, allow_bfloat16: bool | Literal["cuda"]) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if allow_bfloat16 in (True, device.type) and native else torch.float32


def worth_in_cores(device: torch.device) -> float:
    """A rough guess from the kind of hardware. A timing would give another recipe on a busy day."""
    if device.type != "cpu":
        return {"cuda": 16}.get(device.type, 4)
    halved = working_dtype(device, True) == torch.bfloat16
    return torch.get_num_threads() ** 0.7 * (1 if halved else 0.5)


def send(
    values: Sequence | np.ndarray | Tensor, device: torch.device, dtype: torch.dtype | None = None
) -> Tensor:
    """To the device, without waiting for the work that is queued on it."""
    tensor = torch.as_tensor(values, dtype=dtype)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


@contextmanager
def prepared(device: torch.device) -> Iterator[None]:
    """Set the process up for training, and leave it as it was, the caller's random numbers included."""
    with ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng([device] if device.type == "cuda" else []))
        if device.type == "cuda":
            stack.enter_context(torch.cuda.device(device))
            stack.enter_context(torch.backends.cudnn.flags(enabled=True, benchmark=True))
        elif device.type == "cpu":
            stack.enter_context(reusing_memory())
        yield
