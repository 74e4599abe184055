"""Time and peak memory of one training step, ours or the plain baseline's, in a process of its own."""

import itertools
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.training.baseline import plain_step
from sketchsmith.inference import canvas
from sketchsmith.kernels.cuda_graphs import WARM_UP_STEPS
from sketchsmith.kernels.layers import winograd_wins
from sketchsmith.kernels.matmul import matmul
from sketchsmith.networks.generator import RGB
from sketchsmith.training.batch import Crops
from sketchsmith.training.hardware import prepared, working_dtype
from sketchsmith.training.recipe import resolve
from sketchsmith.training.trainer import Trainer


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    operations: float
    """Those of the convolutions and matrix products that were really run."""


def median_seconds(work: Callable[[], object], device: torch.device, warm_up: int, repeats: int) -> float:
    # A GPU is timed over many calls at once, so that waiting for it is no part of each.
    calls = 20 if device.type == "cuda" else 1

    def lap(count: int) -> float:
        started = time.perf_counter()
        for _ in range(count):
            work()
        torch.get_device_module(device).synchronize()
        return (time.perf_counter() - started) / count

    lap(warm_up)
    return statistics.median(lap(calls) for _ in range(repeats))


def product_rate(device: torch.device) -> float:
    """Operations a second in large matrix products: float32 on a CPU, and bfloat16 on a GPU."""
    side, dtype = (8192, torch.bfloat16) if device.type == "cuda" else (2048, torch.float32)
    matrix = torch.randn(side, side, device=device, dtype=dtype)
    with prepared(device):
        return 2 * side**3 / median_seconds(lambda: matmul(matrix, matrix), device, 2, 7)


def in_a_new_process[Result](work: Callable[..., Result], *arguments: object) -> Result:
    """So that no contender inherits another's memory, or its warmed allocator."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


def step_cost(method: str, path: str, device: torch.device, repeats: int) -> Cost:
    """`path` is plain, ours or compiled."""
    return in_a_new_process(_measure, method, path, device, repeats)


def _measure(method: str, path: str, device: torch.device, repeats: int) -> Cost:
    # The baseline has no pool of fakes, which costs it neither time nor memory.
    recipe = resolve({"method": method, "preset": "paper"})
    real_a, real_b = torch.rand(2, recipe.data.batch_size, 3, 256, 256, device=device) * 2 - 1
    if path == "plain":
        torch.backends.cudnn.benchmark = True
        step = plain_step(recipe, device)
        return _cost(lambda: step(real_a, real_b), device, repeats, counted=True)
    windows = torch.tensor([canvas.WHOLE_WINDOW] * len(real_a), device=device)
    batch = {
        side: Crops(image.contiguous(memory_format=torch.channels_last), windows, None)
        for side, image in (("a", real_a), ("b", real_b))
    }
    dtype = working_dtype(device, recipe.optimizer.bfloat16)
    with prepared(device):
        recipe = recipe.changed({"optimizer": {"winograd": device.type == "cpu" and winograd_wins()}})
        trainer, numbers = (
            Trainer(recipe, {"a": RGB, "b": RGB}, None, device, dtype, compiled=path == "compiled"),
            itertools.count(),
        )
        return _cost(lambda: trainer.step(batch, next(numbers), 0), device, repeats, counted=path == "ours")


def _cost(step: Callable[[], object], device: torch.device, repeats: int, counted: bool) -> Cost:
    counter = FlopCounterMode(display=False)
    if counted:
        with counter:
            step()
    seconds = median_seconds(step, device, WARM_UP_STEPS + 2 if device.type == "cuda" else 1, repeats)
    return Cost(seconds, peak_megabytes(device), counter.get_total_flops())


def peak_megabytes(device: torch.device) -> float:
    if device.type == "cuda":
        return torch.cuda.max_memory_reserved() / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )
