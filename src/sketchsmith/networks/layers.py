"""What the small U-Nets are built from."""

from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.networks.generator import ResidualOptions, Width

SLOPE = 0.1


class UnetOptions(ResidualOptions):
    widths: tuple[Width, ...] = Field((32, 48, 96, 128), min_length=2, max_length=6)
    """Channels at 1/2, 1/4, ... of the picture's size."""


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, gain: float = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - 1) // 2)
    nn.init.normal_(layer.weight, std=gain * (inputs * kernel**2) ** -0.5)
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)
    return layer


def activate(features: Tensor) -> Tensor:
    return functional.leaky_relu(features, SLOPE, inplace=True)


class ResidualBlock(nn.Module):
    def __init__(self, width: int, pixel_norm: bool = False) -> None:
        super().__init__()
        self.pixel_norm = pixel_norm
        self.first = convolution(width, width, gain=1.4)
        self.second = convolution(width, width, gain=0.2)

    def forward(self, features: Tensor) -> Tensor:
        given = features
        if self.pixel_norm:
            given = features * (features.square().mean(1, keepdim=True) + 1e-4).rsqrt()
        return features + self.second(activate(self.first(given)))


class FiLM(nn.Module):
    """Feature-wise linear modulation: a gain and an offset for each channel, from the conditions."""

    def __init__(self, conditions: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(conditions, 32), nn.SiLU(), nn.Linear(32, 2 * width))

    def forward(self, features: Tensor, conditions: Tensor) -> Tensor:
        gain, offset = self.layers(conditions)[:, :, None, None].chunk(2, 1)
        return features * (1 + gain) + offset
