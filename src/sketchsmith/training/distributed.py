"""The processes that train one run together under torchrun. A lone process is a distributed of one.

Every process holds the whole state and takes its own share of each batch. Only the first writes.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, distributed

from sketchsmith.errors import SketchsmithError
from sketchsmith.training.run.folder import RunFolder

Thing = TypeVar("Thing")


@dataclass(frozen=True)
class Distributed:
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def share_of(self, count: int) -> slice:
        """This process's part of a whole batch, of which each has `count`."""
        return slice(self.rank * count, (self.rank + 1) * count)

    def average(self, tensors: Sequence[Tensor]) -> None:
        """In place, and in one exchange."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.size
            with _in_contact():
                distributed.all_reduce(flat)
            for tensor, part in zip(tensors, flat.split([one.numel() for one in tensors]), strict=True):
                tensor.copy_(part.view(tensor.shape))

    def pooled(self, own: Tensor) -> Tensor:
        """The mean over processes, with this one's gradient. Averaging the gradients then makes it exact."""
        if self.size == 1:
            return own
        mean = own.detach().clone()
        self.average([mean])
        return own + (mean - own.detach())

    def whole_batch(self, share: Tensor) -> Tensor:
        if self.size == 1:
            return share
        shares = [torch.empty_like(share, memory_format=torch.contiguous_format) for _ in range(self.size)]
        with _in_contact():
            distributed.all_gather(shares, share.contiguous())
        return torch.cat(shares)

    def agree(self, seconds: float, stop: bool) -> tuple[float, bool]:
        """The latest clock, and whether anyone was told to stop. This waits for no GPU."""
        if self.size == 1:
            return seconds, stop
        values = torch.tensor([seconds, stop], dtype=torch.float64)
        with _in_contact():
            distributed.all_reduce(values, distributed.ReduceOp.MAX)
        return values[0].item(), bool(values[1])

    def broadcast(self, thing: Thing) -> Thing:
        things = [thing]
        if self.size > 1:
            with _in_contact():
                distributed.broadcast_object_list(things, 0, device=torch.device("cpu"))
        return things[0]

    @contextmanager
    def view_of(self, folder: RunFolder) -> Iterator[RunFolder]:
        """Followers get a scratch copy of the checkpoint, so machines need share no disk."""
        stored = self.size > 1 and self.is_main and folder.checkpoint.is_file()
        checkpoint = self.broadcast(folder.checkpoint.read_bytes() if stored else None)
        with tempfile.TemporaryDirectory() as scratch:
            copy = RunFolder(Path(scratch))
            if checkpoint and not self.is_main:
                copy.checkpoint.write_bytes(checkpoint)
            del checkpoint
            yield folder if self.is_main else copy


SINGLE_PROCESS = Distributed()


def join(device: torch.device) -> Distributed:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return SINGLE_PROCESS
    if device.type == "mps":
        raise SketchsmithError("Several processes need CUDA or the CPU. Add --device cpu.")
    # The group outlives the run, since a script may train again.
    if not distributed.is_initialized():
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    return Distributed(distributed.get_rank(), distributed.get_world_size())


@contextmanager
def _in_contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise SketchsmithError(
            "Another process of this run has stopped. Run the same command to go on from the last save."
        ) from error
