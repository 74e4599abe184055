"""The `fast` preset's discriminators."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.networks.backbone import WIDTHS, standardised
from sketchsmith.networks.config import DISCRIMINATORS
from sketchsmith.networks.discriminator import Discriminator, View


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


@DISCRIMINATORS.register("features")
class ProjectedDiscriminator(Discriminator):
    """A small head on each level of frozen features. With so little to learn, few pictures are enough."""

    needs_backbone = cropwise = True

    def __init__(self, channels: int, context: int) -> None:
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
            head(view.with_context(standardised(level)))
            for head, level in zip(self.heads, view.features, strict=True)
        ]


@DISCRIMINATORS.register("both")
class DiscriminatorEnsemble(Discriminator):
    """The projected discriminator and the one on pixels, which also sees absolute colour."""

    needs_backbone = cropwise = True

    def __init__(self, channels: int, context: int) -> None:
        super().__init__()
        for index, member in enumerate((ProjectedDiscriminator, LeanDiscriminator)):
            self.add_module(str(index), member(channels, context))

    def forward(self, view: View) -> list[Tensor]:
        return [scores for member in self.children() for scores in member(view)]
