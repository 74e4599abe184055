"""Instance and batch norm for channels-last pictures.

torch's instance norm copies them to channels-first, and its batch norm keeps only three digits on flat areas.
"""

from typing import Any

import torch
from torch import Tensor


class ChannelsLastNorm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, epsilon: float, over_batch: bool) -> Tensor:
        centred = features - _mean(features, over_batch)
        scratch = centred.square()
        scale = (_mean(scratch, over_batch) + epsilon).rsqrt()
        context.save_for_backward(centred, scale)
        context.over_batch = over_batch
        return torch.mul(centred, scale, out=scratch)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        centred, scale = context.saved_tensors
        scratch = centred * gradient
        slope = _mean(scratch, context.over_batch) * scale**2
        torch.sub(gradient, _mean(gradient, context.over_batch), out=scratch)
        return scratch.addcmul_(centred, slope, value=-1).mul_(scale), None, None


def _mean(features: Tensor, over_batch: bool) -> Tensor:
    # Row by row, each thread reads its own stretch of memory.
    means = features.permute(0, 2, 3, 1).mean(2).mean(1)[:, :, None, None]
    return means.mean(0, keepdim=True) if over_batch else means
