"""Convolutions whose weights never change, so that they are rearranged once and not at every call.

With one crop to a thread, rearranging a deep layer's weights takes up to half as long as using them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.kernels import winograd

# Past these, Winograd's transformed kernels take longer to read than they save.
_MOST_CHANNELS = 128
_FEWEST_PIXELS = 10 * 10

Linear = Callable[[Tensor], Tensor]


def is_supported(dtype: torch.dtype) -> bool:
    """It needs oneDNN's kernels for x86."""
    if not (torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()):
        return False
    return dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()


class FrozenConvolution:
    """Stands in for the `forward` of a layer with a bias, odd kernels, stride 1 or 2 and "same" padding."""

    def __init__(self, layer: nn.Conv2d, use_winograd: bool) -> None:
        assert layer.bias is not None
        self._kernels, self._bias = layer.weight.detach(), layer.bias.detach()
        self.forward = _packed(self._kernels, self._bias, layer.stride[0])
        self.transposed = _transposed(self._kernels, layer.stride[0])
        suits = layer.stride == (1, 1) and layer.kernel_size == (3, 3) and layer.in_channels <= _MOST_CHANNELS
        self._transformed = winograd.transform_kernels(self._kernels) if use_winograd and suits else None

    def __call__(self, features: Tensor) -> Tensor:
        # Scoring takes pictures of any size, and planning for each would cost more than it saves.
        in_a_step = torch.is_grad_enabled()
        if self._transformed is not None and in_a_step and features[:, 0].numel() >= _FEWEST_PIXELS:
            result = winograd.convolve(features, self._kernels, self._transformed, 1, reflect=False)
            return result.add_(self._bias[:, None, None])
        return _Differentiable.apply(features, self) if features.requires_grad else self.forward(features)


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, layer: FrozenConvolution) -> Tensor:
        context.layer, context.shape = layer, features.shape
        return layer.forward(features)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        height, width = context.shape[2:]
        return context.layer.transposed(gradient)[:, :, :height, :width], None


def _packed(kernels: Tensor, bias: Tensor | None, stride: int) -> Linear:
    """The convolution, with its kernels in oneDNN's own layout."""
    geometry = [kernels.shape[2] // 2] * 2, [stride] * 2, [1, 1], 1
    packed = torch.ops.mkldnn._reorder_convolution_weight(_channels_last(kernels), *geometry)
    return lambda features: torch.ops.mkldnn._convolution_pointwise(
        _channels_last(features), packed, bias, *geometry, "none", [], ""
    )


def _transposed(kernels: Tensor, stride: int) -> Linear:
    """From the output's gradient to the input's. A side of odd length may get one pixel too many."""
    outputs, inputs, taps, _ = kernels.shape
    if stride == 1:
        return _packed(kernels.transpose(0, 1).flip(2, 3), None, 1)
    if (inputs, taps) != (3, 7):
        return partial(
            functional.conv_transpose2d, weight=kernels, stride=2, padding=taps // 2, output_padding=1
        )
    # Three channels leave most of a vector register idle, so the stem's gradient comes 2x2 pixels at once.
    phases = functional.pad(kernels, [1, 0, 1, 0]).view(outputs, inputs, 4, 2, 4, 2).flip(2, 4)
    blocks = _packed(phases.permute(1, 3, 5, 0, 2, 4).reshape(4 * inputs, outputs, 4, 4), None, 1)
    return lambda gradient: functional.pixel_shuffle(_channels_last(blocks(gradient)[:, :, 1:, 1:]), 2)


def _channels_last(features: Tensor) -> Tensor:
    return features.contiguous(memory_format=torch.channels_last)
