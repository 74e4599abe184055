"""CycleGAN's history of generated pictures, which keeps a discriminator from forgetting older fakes."""

import numpy as np
import torch
from torch import Tensor

from sketchsmith.training.hardware import memory_format


class ImagePool:
    """Slots are chosen on the host and swapped on the device, so a step never waits for a GPU."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self._filled = capacity, 0
        self._slots: Tensor | None = None
        """One more than the capacity: the last slot holds the new picture."""

    @property
    def kept(self) -> Tensor | None:
        return None if self._slots is None else self._slots[: self._filled]

    def restore(self, kept: Tensor) -> None:
        self._filled = len(kept)
        self._slots = torch.cat([kept, kept.new_zeros(self.capacity + 1 - len(kept), *kept.shape[1:])])

    def choose(self, count: int, random: np.random.Generator) -> list[tuple[int, int]]:
        """For each new picture, the slot to hand back and the slot to keep it in.

        Each is kept until the pool is full. Then it is swapped for a kept one half the time.
        """
        choices = []
        for _ in range(count):
            if self._filled < self.capacity:
                choices.append((self.capacity, self._filled))
                self._filled += 1
            else:
                slot = int(random.integers(self.capacity)) if random.random() < 0.5 else self.capacity
                choices.append((slot, slot))
        return choices

    def exchange(self, pictures: Tensor, choices: Tensor) -> Tensor:
        if self._slots is None:
            self._slots = torch.zeros(self.capacity + 1, *pictures.shape[1:], device=pictures.device)
        handed = []
        for picture, choice in zip(pictures.float().split(1), choices, strict=True):
            self._slots[-1:] = picture
            handed.append(self._slots.index_select(0, choice[:1]))
            self._slots.index_copy_(0, choice[1:], picture)
        return torch.cat(handed).contiguous(memory_format=memory_format(pictures.device))
