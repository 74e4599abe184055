"""The exponential moving average (EMA) of a generator's weights."""

import copy

import torch
from torch import Tensor

from sketchsmith.networks.generator import Generator


class Ema:
    def __init__(self, generator: Generator) -> None:
        self.generator = copy.deepcopy(generator)
        # Listed once: walking the modules at every step takes about 1% of it.
        self._averages: list[Tensor] = list(self.generator.parameters())
        self._newest: list[Tensor] = list(generator.parameters())

    @torch.no_grad()
    def update(self, count: int) -> None:
        """The `count`-th update. The decay rises with it, to span about the last 5% of any run."""
        torch._foreach_lerp_(self._averages, self._newest, 1 - (1 - 1 / count) ** 18)
