"""Discriminators. Each takes a `View` and returns a list of score maps, high where the picture looks real."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.networks.backbone import WIDTHS, Backbone
from sketchsmith.networks.published import NORMS, initialise


class View:
    """A batch of pictures with the context planes that a discriminator sees beside it.

    Its backbone features are computed once, for whichever terms want them.
    """

    def __init__(
        self, image: Tensor, context: Tensor | None = None, backbone: Backbone | None = None
    ) -> None:
        self.image, self.context, self.backbone = image, context, backbone
        self._features: list[Tensor] | None = None

    @property
    def features(self) -> list[Tensor]:
        # Not a cached_property, whose lock torch.compile cannot trace.
        if self._features is None:
            assert self.backbone is not None
            self._features = self.backbone(self.image)
        return self._features

    def with_context(self, planes: Tensor) -> Tensor:
        if self.context is None:
            return planes
        context = functional.adaptive_avg_pool2d(self.context, (planes.shape[2], planes.shape[3]))
        return torch.cat([planes, context.to(planes.dtype)], 1)

    def detached(self) -> "View":
        view = View(self.image.detach(), self.context, self.backbone)
        view._features = self._features and [level.detach() for level in self._features]
        return view


class PatchDiscriminator(nn.Module):
    """The 70x70 PatchGAN: Table II of the CSGAN paper. With 5x5 kernels, it is DualGAN's."""

    replace_every_kernel = True

    def __init__(self, width: int = 64, kernel: int = 4, norm: str = "instance", context: int = 0) -> None:
        super().__init__()
        padding = (kernel - 1) // 2
        layers = [nn.Conv2d(3 + context, width, kernel, 2, padding), nn.LeakyReLU(0.2, inplace=True)]
        for channels, stride in ((width, 2), (2 * width, 2), (4 * width, 1)):
            layers += [
                nn.Conv2d(channels, 2 * channels, kernel, stride, padding, bias=norm != "batch"),
                NORMS[norm](2 * channels),
                nn.LeakyReLU(0.2, inplace=True),
            ]
        self.layers = nn.Sequential(*layers, nn.Conv2d(8 * width, 1, kernel, 1, padding))
        initialise(self)

    def forward(self, view: View) -> list[Tensor]:
        return [self.layers(view.with_context(view.image))]


class LeanDiscriminator(nn.Module):
    """A small PatchGAN without norms, so that it sees absolute colour, which scores at two scales."""

    def __init__(self, context: int) -> None:
        super().__init__()
        widths = (3 + context, 32, 48, 64, 96)
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 4, 2, 1) for a, b in pairwise(widths))
        self.heads = nn.ModuleList(nn.Conv2d(width, 1, 1) for width in widths[-2:])
        for down in self.downs:
            nn.init.kaiming_normal_(down.get_parameter("weight"), 0.2)

    def forward(self, view: View) -> list[Tensor]:
        levels = [view.with_context(view.image)]
        for down in self.downs:
            levels.append(functional.leaky_relu(down(levels[-1]), 0.2, inplace=True))
        return [head(level) for head, level in zip(self.heads, levels[-2:], strict=True)]


class ProjectedDiscriminator(nn.Module):
    """A small head on each level of frozen features. With so little to learn, few pictures are enough."""

    def __init__(self, context: int) -> None:
        super().__init__()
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

    def forward(self, view: View) -> list[Tensor]:
        return [
            head(view.with_context(level * level.shape[1] ** 0.5))
            for head, level in zip(self.heads, view.features, strict=True)
        ]


class DiscriminatorEnsemble(nn.ModuleList):
    """Several discriminators as one."""

    def forward(self, view: View) -> list[Tensor]:
        return [scores for judge in self for scores in judge(view)]
