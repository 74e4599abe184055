"""The terms that compare an output with its target as the eye does: by structure, features and colour."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.training.losses.term import TERMS, CropwiseTerm
from sketchsmith.training.translations import Translations
from sketchsmith.utils.validation import Schema


class _ClipAware(CropwiseTerm):
    class Options(Schema):
        forgive_clipping: bool = False
        """Where a target is pure black or white, an output beyond that is right, since it will be clipped."""

    fixes_polarity = True

    def forward(self, step: Translations) -> Tensor:
        output, target = (step.view(kind, self.domain).image for kind in self.images)
        if self.options.forgive_clipping:
            clipped = ((target.abs() - 1).abs() < 1e-6) & (output * target > 1)
            output = torch.where(clipped, target, output)
        return self.distance(output, target)


@TERMS.register("ssim")
class Ssim(_ClipAware):
    def distance(self, first: Tensor, second: Tensor) -> Tensor:
        # Windows of sigma 1.5 at every second pixel still cover the picture evenly.
        return 1 - ssim(first, second, stride=2)


@TERMS.register("perceptual")
class Perceptual(CropwiseTerm):
    needs_backbone = fixes_polarity = True
    without_backbone = "colour"  # The features are what holds hues right.

    def forward(self, step: Translations) -> Tensor:
        return perceptual(*(step.view(kind, self.domain).features for kind in self.images))


@TERMS.register("colour")
class Colour(CropwiseTerm):
    """L1 with brightness taken out. Plain L1 ignores hue wherever all three channels err the same way."""

    def distance(self, first: Tensor, second: Tensor) -> Tensor:
        difference = first - second
        return (difference - difference.mean(1, keepdim=True)).abs().mean()


@TERMS.register("contrast")
class Contrast(CropwiseTerm):
    def distance(self, first: Tensor, second: Tensor) -> Tensor:
        return contrast(first, second)


@TERMS.register("texture")
class Texture(CropwiseTerm):
    needs_backbone = True

    def forward(self, step: Translations) -> Tensor:
        return texture(*(step.view(kind, self.domain).features for kind in self.images))


@TERMS.register("rmse")
class Rmse(_ClipAware):
    """Each picture's own root, so that easy pictures count as they do in a mean of PSNRs."""

    def distance(self, first: Tensor, second: Tensor) -> Tensor:
        return (first.float() - second).square().mean((1, 2, 3)).add(1e-8).sqrt().mean()


def perceptual(features: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
    """Squared distance between unit feature vectors, averaged over pixels and then over levels."""
    distances = [
        (level - target).square().mean() * level.shape[1]
        for level, target in zip(features, targets, strict=True)
    ]
    return torch.stack(distances).float().mean()


def texture(features: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
    """As `perceptual`, between means over 16 or 32 px, so detail a little out of place costs nothing."""
    pooled = (
        [
            functional.avg_pool2d(level, cells, ceil_mode=True)
            for level, cells in zip(levels, (4, 4, 2), strict=True)
        ]
        for levels in (features, targets)
    )
    return perceptual(*pooled)


def contrast(first: Tensor, second: Tensor) -> Tensor:
    """The distance between local deviations. Where detail cannot be foreseen, other terms prefer none."""
    squares = [
        (ours - theirs).square().mean((1, 2))
        for ours, theirs in zip(_deviations(first), _deviations(second), strict=True)
    ]
    return torch.stack(squares).add(1e-8).sqrt().mean()


def _deviations(image: Tensor) -> list[Tensor]:
    """Within cells of 4 and of 16 px."""
    means, squares, found = image.float(), image.float().square(), []
    for _ in range(2):
        means, squares = (functional.avg_pool2d(one, 4, ceil_mode=True) for one in (means, squares))
        found.append(((squares - means.square()).clamp(min=0).mean(1) + 2e-5).sqrt())
    return found


def ssim(first: Tensor, second: Tensor, stride: int = 1) -> Tensor:
    """Wang et al.'s structural similarity, with a Gaussian window at every `stride` pixels."""
    with torch.autocast(first.device.type, enabled=False):
        # The constants are those for a range of 0 to 1, times 4 for a range of 0 to 2.
        x, y = (first.float() + 1).contiguous(), (second.float() + 1).contiguous()
        down, across = (_windows(domain, stride, x.device) for domain in x.shape[2:])
        mean_x, mean_y, squares, products = (
            down @ (one @ across.T) for one in (x, y, torch.addcmul(y * y, x, x), x * y)
        )
        mean_squares, mean_products = mean_x * mean_x + mean_y * mean_y, mean_x * mean_y
        luminance = (2 * mean_products + 4e-4) / (mean_squares + 4e-4)
        structure = (2 * (products - mean_products) + 36e-4) / (squares - mean_squares + 36e-4)
        return (luminance * structure).mean()


@cache
def _windows(length: int, stride: int, device: torch.device) -> Tensor:
    """An 11-tap Gaussian in each row. On a CPU, a matrix product beats a depthwise convolution."""
    offsets = torch.arange(length) - torch.arange(5, length - 5, stride)[:, None]
    weights = torch.exp(-(offsets**2) / (2 * 1.5**2)) * (offsets.abs() <= 5)
    return (weights / weights.sum(1, keepdim=True)).to(device)
