"""The terms that hold an output to its own input, with no pairs and no round trip."""

import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.data.domains import OTHER
from sketchsmith.training.losses.term import TERMS, CropwiseTerm
from sketchsmith.training.translations import Translations

# Five levels of 255, on a scale from -1 to 1.
_FAINT = 0.04


@TERMS.register("self_similarity")
class SelfSimilarity(CropwiseTerm):
    """Places that look alike in the input must look alike in the output, whatever each now looks like."""

    images = ("syn",)
    needs_pairs = False
    needs_backbone = True
    without_backbone = "patch_nce"

    def forward(self, step: Translations) -> Tensor:
        ours, given = (
            [functional.avg_pool2d(view.features[1], 2).flatten(2), view.features[2].flatten(2)]
            for view in (step.view("syn", self.domain), step.view("real", OTHER[self.domain]))
        )
        distances = [(a.mT @ a - b.mT @ b).abs().float().mean() for a, b in zip(ours, given, strict=True)]
        return torch.stack(distances).mean()


@TERMS.register("unchanged")
class Unchanged(CropwiseTerm):
    """L1 to the input. With a difference map, it has little weight where the sets differ."""

    images = ("syn",)
    needs_pairs = False
    needs_same_channels = True

    def forward(self, step: Translations) -> Tensor:
        source = step.batch[OTHER[self.domain]]
        change = (step.view("syn", self.domain).image - source.image).abs()
        return (change if source.difference is None else change * (1 - 0.98 * source.difference)).mean()


@TERMS.register("sparsity")
class Sparsity(CropwiseTerm):
    """The logarithm of each pixel's change. A faint haze costs about as much as a bold stroke."""

    images = ("syn",)
    needs_pairs = ties_to_input = False
    needs_same_channels = True

    def forward(self, step: Translations) -> Tensor:
        change = step.view("syn", self.domain).image - step.batch[OTHER[self.domain]].image
        return (change.abs().mean(1) / _FAINT).log1p().mean()


@TERMS.register("overshoot")
class Overshoot(CropwiseTerm):
    """How far outputs go past black and white. What fools a discriminator there will be clipped."""

    images = ("syn",)
    needs_pairs = ties_to_input = False

    def forward(self, step: Translations) -> Tensor:
        return (step.view("syn", self.domain).image.abs() - 1).relu().mean()


@TERMS.register("palette")
class Palette(CropwiseTerm):
    """Without pairs, nothing else ties a style code to the picture that it was taken from."""

    needs_pairs = ties_to_input = False

    def distance(self, first: Tensor, second: Tensor) -> Tensor:
        return (first.float().mean((2, 3)) - second.mean((2, 3))).square().mean()
