"""Reading the generator files of pytorch-CycleGAN-and-pix2pix. The weights' names give their shape."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sketchsmith.convert.onnx_export import describe_model, export
from sketchsmith.errors import SketchsmithError
from sketchsmith.networks import build_generator
from sketchsmith.networks.config import NetworkConfig
from sketchsmith.networks.generator import RGB, Generator
from sketchsmith.networks.pretrained import read_weights
from sketchsmith.utils.validation import validate

# How that project turns colour into the one channel of a grey model.
_LUMA = torch.tensor([0.299, 0.587, 0.114]).view(1, 3, 1, 1)

Weights = dict[str, Tensor]


class Source(NamedTuple):
    generator: str
    convolutions: list[str]
    """Their names, in the order of our generator's own."""
    blocks: int
    size: int


def convert(checkpoint: Path, out: Path, size: int | None) -> Path:
    if out.suffix.lower() != ".onnx":
        raise SketchsmithError(f"The model file's name must end in .onnx, unlike {out}.")
    if out.exists():
        raise SketchsmithError(f"{out} already exists. Delete it, or choose another --out.")
    weights = {
        re.sub(r"^(module\.|_orig_mod\.)+", "", str(name)): value.float()
        for name, value in read_weights(checkpoint).items()
        if isinstance(value, Tensor)
    }
    try:
        source = _as_unet(weights) if "model.model.0.weight" in weights else _as_resnet(weights)
        first = weights[f"{source.convolutions[0]}.weight"]
        shape = {"generator": source.generator, "width": len(first), "blocks": source.blocks}
        config = {"discriminator": "patch", "norm": _norm_of(weights, source), **shape}
        networks = validate(NetworkConfig, config, str(checkpoint))
        generator = build_generator(networks, source.size, RGB)
        channels = _copy_weights(weights, source, generator)
    except (KeyError, IndexError, ValueError, RuntimeError) as error:
        raise SketchsmithError(
            f"{checkpoint} is not a ResNet or U-Net generator of pytorch-CycleGAN-and-pix2pix with 1 or 3 "
            "channels in and out. Name a file such as latest_net_G.pth or latest_net_G_A.pth."
        ) from error
    size = source.size if size is None else size
    if size % generator.multiple or not 32 <= size <= 2048:
        raise SketchsmithError(f"The size must be a multiple of {generator.multiple}, from 32 to 2048.")
    direction = "BtoA" if checkpoint.stem.endswith("G_B") else "AtoB"
    details = {
        "method": "imported",
        "direction": direction,
        "size": size,
        "fit": "square",
        "output": {"channels": channels},
    }
    info = describe_model(generator, networks, **details)
    export(generator, info, np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), out)
    return out


def _as_resnet(weights: Weights) -> Source:
    blocks = sum(name.endswith("conv_block.1.weight") for name in weights)
    second = (
        6 if weights.get("model.10.conv_block.6.weight", torch.empty(0)).ndim == 4 else 5
    )  # After dropout.
    inner = [f"{10 + block}.conv_block.{place}" for block in range(blocks) for place in (1, second)]
    places = [1, 4, 7, *inner, 10 + blocks, 13 + blocks, 17 + blocks]
    return Source("resnet", [f"model.{place}" for place in places], max(1, blocks), 256)


def _as_unet(weights: Weights) -> Source:
    downs, ups, level = ["model.model.0"], ["model.model.3"], "model.model.1"
    while f"{level}.model.1.weight" in weights:
        downs.append(f"{level}.model.1")
        ups.append(f"{level}.model.{3 if f'{level}.model.3.weight' in weights else 5}")
        level += ".model.3"
    return Source("unet", downs + ups, 1, 2 ** len(downs))


def _norm_after(convolution: str) -> str:
    prefix, _, place = convolution.rpartition(".")
    return f"{prefix}.{int(place) + 1}"


def _norm_of(weights: Weights, source: Source) -> str:
    """Batch norm on one picture's own statistics, as that project tests, is instance norm with weights."""
    inner = source.convolutions[1]
    if f"{_norm_after(inner)}.weight" in weights:
        return "affine-instance" if f"{inner}.bias" in weights else "batch"
    # Its convolutions have a bias only before instance norm, which itself stores nothing of use.
    return "instance" if f"{inner}.bias" in weights else "none"


@torch.no_grad()
def _copy_weights(weights: Weights, source: Source, generator: Generator) -> int:
    """Returns how many channels the source generates."""
    names, channels, name = iter(source.convolutions), 3, ""
    for layer in generator.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            name = next(names, "")
            kernel, bias = weights[f"{name}.weight"], weights.get(f"{name}.bias", torch.zeros(1))
            outputs_axis = int(layer.transposed)
            if name == source.convolutions[0] and kernel.shape[1] == 1:
                kernel = kernel * _LUMA
            if layer.out_channels == 3 and kernel.shape[outputs_axis] == 1:
                kernel, channels = kernel.repeat_interleave(3, outputs_axis), 1
            own = {"weight": kernel} | (
                {} if layer.bias is None else {"bias": bias.expand(layer.out_channels)}
            )
            layer.load_state_dict(own)
        elif getattr(layer, "affine", False):
            layer.load_state_dict(
                {part: weights[f"{_norm_after(name)}.{part}"] for part in ("weight", "bias")}
            )
    if sum(value.ndim == 4 for value in weights.values()) != len(source.convolutions):
        raise ValueError("it has convolutions that these architectures do not")
    return channels
