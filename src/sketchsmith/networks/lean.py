"""The `fast` preset's generator: a small U-Net that does no work at full resolution.

It has no spatial norm, which is what causes white blobs and seams between tiles.
"""

from functools import partial
from itertools import pairwise
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.inference.variation import NOISE_CHANNELS
from sketchsmith.networks.backbone import WIDTHS, Backbone, standardised
from sketchsmith.networks.config import GENERATORS
from sketchsmith.networks.generator import RGB, Channels, Generator
from sketchsmith.networks.layers import SLOPE, FiLM, ResidualBlock, UnetOptions, activate, convolution
from sketchsmith.networks.style import LONGEST_CODE, StyleCode

_STYLE_INPUTS = ("overview", "phases", "look", "likeness")


class _FlatPixelShuffle(nn.Module):
    """A pixel shuffle that cannot turn a flat area into a checkerboard.

    The four pixels' kernels are shifted to have equal sums, so that equal features give equal pixels.
    """

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.kernels = nn.Parameter(torch.randn(outputs, 1, width, 3, 3).repeat(1, 4, 1, 1, 1) * 0.003)

    def forward(self, features: Tensor) -> Tensor:
        means = self.kernels.mean((3, 4), keepdim=True)
        kernels = self.kernels - means + means.mean(1, keepdim=True)
        return functional.pixel_shuffle(functional.conv2d(features, kernels.flatten(0, 1), padding=1), 2)


