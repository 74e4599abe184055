"""Which optimisers a recipe gets, and their schedules: pure functions of the step and of the budget spent."""

from collections.abc import Iterable

from torch import nn

from sketchsmith.kernels.optimizers import AdamW, Muon, Optimizer, RMSprop
from sketchsmith.recipes import schema
from sketchsmith.training.workers import Workers


def rate_factor(config: schema.Optimizer, step: int, progress: float) -> float:
    """What the learning rates are multiplied by."""
    warmup = min(1.0, (step + 1) / (config.warmup_steps + 1))
    if progress < config.decay_from or config.schedule == "constant":
        return warmup
    if config.schedule == "drop":
        return warmup / 10
    return warmup * max(0.0, 1 - progress) / (1 - config.decay_from)


def step(members: Iterable[Optimizer], workers: Workers) -> None:
    updates = [update for optimizer in members for update in optimizer.updates()]
    workers.share(lambda update: update.apply(), updates, lambda update: update.cost)


def for_generators(config: schema.Optimizer, parameters: Iterable[nn.Parameter]) -> list[Optimizer]:
    return _optimizers(config.kind, parameters, config.learning_rate, config.betas, config.weight_decay)


def for_discriminators(config: schema.Optimizer, parameters: list[nn.Parameter]) -> list[Optimizer]:
    # A discriminator's target keeps moving, so it gets no more momentum than the papers give it.
    rate, betas = config.discriminator_learning_rate, (min(0.5, config.betas[0]), config.betas[1])
    kind = config.discriminator_kind or ("adam" if config.kind == "muon" else config.kind)
    return _optimizers(kind, parameters, rate, betas, config.weight_decay) if parameters else []


def _optimizers(
    kind: schema.OptimizerKind,
    parameters: Iterable[nn.Parameter],
    rate: float,
    betas: tuple[float, float],
    decay: float,
) -> list[Optimizer]:
    if kind == "rmsprop":
        return [RMSprop(parameters, rate, betas, decay)]
    if kind == "adam":
        return [AdamW(parameters, rate, betas, decay)]
    kernels: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for parameter in parameters:
        (kernels if parameter.ndim == 4 and min(parameter.shape[:2]) > 3 else others).append(parameter)
    return [Muon(kernels, rate, betas, decay), AdamW(others, rate, betas, decay)]
