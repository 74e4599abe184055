"""Choosing the fastest CPU kernel for each layer of a channels-last network. The weights are unchanged."""

import timeit
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.kernels import frozen, strided, winograd
from sketchsmith.kernels.norms import ChannelsLastNorm

# Below these, Winograd's transforms cost more than they save on any processor.
_FEWEST_CHANNELS = 64
_FEWEST_PIXELS = 16 * 16

Convolution = nn.Conv2d | nn.ConvTranspose2d
Transformed = dict[nn.Module, Tensor]
"""Each layer's kernels in Winograd's form, which all passes share. Clear it whenever the weights change."""


def accelerate(network: nn.Module, transformed: Transformed | None) -> None:
    """Change how `network` trains, but not what it computes. Export a copy that was made before.

    A network that sets `replace_every_kernel` gets all of ours. In others, oneDNN already does well on all
    but the wide layers. Those take Winograd's convolution, unless `transformed` is None.
    """
    if getattr(network, "replace_every_kernel", False):
        accelerate_every_layer(network, transformed)
    elif transformed is not None:
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d) and _suits_winograd(layer):
                layer.forward = partial(_winograd_in_steps, transformed, layer)  # type: ignore[method-assign]


def accelerate_frozen(network: nn.Module, use_winograd: bool) -> None:
    """For a network whose weights, and their type, stay as they now are."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and frozen.is_supported(layer.weight.dtype):
            layer.forward = frozen.FrozenConvolution(layer, use_winograd)  # type: ignore[method-assign,assignment]


def accelerate_every_layer(network: nn.Module, transformed: Transformed | None) -> None:
    layers = list(network.modules())
    for layer, following in pairwise([*layers, None]):
        if isinstance(layer, nn.InstanceNorm2d | nn.BatchNorm2d):
            layer.forward = partial(_norm, layer)  # type: ignore[method-assign]
        elif isinstance(layer, Convolution):
            # A norm takes any bias straight out again.
            biased = layer.bias is not None and not isinstance(following, nn.InstanceNorm2d)
            layer.forward = partial(_convolution, layer, _kernel_for(layer, transformed), biased)  # type: ignore[method-assign]


def _kernel_for(layer: Convolution, transformed: Transformed | None) -> Callable[[Any, Tensor], Tensor]:
    if isinstance(layer, nn.ConvTranspose2d):
        return _transposed
    if layer.stride == (2, 2):
        return _strided
    if layer.out_channels <= 3:
        return _row_by_row
    return partial(_winograd, transformed) if transformed is not None and _suits_winograd(layer) else _direct


def _suits_winograd(layer: nn.Conv2d) -> bool:
    shaped = layer.stride == (1, 1) and layer.kernel_size[0] in (3, 4)
    return shaped and layer.in_channels >= _FEWEST_CHANNELS


@cache
def winograd_wins() -> bool:
    """Whether it beats the direct sum on this processor, timed on a residual layer of ResNet-9."""
    features, kernels = (
        torch.ones(shape).contiguous(memory_format=torch.channels_last)
        for shape in ((1, 256, 64, 64), (256, 256, 3, 3))
    )
    rivals = (
        lambda: winograd.convolve(features, kernels, winograd.transform_kernels(kernels), 1, reflect=False),
        lambda: functional.conv2d(features, kernels, padding=1),
    )
    # Taken in turns, so that a busy moment slows both.
    laps = [[timeit.timeit(rival, number=1) for rival in rivals] for _ in range(3)]
    transformed, direct = map(min, zip(*laps, strict=True))
    return transformed < direct


def _convolution(
    layer: Any, kernel: Callable[[Any, Tensor], Tensor], biased: bool, features: Tensor
) -> Tensor:
    result = kernel(layer, features)
    return result.add_(layer.bias[:, None, None]) if biased else result


def _strided(layer: nn.Conv2d, features: Tensor) -> Tensor:
    return strided.StridedConvolution.apply(features, layer.weight)


def _transposed(layer: nn.ConvTranspose2d, features: Tensor) -> Tensor:
    return strided.TransposedConvolution.apply(features, layer.weight)


def _padded(layer: nn.Conv2d, features: Tensor) -> Tensor:
    mode = "reflect" if layer.padding_mode == "reflect" else "constant"
    return functional.pad(features, [int(layer.padding[0])] * 4, mode)


def _direct(layer: nn.Conv2d, features: Tensor) -> Tensor:
    return functional.conv2d(_padded(layer, features), layer.weight)


def _winograd(transformed: Transformed, layer: nn.Conv2d, features: Tensor) -> Tensor:
    if features[:, 0].numel() < _FEWEST_PIXELS:
        return _direct(layer, features)
    if layer not in transformed:
        transformed[layer] = winograd.transform_kernels(layer.weight)
    padding, reflect = int(layer.padding[0]), layer.padding_mode == "reflect"
    return winograd.convolve(features, layer.weight, transformed[layer], padding, reflect)


def _winograd_in_steps(transformed: Transformed, layer: nn.Conv2d, features: Tensor) -> Tensor:
    """Scoring takes pictures of any size, and planning for each would cost more than it saves."""
    if not torch.is_grad_enabled() or features[:, 0].numel() < _FEWEST_PIXELS:
        return nn.Conv2d.forward(layer, features)
    return _convolution(layer, partial(_winograd, transformed), True, features)


def _row_by_row(layer: nn.Conv2d, features: Tensor) -> Tensor:
    """Three outputs leave most of a vector register idle, so each row of the kernel gets its own."""
    taps = layer.kernel_size[0]
    kernel_rows = layer.weight.permute(2, 0, 1, 3).flatten(0, 1)[:, :, None]
    rows = functional.conv2d(_padded(layer, features), kernel_rows).contiguous()
    height = rows.shape[2] + 1 - taps
    shifted = [row[:, :, top : top + height] for top, row in enumerate(rows.chunk(taps, 1))]
    return sum(shifted[1:], shifted[0]).contiguous(memory_format=torch.channels_last)


def _norm(layer: nn.InstanceNorm2d | nn.BatchNorm2d, features: Tensor) -> Tensor:
    normalised = ChannelsLastNorm.apply(
        features, layer.eps, isinstance(layer, nn.BatchNorm2d) and layer.training
    )
    if not layer.affine:
        return normalised
    return torch.addcmul(layer.bias[:, None, None], normalised, layer.weight[:, None, None])
