"""The `fast` preset's discriminators."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.networks.backbone import WIDTHS, standardised
from sketchsmith.networks.config import DISCRIMINATORS
from sketchsmith.networks.discriminator import Discriminator, View
from sketchsmith.utils.validation import Schema


@DISCRIMINATORS.register("lean")
class LeanDiscriminator(Discriminator):
    """A small PatchGAN without norms, so that it sees absolute colour, which scores at two scales."""

    cropwise = True

    def __init__(self, channels: int, context: int) -> None:
        super().__init__()
        widths = (channels + context, 32, 48, 64, 96)
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 4, 2, 1) for a, b in pairwise(widths))
        self.heads = nn.ModuleList(nn.Conv2d(width, 1, 1) for width in widths[-2:])
        for down in self.downs:
            nn.init.kaiming_normal_(down.get_parameter("weight"), 0.2)

    def forward(self, view: View) -> list[Tensor]:
        levels = [view.with_context(view.image)]
        for down in self.downs:
            levels.append(functional.leaky_relu(down(levels[-1]), 0.2, inplace=True))
        return [head(level) for head, level in zip(self.heads, levels[-2:], strict=True)]


class _Centring(nn.Module):
    """Features after a ReLU share a large mean, which a head would otherwise spend its first steps on."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width, 1, 1))
        self.register_buffer("scale", torch.tensor(width**0.5))

    def fit(self, levels: Iterable[Tensor]) -> None:
        cells = torch.cat([level.float().transpose(0, 1).flatten(1) for level in levels], 1)
        self.mean.copy_(cells.mean(1).view_as(self.mean))
        # The floor is for pictures that are flat all over.
        self.scale.copy_((cells.var(1, correction=0).mean() + 0.01 / len(cells)).rsqrt())

    def forward(self, level: Tensor) -> Tensor:
        return (level - self.mean.to(level.dtype)) * self.scale


@DISCRIMINATORS.register("features")
class ProjectedDiscriminator(Discriminator):
    """A small head on each level of frozen features. With so little to learn, few pictures are enough."""

    needs_backbone = cropwise = True

    class Options(Schema):
        centre_features: bool = False
        """Subtract the real pictures' mean features."""

    @classmethod
    def build(cls, options: Options, channels: int, context: int) -> Discriminator:
        return cls(channels, context, options.centre_features)

    def __init__(self, channels: int, context: int, centred: bool = False) -> None:
        super().__init__()
        self.centrings = nn.ModuleList(_Centring(width) for width in WIDTHS if centred)
        self.heads = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width + context, 64, 1),
                nn.LeakyReLU(0.2, inplace=True),
                nn.Conv2d(64, 64, 3, stride=2 if width < WIDTHS[-1] else 1, padding=1),
                nn.LeakyReLU(0.2, inplace=True),
                nn.Conv2d(64, 1, 1),
            )
            for width in WIDTHS
        )

    def calibrate(self, real: Iterable[View]) -> None:
        if self.centrings:
            levels = zip(*(view.features for view in real), strict=True)
            for centring, level in zip(self.centrings, levels, strict=True):
                centring.fit(level)  # type: ignore[operator]

    def forward(self, view: View) -> list[Tensor]:
        scalings: Iterable[Any] = self.centrings or [standardised] * len(WIDTHS)
        return [
            head(view.with_context(scaled(level)))
            for head, scaled, level in zip(self.heads, scalings, view.features, strict=True)
        ]


@DISCRIMINATORS.register("both")
class DiscriminatorEnsemble(Discriminator):
    """The projected discriminator and the one on pixels, which also sees absolute colour."""

    needs_backbone = cropwise = True

    Options = ProjectedDiscriminator.Options

    @classmethod
    def build(cls, options: Any, channels: int, context: int) -> Discriminator:
        return cls(
            ProjectedDiscriminator.build(options, channels, context), LeanDiscriminator(channels, context)
        )

    def __init__(self, projected: Discriminator, on_pixels: Discriminator) -> None:
        super().__init__()
        # Stored weights know them by number.
        self.add_module("0", projected)
        self.add_module("1", on_pixels)

    def calibrate(self, real: Iterable[View]) -> None:
        self.get_submodule("0").calibrate(real)  # type: ignore[operator]

    def forward(self, view: View) -> list[Tensor]:
        return [scores for member in self.children() for scores in member(view)]
