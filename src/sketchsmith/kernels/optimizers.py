"""Optimisers, on torch's functional updates. Its own classes load its compiler, which takes seconds."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw
from torch.optim.rmsprop import rmsprop

from sketchsmith.kernels.matmul import fastest_library

_EPSILON = 1e-8
# Each is the odd quintic that strays least from 1 over what the one before leaves, with a margin of 1%.
# Together they take singular values from 0.01 to 1 into 0.72 to 1.28.
_ROUNDS = ((8.0172, -22.941, 16.6113), (3.6119, -2.6521, 0.5123), (2.661, -1.9451, 0.4357))


class Update(NamedTuple):
    """A part of a step, which can run beside the others."""

    cost: float
    apply: Callable[[], None]


class Optimizer:
    moments: ClassVar[tuple[str, ...]]
    """What it keeps for each parameter, in that one's shape. Checkpoints know them by these names."""
    counts_steps: ClassVar[bool] = True

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        rate: float,
        betas: tuple[float, float] = (0.9, 0.999),
        weight_decay: float = 0,
    ) -> None:
        self.parameters = list(parameters)
        self.state: list[dict[str, Tensor]] = [{} for _ in self.parameters]
        """A parameter's is empty until it first has a gradient."""
        self._full_rate, self._betas, self._weight_decay = rate, betas, weight_decay
        self._rate: float | Tensor = rate

    def scale_rate(self, factor: float) -> None:
        rate = self._full_rate * factor
        self._rate = self._rate.fill_(rate) if isinstance(self._rate, Tensor) else rate

    def make_capturable(self, device: torch.device) -> None:
        """Keep the rate on the device, where a CUDA graph sees it change."""
        self._rate = torch.tensor(self._rate, device=device)

    def step(self) -> None:
        for update in self.updates():
            update.apply()

    def updates(self) -> list[Update]:
        """One step, which uses up the gradients."""
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for index, (parameter, state) in enumerate(zip(self.parameters, self.state, strict=True)):
            if parameter.grad is not None:
                groups[self._group_of(parameter)].append(index)
                if not state:
                    state |= {name: torch.zeros_like(parameter) for name in self.moments}
                    state |= {"step": parameter.new_zeros(())} if self.counts_steps else {}
        return [
            Update(sum(self._cost(self.parameters[index]) for index in group), partial(self._apply, group))
            for group in groups.values()
        ]

    @torch.no_grad()
    def _apply(self, group: list[int]) -> None:
        weights: list[Tensor] = [self.parameters[index] for index in group]
        state = {name: [self.state[index][name] for index in group] for name in self.state[group[0]]}
        self._update(weights, [one.grad for one in weights if one.grad is not None], state)
        for one in weights:
            one.grad = None

    def _group_of(self, parameter: Tensor) -> Hashable:
        return None

    def _cost(self, parameter: Tensor) -> float:
        return parameter.numel()

    def _update(self, weights: list[Tensor], gradients: list[Tensor], state: dict[str, list[Tensor]]) -> None:
        raise NotImplementedError


class AdamW(Optimizer):
    moments = ("exp_avg", "exp_avg_sq")

    def _update(self, weights: list[Tensor], gradients: list[Tensor], state: dict[str, list[Tensor]]) -> None:
        # The fused update would copy each channels-last tensor to make it contiguous, and copy it back.
        parameters, gradients, averages, squares = (
            [one if one.is_contiguous() else one.permute(0, 2, 3, 1) for one in tensors]
            for tensors in (weights, gradients, state["exp_avg"], state["exp_avg_sq"])
        )
        adamw(
            parameters,
            gradients,
            averages,
            squares,
            [],
            state["step"],
            fused=True,
            amsgrad=False,
            beta1=self._betas[0],
            beta2=self._betas[1],
            lr=self._rate,
            weight_decay=self._weight_decay,
            eps=_EPSILON,
            maximize=False,
        )


class RMSprop(Optimizer):
    moments = ("square_avg",)

    def _update(self, weights: list[Tensor], gradients: list[Tensor], state: dict[str, list[Tensor]]) -> None:
        rmsprop(
            weights,
            gradients,
            state["square_avg"],
            [],
            [],
            state["step"],
            capturable=isinstance(self._rate, Tensor) and self._rate.is_cuda,
            lr=self._rate,  # type: ignore[arg-type,unused-ignore]
            alpha=self._betas[1],
            eps=_EPSILON,
            weight_decay=self._weight_decay,
            momentum=0,
            centered=False,
        )


class Muon(Optimizer):
    """Nesterov momentum with each update made orthogonal (Jordan et al., 2024), for convolutions' kernels.

    torch's own takes no such kernels, and always works in bfloat16, which most CPUs emulate slowly.
    """

    moments = ("velocity",)
    counts_steps = False

    def _group_of(self, parameter: Tensor) -> Hashable:
        return parameter.shape

    def _cost(self, parameter: Tensor) -> float:
        return len(parameter) * parameter.numel()

    def _update(self, weights: list[Tensor], gradients: list[Tensor], state: dict[str, list[Tensor]]) -> None:
        rate, momentum, (outputs, inputs, height, width) = self._rate, self._betas[0], weights[0].shape
        rows = weights[0].new_empty(len(weights), outputs, height * width * inputs)
        as_kernels = rows.view(-1, outputs, height, width, inputs).permute(0, 1, 4, 2, 3)
        for gradient, velocity, ahead in zip(gradients, state["velocity"], as_kernels, strict=True):
            torch.lerp(gradient, velocity.lerp_(gradient, 1 - momentum), momentum, out=ahead)
        # Scaled to the size of a typical Adam update, so that one learning rate serves both.
        updates = orthogonalise(rows, rate * (0.2 * max(rows.shape[1:]) ** 0.5))
        for kernel, update in zip(weights, updates, strict=True):
            kernel.mul_(1 - rate * self._weight_decay)
            kernel.sub_(update.view(outputs, height, width, inputs).permute(0, 3, 1, 2))


def orthogonalise(matrices: Tensor, scale: float | Tensor = 1) -> Tensor:
    """Push each matrix's singular values towards `scale`, by a quintic Newton-Schulz iteration.

    Every round multiplies the rows by a polynomial in their Gram matrix. A kernel's rows are nine times as
    long as they are many, so the rounds are run on that small matrix alone. That needs float32.
    """
    with fastest_library():
        gram = matrices @ matrices.mT
        # The norm bounds the eigenvalues more tightly than the trace, but of tiny gradients it underflows.
        trace = gram.diagonal(dim1=1, dim2=2).sum(1)[:, None, None] + 1e-24
        norm = torch.linalg.matrix_norm(gram.div_(trace), keepdim=True) + 1e-3
        gram /= norm
        product = factor = _polynomial(gram, *_ROUNDS[0])
        for coefficients in _ROUNDS[1:]:
            gram = factor @ gram @ factor
            factor = _polynomial(gram, *coefficients)
            product = factor @ product
        return (product * (scale * (trace * norm).rsqrt())) @ matrices


def _polynomial(gram: Tensor, constant: float, linear: float, square: float) -> Tensor:
    result = torch.baddbmm(gram, gram, gram, beta=linear, alpha=square)
    result.diagonal(dim1=1, dim2=2).add_(constant)
    return result
