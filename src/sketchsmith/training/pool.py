"""CycleGAN's history of generated pictures, which keeps a discriminator from forgetting older fakes."""

import torch
from torch import Tensor

from sketchsmith.training.networks.discriminators import View


class Pool:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.kept: list[Tensor] = []

    def exchange(self, view: View) -> View:
        """Keep each picture until the pool is full. Then swap it for a kept one half the time."""
        if not self.capacity:
            return view
        chosen = []
        for sample in view.with_context(view.image):
            if len(self.kept) < self.capacity:
                self.kept.append(sample.clone())
            elif torch.rand(()) < 0.5:
                slot = int(torch.randint(self.capacity, ()))
                sample, self.kept[slot] = self.kept[slot], sample.clone()
            chosen.append(sample)
        planes = torch.stack(chosen)
        return View(planes[:, :3], None if view.context is None else planes[:, 3:], view.backbone)
