"""Winograd's convolution for the CPU, with its gradients.

A channels-last picture is a table with one row for each pixel. Padding, cutting into tiles and transforming
are together one sparse matrix on those rows, and so is the way back. `embedding_bag` applies such a matrix in
one pass over memory, and its transpose gives the gradient.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from sketchsmith.kernels.matmul import matmul
from sketchsmith.utils.winograd import TILE, transforms


class _RowMixer:
    """A sparse matrix, to matmul tables by."""

    def __init__(self, matrix: sparse.sparray, dtype: torch.dtype) -> None:
        rows = sparse.csr_array(matrix)
        rows.eliminate_zeros()
        self._columns, self._starts = (torch.tensor(part).int() for part in (rows.indices, rows.indptr[:-1]))
        self._values = torch.tensor(rows.data, dtype=dtype)

    def __call__(self, table: Tensor) -> Tensor:
        rows = table.detach().reshape(-1, table.shape[-1])
        return functional.embedding_bag(
            self._columns, rows, self._starts, mode="sum", per_sample_weights=self._values
        )


class _Transform(NamedTuple):
    """Between rows of pixels and (36, tiles, channels)."""

    spread: _RowMixer
    gather: _RowMixer


def _transform(count: int, down: np.ndarray, across: np.ndarray, dtype: torch.dtype) -> _Transform:
    """For `count` pictures, from each axis's matrix of shape (tiles, 6, pixels)."""
    axes = (sparse.coo_array(axis.reshape(-1, axis.shape[-1])) for axis in (down, across))
    matrix = sparse.kron(sparse.eye_array(count), sparse.kron(*axes, "coo"), "csr")
    order = np.arange(matrix.shape[0]).reshape(count, len(down), TILE, len(across), TILE)
    matrix = matrix[order.transpose(2, 4, 0, 1, 3).ravel()]
    return _Transform(_RowMixer(matrix, dtype), _RowMixer(matrix.T, dtype))


def _axis(length: int, taps: int, padding: int, mode: Any) -> tuple[np.ndarray, np.ndarray]:
    """One axis's matrices, for the input and for the output. The last tile may hang over the edge."""
    inward, _, outward = transforms(taps)
    step, outputs = len(outward), length + 2 * padding + 1 - taps
    starts = range(0, outputs, step)
    padded = np.pad(np.pad(np.eye(length), ((padding, padding), (0, 0)), mode), ((0, step), (0, 0)))
    placed = np.eye(outputs + step, outputs)
    return (
        np.stack([inward @ padded[start : start + TILE] for start in starts]),
        np.stack([outward.T @ placed[start : start + step] for start in starts]),
    )


class _Plan(NamedTuple):
    inputs: _Transform
    kernels: _Transform
    outputs: _Transform
    shape: tuple[int, int, int]


@lru_cache(maxsize=32)
def _plan(shape: torch.Size, kernels: torch.Size, padding: int, reflect: bool, dtype: torch.dtype) -> _Plan:
    count, taps = shape[0], kernels[-1]
    down, across = (_axis(side, taps, padding, "reflect" if reflect else "constant") for side in shape[2:])
    return _Plan(
        _transform(count, down[0], across[0], dtype),
        _kernel_transform(kernels[0], taps, dtype),
        _transform(count, down[1], across[1], dtype),
        (count, down[1].shape[-1], across[1].shape[-1]),
    )


@lru_cache(maxsize=32)
def _kernel_transform(outputs: int, taps: int, dtype: torch.dtype) -> _Transform:
    kernel = transforms(taps).kernel[None]
    return _transform(outputs, kernel, kernel, dtype)


def transform_kernels(kernels: Tensor) -> Tensor:
    return _spread(_kernel_transform(len(kernels), kernels.shape[-1], kernels.dtype), kernels.detach())


def _spread(transform: _Transform, features: Tensor) -> Tensor:
    return transform.spread(features.permute(0, 2, 3, 1)).view(TILE**2, -1, features.shape[1])


def _gather(transform: _Transform, tiles: Tensor, count: int, height: int, width: int) -> Tensor:
    return transform.gather(tiles).view(count, height, width, -1).permute(0, 3, 1, 2)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, kernels: Tensor, transformed: Tensor, plan: _Plan) -> Tensor:
        # The transformed features are several times as large, and quick to make again.
        context.save_for_backward(features, kernels, transformed)
        context.plan = plan
        products = matmul(_spread(plan.inputs, features), transformed.mT)
        return _gather(plan.outputs, products, *plan.shape).detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, None, None]:
        (features, kernels, transformed), plan = context.saved_tensors, context.plan
        tiles = _spread(plan.outputs, gradient)
        of_features = of_kernels = None
        if context.needs_input_grad[0]:
            products = matmul(tiles, transformed)
            of_features = _gather(plan.inputs, products, len(features), *features.shape[2:])
        if context.needs_input_grad[1]:
            products = matmul(tiles.mT, _spread(plan.inputs, features))
            of_kernels = _gather(plan.kernels, products, len(kernels), *kernels.shape[2:])
        return of_features, of_kernels, None, None


def convolve(features: Tensor, kernels: Tensor, transformed: Tensor, padding: int, reflect: bool) -> Tensor:
    """As `conv2d` with stride 1 and square kernels of up to 5x5. Give both tensors channels-last.

    `transformed` is their `transform_kernels`.
    """
    plan = _plan(features.shape, kernels.shape, padding, reflect, features.dtype)
    # Given a weight itself, `apply` takes its lock while holding Python's, so threads could deadlock.
    return _Convolution.apply(features, kernels.view_as(kernels), transformed, plan)
