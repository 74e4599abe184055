"""Frozen ImageNet ResNet-18 features, for the perceptual term, the discriminators and held-out scores."""

from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.errors import SketchsmithError
from sketchsmith.inference import canvas
from sketchsmith.networks.pretrained import IMAGENET_DEVIATION, IMAGENET_MEAN, fetch_from_hub, read_weights

DEFAULT_BACKBONE = "microsoft/resnet-18"
WIDTHS = (64, 128, 256)
ALL_STAGES = 4


def load_backbone(name: str, stages: int = len(WIDTHS)) -> Backbone:
    """`name` is a model on the Hugging Face hub, a folder that holds model.safetensors, or that file."""
    try:
        path = Path(name) if Path(name).exists() else fetch_from_hub(name, "model.safetensors")
        return Backbone(read_weights(path / "model.safetensors" if path.is_dir() else path), stages)
    except KeyError as error:
        raise SketchsmithError(
            f"The backbone {name} is not a ResNet-18 in the layout of transformers."
        ) from error
    except SketchsmithError as error:
        raise SketchsmithError(
            f"{error} To train without pretrained features, add --backbone none. "
            "Or give the path of a copy with --backbone FOLDER."
        ) from error


@cache
def _rgb_mixer(channels: int, device: torch.device) -> Tensor:
    return torch.from_numpy(canvas.rgb_mixer(channels)).to(device)


def _folded(weights: dict[str, Tensor], prefix: str, stride: int) -> nn.Conv2d:
    """A convolution with its batch norm folded in."""
    kernel = weights[f"{prefix}.convolution.weight"]
    gain, offset, mean, variance = (
        weights[f"{prefix}.normalization.{name}"]
        for name in ("weight", "bias", "running_mean", "running_var")
    )
    scale = gain / (variance + 1e-5).sqrt()
    layer = nn.Conv2d(kernel.shape[1], kernel.shape[0], kernel.shape[2], stride, kernel.shape[2] // 2)
    layer.load_state_dict({"weight": kernel * scale.view(-1, 1, 1, 1), "bias": offset - mean * scale})
    return layer


class _Block(nn.Module):
    def __init__(self, weights: dict[str, Tensor], prefix: str, stride: int) -> None:
        super().__init__()
        self.first = _folded(weights, f"{prefix}.layer.0", stride)
        self.second = _folded(weights, f"{prefix}.layer.1", 1)
        self.shortcut = _folded(weights, f"{prefix}.shortcut", stride) if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return self.second(self.first(features).relu_()).add_(self.shortcut(features)).relu_()


class Backbone(nn.Module):
    """Pictures in [-1, 1] to features at 1/4, 1/8, ... of their size, each pixel's a unit vector."""

    reach = 106
    """Of three stages."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, weights: dict[str, Tensor], stages: int = len(WIDTHS)) -> None:
        super().__init__()
        self.register_buffer("mean", 2 * torch.tensor(IMAGENET_MEAN).view(3, 1, 1) - 1)
        self.register_buffer("deviation", 2 * torch.tensor(IMAGENET_DEVIATION).view(3, 1, 1))
        self.stem = _folded(weights, "resnet.embedder.embedder", 2)
        self.stages = nn.ModuleList(
            nn.Sequential(
                _Block(weights, f"resnet.encoder.stages.{stage}.layers.0", 2 if stage else 1),
                _Block(weights, f"resnet.encoder.stages.{stage}.layers.1", 1),
            )
            for stage in range(stages)
        )
        self.requires_grad_(False)

    def forward(self, image: Tensor) -> list[Tensor]:
        if image.shape[1] != 3:
            image = torch.einsum(
                "rc,nchw->nrhw", _rgb_mixer(image.shape[1], image.device).to(image.dtype), image
            )
        features = self.stem(((image - self.mean) / self.deviation).to(self.stem.weight.dtype))
        features = functional.max_pool2d(features, 3, 2, 1).relu_()
        levels = []
        for stage in self.stages:
            features = stage(features)
            levels.append(features * (features.square().sum(1, keepdim=True) + 1e-6).rsqrt())
        return levels


def standardised(level: Tensor) -> Tensor:
    """Unit vectors, scaled so that each of their numbers is about 1, as a layer's first weights expect."""
    return level * level.shape[1] ** 0.5
