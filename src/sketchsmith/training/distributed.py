"""Distributed data-parallel training under torchrun.

Every process holds the whole state and takes its own shard of each batch. Only the main one writes.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from sketchsmith.errors import SketchsmithError


@dataclass(frozen=True)
class Distributed:
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def shard(self, count: int) -> slice:
        """This process's part of a whole batch, of which each has `count`."""
        return slice(self.rank * count, (self.rank + 1) * count)

    def all_reduce_mean(self, tensors: Sequence[Tensor]) -> None:
        """In place, and in one exchange."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.size
            with _peers_alive():
                distributed.all_reduce(flat)
            for tensor, part in zip(tensors, flat.split([one.numel() for one in tensors]), strict=True):
                tensor.copy_(part.view(tensor.shape))

    def all_gather(self, shard: Tensor) -> Tensor:
        if self.size == 1:
            return shard
        shards = [torch.empty_like(shard, memory_format=torch.contiguous_format) for _ in range(self.size)]
        with _peers_alive():
            distributed.all_gather(shards, shard.contiguous())
        return torch.cat(shards)

    def synchronise(self, seconds: float, stop: bool) -> tuple[float, bool]:
        """The latest clock, and whether anyone was told to stop. This waits for no GPU."""
        if self.size == 1:
            return seconds, stop
        values = torch.tensor([seconds, stop], dtype=torch.float64)
        with _peers_alive():
            distributed.all_reduce(values, distributed.ReduceOp.MAX)
        return values[0].item(), bool(values[1])

    def broadcast[Value](self, value: Value) -> Value:
        values = [value]
        if self.size > 1:
            with _peers_alive():
                distributed.broadcast_object_list(values, 0, device=torch.device("cpu"))
        return values[0]


SINGLE_PROCESS = Distributed()


def init_distributed(device: torch.device) -> Distributed:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return SINGLE_PROCESS
    if device.type == "mps":
        raise SketchsmithError("Several processes need CUDA or the CPU. Add --device cpu.")
    # The group outlives the run, since a script may train again.
    if not distributed.is_initialized():
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    return Distributed(distributed.get_rank(), distributed.get_world_size())


@contextmanager
def _peers_alive() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise SketchsmithError(
            "Another process of this run has stopped. Run the same command to go on from the last save."
        ) from error
