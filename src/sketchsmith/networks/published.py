"""The papers' networks, layer for layer."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.errors import SketchsmithError
from sketchsmith.networks.config import DISCRIMINATORS, GENERATORS
from sketchsmith.networks.discriminator import Discriminator, View
from sketchsmith.networks.generator import (
    RGB,
    Channels,
    Generator,
    ResidualOptions,
    Width,
    broadcast_to_image,
)
from sketchsmith.utils.validation import Schema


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


class PublishedOptions(Schema):
    width: Width = 64
    """The first layer's channels."""
    norm: Literal["instance", "affine-instance", "batch", "none"] = "instance"
    kernel: Literal[4, 5] = 4
    """In the U-Net and the PatchGAN."""


def initialise(network: nn.Module) -> None:
    """Weights from N(0, 0.02), and the norms' gains from N(1, 0.02)."""
    for layer in network.modules():
        weight, bias = getattr(layer, "weight", None), getattr(layer, "bias", None)
        if weight is not None:
            nn.init.normal_(weight, float(weight.ndim == 1), 0.02)
        if bias is not None:
            nn.init.zeros_(bias)


def _with_conditions(image: Tensor, conditions: Tensor | None) -> Tensor:
    return image if conditions is None else torch.cat([image, broadcast_to_image(conditions, image)], 1)


class _PublishedGenerator(Generator):
    preset = "paper"
    tile = 576
    replace_every_kernel = True

    def __init__(self, norm: str, channels: Channels) -> None:
        super().__init__()
        self.normalises, self.mixes_batch = norm != "none", norm == "batch"
        self.extra_inputs = ("conditions",) if channels.conditions else ()


def _require_size(name: str, size: int, multiple: int) -> None:
    if size % multiple or size < 32:
        raise SketchsmithError(
            f"The {name} generator needs a size that is a multiple of {multiple}, from 32 up, not {size}."
        )


class _Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


@GENERATORS.register("resnet")
class ResnetGenerator(_PublishedGenerator):
    """Table I of the CSGAN paper, with the norm after layer 1 that its code has."""

    class Options(PublishedOptions, ResidualOptions):
        pass

    multiple = 4
    rewrite = "resnet"

    @classmethod
    def build(cls, options: Options, size: int, channels: Channels) -> Generator:
        _require_size("resnet", size, cls.multiple)
        return cls(options.width, options.blocks, options.norm, channels)

    def __init__(
        self, width: int = 64, blocks: int = 9, norm: str = "instance", channels: Channels = RGB
    ) -> None:
        super().__init__(norm, channels)
        self.reach = 16 + 8 * blocks
        # CUT's layers: the two that halve, and the first and the middle residual block.
        self._taps = (3, 6, 9, 9 + blocks // 2)[: 3 + (blocks > 1)]
        self.encoder_widths = (channels.inputs, 2 * width, *[4 * width] * (len(self._taps) - 1))
        bias = norm != "batch"
        reflected = partial(nn.Conv2d, padding_mode="reflect", bias=bias)

        def stage(convolution: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
            return [convolution, NORMS[norm](convolution.out_channels), nn.ReLU(inplace=True)]

        layers = stage(reflected(channels.inputs + channels.conditions, width, 7, padding=3))
        for inner in (width, 2 * width):
            layers += stage(nn.Conv2d(inner, 2 * inner, 3, stride=2, padding=1, bias=bias))
        for _ in range(blocks):
            first, second = (stage(reflected(4 * width, 4 * width, 3, padding=1)) for _ in range(2))
            layers.append(_Residual(*first, *second[:-1]))
        for inner in (2 * width, width):
            layers += stage(nn.ConvTranspose2d(2 * inner, inner, 3, 2, 1, output_padding=1, bias=bias))
        self.layers = nn.Sequential(
            *layers, reflected(width, channels.outputs, 7, padding=3, bias=True), nn.Tanh()
        )
        initialise(self)

    def forward(self, image: Tensor, conditions: Tensor | None = None) -> Tensor:
        return self.layers(_with_conditions(image, conditions))

    def encode(self, image: Tensor, **extra_inputs: Tensor) -> list[Tensor]:
        features, found = _with_conditions(image, extra_inputs.get("conditions")), [image]
        for index, layer in zip(range(self._taps[-1] + 1), self.layers, strict=False):
            features = layer(features)
            if index in self._taps:
                found.append(features.clone())  # Without a norm, the next layer works in place.
        return found


@GENERATORS.register("unet")
class UnetGenerator(_PublishedGenerator):
    """Pix2Pix's U-Net. With 5x5 kernels and affine instance norm, it is DualGAN's."""

    Options = PublishedOptions

    @classmethod
    def build(cls, options: PublishedOptions, size: int, channels: Channels) -> Generator:
        _require_size("unet", size, 32)
        halvings = (size & -size).bit_length() - 1
        return cls(options.width, min(8, halvings), options.kernel, options.norm, channels)

    def __init__(
        self, width: int = 64, depth: int = 8, kernel: int = 4, norm: str = "batch", channels: Channels = RGB
    ) -> None:
        super().__init__(norm, channels)
        self.multiple, self.reach = 2**depth, (kernel - 2) * 2**depth
        widths = [width * min(8, 2**level) for level in range(depth)]
        padding, bias = (kernel - 1) // 2, norm != "batch"

        def down(inputs: int, outputs: int) -> nn.Module:
            return nn.Conv2d(inputs, outputs, kernel, 2, padding, bias=bias)

        def up(inputs: int, outputs: int, bias: bool = bias) -> nn.Module:
            return nn.ConvTranspose2d(inputs, outputs, kernel, 2, padding, kernel % 2, bias=bias)

        self.downs = nn.ModuleList([down(channels.inputs + channels.conditions, widths[0])])
        self.ups = nn.ModuleList(
            [nn.Sequential(nn.ReLU(), up(2 * widths[0], channels.outputs, bias=True), nn.Tanh())]
        )
        for level in range(1, depth):
            outer, inner, innermost = widths[level - 1], widths[level], level == depth - 1
            inner_norm = nn.Identity() if innermost else NORMS[norm](inner)
            dropout = nn.Dropout(0.5) if level >= 4 and not innermost else nn.Identity()
            self.downs.append(nn.Sequential(nn.LeakyReLU(0.2), down(outer, inner), inner_norm))
            joined = inner if innermost else 2 * inner
            self.ups.append(nn.Sequential(nn.ReLU(), up(joined, outer), NORMS[norm](outer), dropout))
        initialise(self)

    def forward(self, image: Tensor, conditions: Tensor | None = None) -> Tensor:
        skips = [_with_conditions(image, conditions)]
        for down in self.downs:
            skips.append(down(skips[-1]))
        features = skips.pop()
        for level in range(len(self.ups) - 1, 0, -1):
            features = torch.cat([skips[level], self.ups[level](features)], 1)
        return self.ups[0](features)


@DISCRIMINATORS.register("patch")
class PatchDiscriminator(Discriminator):
    """The 70x70 PatchGAN: Table II of the CSGAN paper. With 5x5 kernels, it is DualGAN's."""

    Options = PublishedOptions
    replace_every_kernel = True

    @classmethod
    def build(cls, options: PublishedOptions, channels: int, context: int) -> Discriminator:
        return cls(options.width, options.kernel, options.norm, channels + context)

    def __init__(self, width: int = 64, kernel: int = 4, norm: str = "instance", inputs: int = 3) -> None:
        super().__init__()
        padding = (kernel - 1) // 2
        layers = [nn.Conv2d(inputs, width, kernel, 2, padding), nn.LeakyReLU(0.2, inplace=True)]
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