@GENERATORS.register("lean")
class LeanGenerator(Generator):
    cropwise = True

    class Options(UnetOptions):
        position: bool = True
        """Tell the deepest layer where in the picture it is."""
        noise: bool = False
        """Give it noise, from which to make texture where its input is flat."""
        noise_gain: float = Field(0.3, gt=0, le=10)
        """How strong that noise is at the start."""
        pixel_norm: bool = False
        """Scale each pixel's features to one length as they enter a residual block."""
        style: int = Field(0, ge=0, le=LONGEST_CODE)
        """The length of its style code."""
        features: bool = False
        """Give it the backbone's features of its input, in place of the encoder's own residual blocks."""

    @classmethod
    def build(cls, options: Options, size: int, channels: Channels) -> Generator:
        return cls(options, channels)

    def __init__(self, options: Options, channels: Channels = RGB) -> None:
        super().__init__()
        widths, blocks, position, noise, style = (
            options.widths,
            options.blocks,
            options.position,
            options.noise,
            options.style,
        )
        conditions, block = channels.conditions, partial(ResidualBlock, pixel_norm=options.pixel_norm)
        self.multiple = 2 ** len(widths)
        self.extra_inputs = ("window",) * position + ("conditions",) * bool(conditions)
        self.extra_inputs += ("noise",) * bool(noise or style) + _STYLE_INPUTS * bool(style)
        self.extra_inputs += ("features",) * options.features
        self.encoder_widths = (channels.inputs, *widths)
        self.stem = convolution(channels.inputs, widths[0], kernel=4, stride=2, gain=1.4)
        self.downs = nn.ModuleList(convolution(a, b, stride=2, gain=1.4) for a, b in pairwise(widths))
        self.encoders = nn.ModuleList(
            nn.Identity() if options.features else block(width) for width in widths[1:-1]
        )
        self.encoders.append(nn.Sequential(*(block(widths[-1]) for _ in range(blocks))))
        self.ups = nn.ModuleList(convolution(b, a, kernel=1, gain=0.7) for a, b in pairwise(widths))
        self.decoders = nn.ModuleList(
            [nn.Sequential(convolution(widths[0], widths[0]), nn.LeakyReLU(SLOPE, inplace=True))]
        )
        self.decoders.extend(block(width) for width in widths[1:-1])
        # Stored weights know the FiLM layers by this name.
        self.steering = nn.ModuleList(
            FiLM(conditions + style, width) for width in widths[1:] if conditions + style
        )
        self.position = convolution(2, widths[-1], kernel=1, gain=0.5) if position else None
        self.head = _FlatPixelShuffle(widths[0], channels.outputs)
        self.gain = nn.Parameter(torch.zeros(channels.outputs, 1, 1))
        self.offset = nn.Parameter(torch.zeros(channels.outputs, 1, 1))
        self.noises = nn.ModuleList(
            convolution(NOISE_CHANNELS, width, kernel=1, gain=options.noise_gain)
            for width in widths[1:]
            if noise
        )
        self.style = StyleCode(style, channels.inputs, conditions) if style else None
        self.tint = nn.Parameter(torch.zeros(style, channels.outputs)) if style else None
        self.laterals = nn.ModuleList(
            convolution(a, b, kernel=1, gain=0.7)
            for a, b in zip(WIDTHS, widths[1:], strict=False)
            if options.features
        )
        # A 3x3 convolution sees one cell further, and so do halving and doubling, at the finer level.
        self.reach = 10 + sum(6 * 2**level for level in range(2, len(widths))) + 2 * blocks * self.multiple
        self.reach += Backbone.reach * options.features

    @torch.no_grad()
    def init_colour_map(self, gain: Tensor, offset: Tensor) -> None:
        self.gain.copy_(gain.view(-1, 1, 1))
        self.offset.copy_(offset.view(-1, 1, 1))

    @torch.no_grad()
    def calibrate(self, image: Tensor, target: Tensor, **extra_inputs: Tensor) -> None:
        if self.style is not None:
            self.style.fit(extra_inputs["look"], extra_inputs["overview"], extra_inputs.get("conditions"))

    def forward(
        self,
        image: Tensor,
        window: Tensor | None = None,
        conditions: Tensor | None = None,
        noise: Tensor | None = None,
        overview: Tensor | None = None,
        phases: Tensor | None = None,
        look: Tensor | None = None,
        likeness: Tensor | None = None,
        features: list[Tensor] | None = None,
    ) -> Tensor:
        offset = self.offset
        if self.style is not None:
            code = self.style(noise, overview, phases, look, likeness, conditions)
            offset = offset + (code @ self.tint)[:, :, None, None]
            conditions = code if conditions is None else torch.cat([conditions, code], 1)
        if self.laterals and features is None:
            assert self.backbone is not None
            features = self.backbone(image)
        *skips, hidden = self.encode(image, window=window, noise=noise, features=features)[1:]
        for level in reversed(range(len(skips))):
            if self.steering:
                hidden = self.steering[level](hidden, conditions)
            doubled = functional.interpolate(self.ups[level](hidden), scale_factor=2)
            hidden = self.decoders[level](doubled + skips[level])
        same_channels = image.shape[1] == len(self.gain)
        guide = image if same_channels else image.mean(1, keepdim=True)
        return self.head(hidden) + torch.addcmul(offset, self.gain, guide)

    def encode(self, image: Tensor, **extra_inputs: Any) -> list[Tensor]:
        levels, noise = [image, activate(self.stem(image))], extra_inputs.get("noise")
        for level, (down, encoder) in enumerate(zip(self.downs, self.encoders, strict=True)):
            hidden = down(levels[-1])
            if level < len(self.laterals):
                hidden = hidden + self.laterals[level](standardised(extra_inputs["features"][level]))
            if self.noises:
                assert noise is not None
                noise = 2 * functional.avg_pool2d(noise, 2) if level else noise
                hidden = hidden + self.noises[level](noise)
            if self.position is not None and down is self.downs[-1]:
                hidden = hidden + self.position(_coordinates(extra_inputs["window"], hidden))
            levels.append(encoder(activate(hidden)))
        return levels


def _coordinates(window: Tensor, like: Tensor) -> Tensor:
    """Two channels, with the x and y on the canvas of the centre of each cell of `like`."""
    left, top, right, bottom = window[:, :, None, None].chunk(4, 1)
    down, across = ((torch.arange(cells, device=like.device) + 0.5) / cells for cells in like.shape[2:])
    x, y = left + (right - left) * across, top + (bottom - top) * down[:, None]
    return torch.cat(torch.broadcast_tensors(x, y), 1)
