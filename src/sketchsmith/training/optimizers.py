"""Optimisers, and the schedules that are pure functions of the step and of the share of the budget spent."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from sketchsmith.kernels.matmul import fastest_library
from sketchsmith.recipes.schema import Optimizer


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


def make_capturable(members: Iterable[torch.optim.Optimizer], device: torch.device) -> None:
    """Keep the rates and step counts on the device, where a CUDA graph sees them change."""
    for optimizer in members:
        (group,) = optimizer.param_groups
        group.update(lr=torch.tensor(group["lr"], device=device), capturable=device.type == "cuda")


def for_generators(config: Optimizer, parameters: Iterable[nn.Parameter]) -> list[torch.optim.Optimizer]:
    return _optimizers(config, config.kind == "muon", parameters, config.learning_rate, config.betas)


def for_discriminators(config: Optimizer, parameters: list[nn.Parameter]) -> list[torch.optim.Optimizer]:
    # A discriminator's target keeps moving, so it gets no more momentum than the papers give it.
    rate, betas = config.discriminator_learning_rate, (min(0.5, config.betas[0]), config.betas[1])
    return (
        _optimizers(config, config.discriminator_kind == "muon", parameters, rate, betas)
        if parameters
        else []
    )


def _optimizers(
    config: Optimizer, muon: bool, parameters: Iterable[nn.Parameter], rate: float, betas: tuple[float, float]
) -> list[torch.optim.Optimizer]:
    if not muon:
        return [_elementwise(config, parameters, rate, betas)]
    kernels: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for parameter in parameters:
        (kernels if parameter.ndim == 4 and min(parameter.shape[:2]) > 3 else others).append(parameter)
    return [Muon(kernels, rate, betas[0], config.weight_decay), _elementwise(config, others, rate, betas)]


def _elementwise(
    config: Optimizer, parameters: Iterable[nn.Parameter], rate: float, betas: tuple[float, float]
) -> torch.optim.Optimizer:
    if config.kind == "rmsprop":
        return torch.optim.RMSprop(parameters, rate, alpha=betas[1], weight_decay=config.weight_decay)
    return torch.optim.AdamW(parameters, rate, betas, weight_decay=config.weight_decay, fused=True)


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
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        kept, by_shape = 1 - group["lr"] * self._weight_decay, defaultdict(list)
        for kernel in group["params"]:
            if (gradient := kernel.grad) is not None:
                if not (state := self.state[kernel]):
                    state["velocity"] = torch.zeros_like(kernel)
                update = gradient.lerp_(state["velocity"].lerp_(gradient, 1 - self._momentum), self._momentum)
                by_shape[kernel.shape].append((kernel, update.permute(0, 2, 3, 1).flatten(1)))
        for (outputs, inputs, height, width), members in by_shape.items():
            updates = orthogonalise(torch.stack([update for _, update in members]))
            # Scaled to the size of a typical Adam update, so that one learning rate serves both.
            updates *= group["lr"] * (0.2 * max(updates.shape[1:]) ** 0.5)
            for (kernel, _), update in zip(members, updates, strict=True):
                kernel.mul_(kept).sub_(update.view(outputs, height, width, inputs).permute(0, 3, 1, 2))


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
