"""Choosing the device, and the precision and memory format to use on it."""

import os
import shutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.memory import reusing_memory
from sketchsmith.utils.parallel import MOST_WORKERS, core_count

_TORCH_BUILDS = "https://pytorch.org/get-started/locally"


def choose_device(name: str | None, compiled: bool = False) -> torch.device:
    """CUDA, else MPS, else the CPU, unless one is named. Under torchrun, each process has its own GPU."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    present = [kind for kind, found in available.items() if found]
    absent = f"The device '{name}' is not available here. Choose from: {', '.join(present)}."
    try:
        device = _of_this_process(name or next(one for one in present if not _failure(_of_this_process(one))))
    except RuntimeError as error:
        raise SketchsmithError(absent) from error
    if compiled and device.type != "cuda":
        raise SketchsmithError(f"--compile is for CUDA, and this run would be on {device.type}.")
    if device.type not in present or _failure(device):
        raise SketchsmithError(" ".join(filter(None, [absent, idle_gpu_advice()])))
    return device


def idle_gpu_advice() -> str | None:
    """Why a GPU in this machine cannot be used, and what to install."""
    if torch.cuda.is_available():
        failure = _failure(_of_this_process("cuda"))
        return failure and (
            f"This PyTorch cannot run on the GPU here ({failure}). Cards older than Turing need a build "
            f"for an earlier CUDA: see {_TORCH_BUILDS}."
        )
    if not shutil.which("nvidia-smi") or "CUDA_VISIBLE_DEVICES" in os.environ:
        return None
    if torch.version.cuda is None:
        why = " On Windows, that is what a plain pip install gives." if sys.platform == "win32" else ""
        return (
            f"There is an NVIDIA driver here, but this PyTorch was built without CUDA.{why} "
            f"Run pip uninstall torch, and install a CUDA build as {_TORCH_BUILDS} shows."
        )
    return (
        f"There is an NVIDIA driver here, but PyTorch finds no GPU. It needs a driver for CUDA "
        f"{torch.version.cuda}: update the driver, and see that nvidia-smi lists the card."
    )


def _of_this_process(name: str) -> torch.device:
    return torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" else name)


def _failure(device: torch.device) -> str | None:
    """Only launching a kernel shows whether this build has code for the card."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return None


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def working_dtype(device: torch.device, allow_bfloat16: bool | Literal["cuda"]) -> torch.dtype:
    return torch.bfloat16 if allow_bfloat16 in (True, device.type) and has_bfloat16(device) else torch.float32


def memory_format(device: torch.device) -> torch.memory_format:
    """On MPS, channels-last gives wrong gradients in average pooling and batch norm."""
    # pytorch/pytorch issues 175190 and 175189.
    return torch.channels_last if device.type in ("cpu", "cuda") else torch.contiguous_format


def augmentation_device(device: torch.device) -> torch.device:
    """MPS lacks some of the resampling and the integer types that cropping uses."""
    return torch.device("cpu") if device.type == "mps" else device


def worth_in_cores(device: torch.device) -> float:
    """A rough guess from the kind of hardware. A timing would give another recipe on a busy day."""
    if device.type != "cpu":
        return {"cuda": 16}.get(device.type, 4)
    return thread_count() ** 0.7 * (1 if has_bfloat16(device) else 0.5)


def workers_for(device: torch.device) -> int:
    return min(thread_count(), MOST_WORKERS) if device.type == "cpu" else 1


def thread_count() -> int:
    """torch counts physical cores, but not a container's limit."""
    return min(torch.get_num_threads(), core_count())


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
            # TF32 keeps 10 bits, too few for the deep pictures that float32 is chosen for.
            stack.enter_context(torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False))
        elif device.type == "cpu":
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(thread_count())
            stack.enter_context(reusing_memory())
        yield
