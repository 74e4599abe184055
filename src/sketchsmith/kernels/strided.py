"""Strided and transposed convolution, as a matmul wherever oneDNN's own way is slower.

That is for the kernels' gradient, and for small pictures, where rearranging the kernels costs more than using
them. The two are each other's gradients, and take the same kernels.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.kernels.matmul import matmul

_SMALL_PIXELS = 16 * 16
_BAND_PIXELS = 2048


def _patches(large: Tensor, taps: int) -> Tensor:
    """A view of what each pixel of the strided output sees, laid out as a channels-last kernel is."""
    padded = functional.pad(large, [(taps - 1) // 2] * 4).permute(0, 2, 3, 1)
    return padded.unfold(1, taps, 2).unfold(2, taps, 2).permute(0, 1, 2, 4, 5, 3)


def _rows(features: Tensor) -> Tensor:
    return features.permute(0, 2, 3, 1).flatten(0, 2)


def _matrix(kernels: Tensor) -> Tensor:
    return kernels.permute(0, 2, 3, 1).flatten(1)


def _strided(large: Tensor, kernels: Tensor) -> Tensor:
    taps = kernels.shape[-1]
    if large[:, 0].numel() > 4 * _SMALL_PIXELS:
        return functional.conv2d(large, kernels, None, 2, (taps - 1) // 2)
    return matmul(_patches(large, taps).flatten(3), _matrix(kernels).T).permute(0, 3, 1, 2)


def _transposed(small: Tensor, kernels: Tensor, height: int, width: int) -> Tensor:
    count, _, rows, columns = small.shape
    taps, padding = kernels.shape[-1], (kernels.shape[-1] - 1) // 2
    if count * rows * columns > _SMALL_PIXELS:
        spare = [(side + 2 * padding - taps) % 2 for side in (height, width)]
        return functional.conv_transpose2d(small, kernels, None, 2, padding, spare)
    patches = matmul(_rows(small), _matrix(kernels)).view(count, rows, columns, taps, taps, -1)
    large = patches.new_zeros(count, height + 2 * padding, width + 2 * padding, patches.shape[-1])
    for top in range(taps):
        for left in range(taps):
            large[:, top::2, left::2][:, :rows, :columns] += patches[:, :, :, top, left]
    return large[:, padding:-padding, padding:-padding].contiguous().permute(0, 3, 1, 2)


def _kernel_gradient(small: Tensor, large: Tensor, taps: int) -> Tensor:
    # In bands of rows, since the patches of a whole picture would not fit in the cache.
    rows = max(1, _BAND_PIXELS // small.shape[3])
    first, *others = (
        band
        for picture in zip(small.permute(0, 2, 3, 1), _patches(large, taps), strict=True)
        for band in zip(*(part.split(rows) for part in picture), strict=True)
    )

    def product(gradient: Tensor, patches: Tensor) -> Tensor:
        return matmul(gradient.flatten(0, 1).T, patches.reshape(-1, patches[0, 0].numel()))

    products = product(*first)
    for band in others:
        products += product(*band)
    return products.view(len(products), taps, taps, -1).permute(0, 3, 1, 2)


class StridedConvolution(torch.autograd.Function):
    """`conv2d` with stride 2, padded by `(taps - 1) // 2`."""

    @staticmethod
    def forward(context: Any, large: Tensor, kernels: Tensor) -> Tensor:
        context.save_for_backward(large, kernels)
        return _strided(large, kernels).detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (large, kernels), needed = context.saved_tensors, context.needs_input_grad
        return (
            _transposed(gradient, kernels, *large.shape[2:]) if needed[0] else None,
            _kernel_gradient(gradient, large, kernels.shape[-1]) if needed[1] else None,
        )


class TransposedConvolution(torch.autograd.Function):
    """`conv_transpose2d` with stride 2, padded to give exactly twice the size."""

    @staticmethod
    def forward(context: Any, small: Tensor, kernels: Tensor) -> Tensor:
        context.save_for_backward(small, kernels)
        return _transposed(small, kernels, 2 * small.shape[2], 2 * small.shape[3]).detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (small, kernels), needed = context.saved_tensors, context.needs_input_grad
        return (
            _strided(gradient, kernels) if needed[0] else None,
            _kernel_gradient(small, gradient, kernels.shape[-1]) if needed[1] else None,
        )
