"""The papers' generators, layer for layer."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.networks.generator import Generator, as_planes


class BatchNorm(nn.BatchNorm2d):
    """Pix2Pix's batch norm, which at test time uses each picture's own statistics."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, track_running_stats=False)

    def forward(self, features: Tensor) -> Tensor:
        if self.training:
            return super().forward(features)
        return functional.instance_norm(features, weight=self.weight, bias=self.bias, eps=self.eps)


NORMS: dict[str, Callable[[int], nn.Module]] = {
    "instance": nn.InstanceNorm2d,
    "affine-instance": partial(nn.InstanceNorm2d, affine=True),
    "batch": BatchNorm,
    "none": nn.Identity,
}


def initialise(network: nn.Module) -> None:
    """Weights from N(0, 0.02), and the norms' gains from N(1, 0.02)."""
    for layer in network.modules():
        weight, bias = getattr(layer, "weight", None), getattr(layer, "bias", None)
        if weight is not None:
            nn.init.normal_(weight, float(weight.ndim == 1), 0.02)
        if bias is not None:
            nn.init.zeros_(bias)


def _with_conditions(image: Tensor, conditions: Tensor | None) -> Tensor:
    return image if conditions is None else torch.cat([image, as_planes(conditions, image)], 1)


class _Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class ResnetGenerator(Generator):
    """Table I of the CSGAN paper, with the norm after layer 1 that its code has."""

    multiple = 4
    replace_every_kernel = True

    def __init__(self, width: int = 64, blocks: int = 9, norm: str = "instance", conditions: int = 0) -> None:
        super().__init__()
        self.reach, self.normalises = 16 + 8 * blocks, norm != "none"
        bias = norm != "batch"
        reflected = partial(nn.Conv2d, padding_mode="reflect", bias=bias)

        def stage(convolution: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
            return [convolution, NORMS[norm](convolution.out_channels), nn.ReLU(inplace=True)]

        layers = stage(reflected(3 + conditions, width, 7, padding=3))
        for channels in (width, 2 * width):
            layers += stage(nn.Conv2d(channels, 2 * channels, 3, stride=2, padding=1, bias=bias))
        for _ in range(blocks):
            first, second = (stage(reflected(4 * width, 4 * width, 3, padding=1)) for _ in range(2))
            layers.append(_Residual(*first, *second[:-1]))
        for channels in (2 * width, width):
            layers += stage(nn.ConvTranspose2d(2 * channels, channels, 3, 2, 1, output_padding=1, bias=bias))
        self.layers = nn.Sequential(*layers, reflected(width, 3, 7, padding=3, bias=True), nn.Tanh())
        initialise(self)

    def forward(
        self, image: Tensor, window: Tensor | None = None, conditions: Tensor | None = None
    ) -> Tensor:
        return self.layers(_with_conditions(image, conditions))


class UnetGenerator(Generator):
    """Pix2Pix's U-Net. With 5x5 kernels and affine instance norm, it is DualGAN's."""

    replace_every_kernel = True

    def __init__(
        self, width: int = 64, depth: int = 8, kernel: int = 4, norm: str = "batch", conditions: int = 0
    ) -> None:
        super().__init__()
        self.multiple, self.reach, self.normalises = 2**depth, (kernel - 2) * 2**depth, norm != "none"
        widths = [width * min(8, 2**level) for level in range(depth)]
        padding, bias = (kernel - 1) // 2, norm != "batch"

        def down(inputs: int, outputs: int) -> nn.Module:
            return nn.Conv2d(inputs, outputs, kernel, 2, padding, bias=bias)

        def up(inputs: int, outputs: int, bias: bool = bias) -> nn.Module:
            return nn.ConvTranspose2d(inputs, outputs, kernel, 2, padding, kernel % 2, bias=bias)

        self.downs = nn.ModuleList([down(3 + conditions, widths[0])])
        self.ups = nn.ModuleList([nn.Sequential(nn.ReLU(), up(2 * widths[0], 3, bias=True), nn.Tanh())])
        for level in range(1, depth):
            outer, inner, innermost = widths[level - 1], widths[level], level == depth - 1
            inner_norm = nn.Identity() if innermost else NORMS[norm](inner)
            dropout = nn.Dropout(0.5) if level >= 4 and not innermost else nn.Identity()
            self.downs.append(nn.Sequential(nn.LeakyReLU(0.2), down(outer, inner), inner_norm))
            joined = inner if innermost else 2 * inner
            self.ups.append(nn.Sequential(nn.ReLU(), up(joined, outer), NORMS[norm](outer), dropout))
        initialise(self)

    def forward(
        self, image: Tensor, window: Tensor | None = None, conditions: Tensor | None = None
    ) -> Tensor:
        skips = [_with_conditions(image, conditions)]
        for down in self.downs:
            skips.append(down(skips[-1]))
        features = skips.pop()
        for level in range(len(self.ups) - 1, 0, -1):
            features = torch.cat([skips[level], self.ups[level](features)], 1)
        return self.ups[0](features)
