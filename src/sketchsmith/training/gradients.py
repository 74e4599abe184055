"""Gradients as values, so that threads can each take their own and have them summed in a fixed order."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

Logged = dict[str, Tensor]


class Gradients(NamedTuple):
    losses: Logged
    """Unweighted."""
    by_parameter: Sequence[Tensor | None]


def differentiate(
    losses: Logged, weights: Sequence[float], parameters: Sequence[nn.Parameter], share: float
) -> Gradients:
    """Of a micro-batch that is this `share` of the whole."""
    total = torch.stack([share * w * value for w, value in zip(weights, losses.values(), strict=True)]).sum()
    found = torch.autograd.grad(total, parameters, allow_unused=True)
    return Gradients({name: share * value.detach() for name, value in losses.items()}, found)


def accumulate(parameters: Sequence[nn.Parameter], parts: Sequence[Gradients]) -> Logged:
    """Add the parts into each parameter's `grad`. Returns the whole batch's losses."""
    for part in parts:
        holders = Counter(_memory(one) for one in part.by_parameter if one is not None)
        for parameter, gradient in zip(parameters, part.by_parameter, strict=True):
            if gradient is None:
                continue
            if parameter.grad is not None:
                parameter.grad += gradient
            elif gradient.stride() == parameter.stride() and holders[_memory(gradient)] == 1:
                parameter.grad = gradient
            else:
                # Autograd may give two parameters one tensor, and fused optimisers need their own layout.
                parameter.grad = torch.empty_like(parameter).copy_(gradient)
    return {name: torch.stack([part.losses[name] for part in parts]).sum() for name in parts[0].losses}


def _memory(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()
