"""Optimisers, and the schedules that are pure functions of the step and of the share of the budget spent."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from sketchsmith.kernels.matmul import fastest_library
from sketchsmith.recipes.schema import Optimizer, OptimizerKind
from sketchsmith.training.workers import IN_TURN, Workers


def rate_factor(config: Optimizer, step: int, progress: float) -> float:
    """What the learning rates are multiplied by."""
    warmup = min(1.0, (step + 1) / (config.warmup_steps + 1))
    if progress < config.decay_from or config.schedule == "constant":
        return warmup
    if config.schedule == "drop":
        return warmup / 10
    return warmup * max(0.0, 1 - progress) / (1 - config.decay_from)


def scale_rates(members: Iterable[torch.optim.Optimizer], factor: float) -> None:
    for optimizer in members:
        (group,), rate = optimizer.param_groups, optimizer.defaults["lr"] * factor
        group["lr"] = group["lr"].fill_(rate) if isinstance(group["lr"], Tensor) else rate


def step(members: Iterable[torch.optim.Optimizer], workers: Workers) -> None:
    for optimizer in members:
        if isinstance(optimizer, Muon):
            optimizer.step(workers)
        else:
            optimizer.step()
        optimizer.zero_grad()


def make_capturable(members: Iterable[torch.optim.Optimizer], device: torch.device) -> None:
    """Keep the rates and step counts on the device, where a CUDA graph sees them change."""
    for optimizer in members:
        (group,) = optimizer.param_groups
        group.update(lr=torch.tensor(group["lr"], device=device), capturable=device.type == "cuda")


def for_generators(config: Optimizer, parameters: Iterable[nn.Parameter]) -> list[torch.optim.Optimizer]:
    return _optimizers(config.kind, parameters, config.learning_rate, config.betas, config.weight_decay)


def for_discriminators(config: Optimizer, parameters: list[nn.Parameter]) -> list[torch.optim.Optimizer]:
    # A discriminator's target keeps moving, so it gets no more momentum than the papers give it.
    rate, betas = config.discriminator_learning_rate, (min(0.5, config.betas[0]), config.betas[1])
    kind = config.discriminator_kind or ("adam" if config.kind == "muon" else config.kind)
    return _optimizers(kind, parameters, rate, betas, config.weight_decay) if parameters else []


def _optimizers(
    kind: OptimizerKind,
    parameters: Iterable[nn.Parameter],
    rate: float,
    betas: tuple[float, float],
    decay: float,
) -> list[torch.optim.Optimizer]:
    if kind == "rmsprop":
        return [torch.optim.RMSprop(parameters, rate, alpha=betas[1], weight_decay=decay)]
    if kind == "adam":
        return [torch.optim.AdamW(parameters, rate, betas, weight_decay=decay, fused=True)]
    kernels: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for parameter in parameters:
        (kernels if parameter.ndim == 4 and min(parameter.shape[:2]) > 3 else others).append(parameter)
    return [Muon(kernels, rate, betas[0], decay), *_optimizers("adam", others, rate, betas, decay)]


class Muon(torch.optim.Optimizer):
    """Nesterov momentum with each update made orthogonal (Jordan et al., 2024).

    torch's own takes no convolution kernels, and always works in bfloat16, which most CPUs emulate slowly.
    """

    def __init__(
        self, kernels: Iterable[nn.Parameter], rate: float, momentum: float, weight_decay: float
    ) -> None:
        super().__init__([{"params": list(kernels)}], {"lr": rate})
        self._momentum, self._weight_decay = momentum, weight_decay

    @torch.no_grad()
    def step(self, workers: Workers = IN_TURN) -> None:  # type: ignore[override]
        by_shape = defaultdict(list)
        for kernel in self.param_groups[0]["params"]:
            if kernel.grad is not None:
                by_shape[kernel.shape].append(kernel)
                if not self.state[kernel]:
                    self.state[kernel]["velocity"] = torch.zeros_like(kernel)
        workers.share(
            self._update, by_shape.values(), lambda alike: len(alike) * len(alike[0]) * alike[0].numel()
        )

    def _update(self, kernels: list[Any]) -> None:
        """They are of one shape."""
        rate, (outputs, inputs, height, width) = self.param_groups[0]["lr"], kernels[0].shape
        velocities = [
            self.state[kernel]["velocity"].lerp_(kernel.grad, 1 - self._momentum) for kernel in kernels
        ]
        rows = [
            kernel.grad.lerp_(velocity, self._momentum).permute(0, 2, 3, 1).flatten(1)
            for kernel, velocity in zip(kernels, velocities, strict=True)
        ]
        updates = orthogonalise(torch.stack(rows))
        # Scaled to the size of a typical Adam update, so that one learning rate serves both.
        updates *= rate * (0.2 * max(updates.shape[1:]) ** 0.5)
        for kernel, update in zip(kernels, updates, strict=True):
            kernel.mul_(1 - rate * self._weight_decay)
            kernel.sub_(update.view(outputs, height, width, inputs).permute(0, 3, 1, 2))


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push each matrix's singular values towards 1, by a quintic Newton-Schulz iteration.

    Every round multiplies the rows by a polynomial in their Gram matrix. A kernel's rows are nine times as
    long as they are many, so the rounds are run on that small matrix alone. That needs float32.
    """
    with fastest_library():
        gram = matrices @ matrices.mT
        squared_norms = gram.diagonal(dim1=1, dim2=2).sum(1)[:, None, None] + 1e-24
        gram /= squared_norms
        product = factor = _polynomial(gram)
        for _ in range(4):
            gram = factor @ gram @ factor
            factor = _polynomial(gram)
            product = factor @ product
        return (product * squared_norms.rsqrt()) @ matrices


def _polynomial(gram: Tensor) -> Tensor:
    result = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
    result.diagonal(dim1=1, dim2=2).add_(3.4445)
    return result
