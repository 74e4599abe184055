"""The `restore` method's generator: a shallow U-Net that corrects its input pixel for pixel."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.inference.canvas import QUANTILES
from sketchsmith.networks.config import GENERATORS
from sketchsmith.networks.generator import Channels, Generator
from sketchsmith.networks.layers import FiLM, ResidualBlock, UnetOptions, activate, convolution
from sketchsmith.networks.ridge import fit_ridge

# In standard deviations. Without it, the network would know each picture by its statistics.
_STATISTICS_NOISE = 0.3


class _Exposure(nn.Module):
    """From a whole picture's statistics: a summary, and the gain to its target's brightness."""

    centre: Tensor
    deviation: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        for name, values in {"centre": 0.0, "deviation": 1.0, "weight": 0.0}.items():
            self.register_buffer(name, torch.full((count,), values))
        self.register_buffer("bias", torch.zeros(1))

    def summarise(self, statistics: Tensor) -> Tensor:
        return (_logarithm(statistics) - self.centre) / self.deviation

    def forward(self, summary: Tensor) -> Tensor:
        """The gain's logarithm, (N, 1)."""
        return (summary * self.weight).sum(1, keepdim=True) + self.bias

    def fit(self, statistics: Tensor, exposures: Tensor) -> None:
        self.centre.copy_(_logarithm(statistics).mean(0))
        self.deviation.copy_(_logarithm(statistics).std(0, correction=0) + 0.1)
        self.bias.copy_(exposures.mean())
        self.weight.copy_(fit_ridge(self.summarise(statistics), exposures - self.bias)[0][:, 0])


@GENERATORS.register("restoring")
class RestoringGenerator(Generator):
    """Its output is a linear map of the input, times a learned gain for each pixel, plus a learned residual.

    Where exposure varies, training gives it each pair's true one, and translating predicts that. So its
    layers learn noise and colour undisturbed by a brightness that can only be guessed.
    """

    class Options(UnetOptions):
        whole_picture: bool | None = None
        """Let the whole picture's statistics set exposure and colour. If unset, the data decides."""

    own_channels = cropwise = True
    # Overlaps add a sixth to the work on an A4 page, and a 1080p frame is two tiles.
    tile = 1088

    input_mean: Tensor
    input_deviation: Tensor
    output_mean: Tensor
    output_deviation: Tensor
    linear_map: Tensor

    @classmethod
    def build(cls, options: Options, size: int, channels: Channels) -> Generator:
        return cls(options.widths, options.blocks, bool(options.whole_picture), channels)

    def __init__(self, widths: Sequence[int], blocks: int, whole_picture: bool, channels: Channels) -> None:
        super().__init__()
        inputs, outputs, conditions = channels
        statistics = len(QUANTILES) * inputs * whole_picture
        self.multiple = 2 ** len(widths)
        self.extra_inputs = ("statistics", "exposure", "jitter") * whole_picture + ("conditions",) * bool(
            conditions
        )
        self.exposure = _Exposure(statistics) if whole_picture else None
        for side, count in (("input", inputs), ("output", outputs)):
            self.register_buffer(f"{side}_mean", torch.zeros(count, 1, 1))
            self.register_buffer(f"{side}_deviation", torch.ones(count, 1, 1))
        self.register_buffer("linear_map", torch.zeros(outputs, inputs, 1, 1))

        self.downs = nn.ModuleList([convolution(inputs, widths[0], kernel=4, stride=2, gain=1.4)])
        # Spread thresholds let the first layer tell levels apart, and not only light from dark.
        nn.init.normal_(self.downs[0].get_parameter("bias"), std=1)
        self.downs.extend(convolution(a, b, stride=2, gain=1.4) for a, b in pairwise(widths))
        self.encoders = nn.ModuleList(ResidualBlock(width) for width in widths[:-1])
        self.encoders.append(nn.Sequential(*(ResidualBlock(widths[-1]) for _ in range(blocks))))
        self.films = nn.ModuleList(
            FiLM(statistics + conditions, one) for one in widths[1:] if statistics + conditions
        )
        self.ups = nn.ModuleList(convolution(b, a, kernel=1, gain=0.7) for a, b in pairwise(widths))
        self.decoders = nn.ModuleList(ResidualBlock(width) for width in widths[:-1])
        self.head = convolution(widths[0], 8 * outputs, gain=0.02)
        # A residual block sees two cells further, and halving and doubling each see one of the finer level.
        self.reach = 4 + sum(6 * 2**level for level in range(1, len(widths))) + 2 * blocks * self.multiple

    @torch.no_grad()
    def calibrate(self, image: Tensor, target: Tensor, **extra_inputs: Tensor) -> None:
        if self.exposure is not None:
            self.exposure.fit(extra_inputs["statistics"], extra_inputs["exposure"])
            image = _exposed(image, extra_inputs["exposure"])
        standardised = []
        for values, mean, deviation in (
            (image, self.input_mean, self.input_deviation),
            (target, self.output_mean, self.output_deviation),
        ):
            mean.copy_(values.mean((0, 2, 3))[:, None, None])
            # A nearly constant channel, such as a rare class, is not blown up.
            spreads = values.std((0, 2, 3))
            deviation.copy_(spreads.clamp(min=0.25 * spreads.max().item() + 1e-6)[:, None, None])
            standardised.append(((values - mean) / deviation).transpose(0, 1).flatten(1).double())
        given, wanted = standardised
        gram = given @ given.T + 1e-3 * given.shape[1] * torch.eye(len(given))
        self.linear_map.copy_(torch.linalg.solve(gram, given @ wanted.T).T[:, :, None, None])

    def forward(
        self,
        image: Tensor,
        statistics: Tensor | None = None,
        exposure: Tensor | None = None,
        conditions: Tensor | None = None,
        jitter: Tensor | None = None,
    ) -> Tensor:
        steering = [] if conditions is None else [conditions]
        if self.exposure is not None:
            assert statistics is not None
            summary = self.exposure.summarise(statistics)
            image = _exposed(image, self.exposure(summary) if exposure is None else exposure)
            noise = 0 if jitter is None else _STATISTICS_NOISE * jitter
            steering.append(summary.clamp(-3, 3) + noise)
        features = standardised = (image - self.input_mean) / self.input_deviation
        skips = []
        for down, encoder in zip(self.downs, self.encoders, strict=True):
            features = encoder(activate(down(features)))
            skips.append(features)
        for level in reversed(range(len(self.ups))):
            if steering:
                features = self.films[level](features, torch.cat(steering, 1))
            doubled = functional.interpolate(self.ups[level](features), scale_factor=2)
            features = self.decoders[level](doubled + skips[level])
        residual, gain = functional.pixel_shuffle(self.head(features), 2).float().chunk(2, 1)
        # The input reaches the output in float32, since bfloat16 would round away its finest levels.
        with torch.autocast(image.device.type, enabled=False):
            mapped = functional.conv2d(standardised, self.linear_map)
        return self.output_mean + self.output_deviation * (residual + mapped * (1 + gain))


def _logarithm(values: Tensor) -> Tensor:
    """Of the distance from black, plus one level in 255."""
    return (((values + 1) / 2).clamp(min=0) + 0.004).log()


def _exposed(image: Tensor, exposure: Tensor) -> Tensor:
    return (image + 1) * exposure.exp()[:, :, None, None] - 1
