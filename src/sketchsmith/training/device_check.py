"""One small training step on a GPU, checked against the same step on the CPU."""

import copy
from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.data.domains import Domain
from sketchsmith.errors import SketchsmithError
from sketchsmith.inference import variation
from sketchsmith.inference.canvas import QUANTILES, WHOLE_WINDOW
from sketchsmith.networks.backbone import Backbone
from sketchsmith.networks.generator import Channels
from sketchsmith.training.batch import Batch, Crops
from sketchsmith.training.hardware import memory_format
from sketchsmith.training.recipe import Recipe
from sketchsmith.training.trainer import Trainer

# Rounding tips a few ReLUs over, which moves a gradient by a percent or so. A wrong kernel does far more.
TOLERANCE = 0.1
_SIZE = 32
_ADVICE = "Upgrade PyTorch and the GPU's driver, or train with --device cpu."


def check_device(
    recipe: Recipe, channels: Mapping[Domain, Channels], backbone: Backbone | None, device: torch.device
) -> float:
    """The largest relative difference in the losses or a network's gradients, unless it is too large."""
    frozen = {"learning_rate": 1e-12, "discriminator_learning_rate": 1e-12, "winograd": False}
    small = recipe.changed({"data": {"size": _SIZE}, "optimizer": frozen})
    expected = _losses_and_gradients(small, channels, backbone, torch.device("cpu"))
    try:
        found = _losses_and_gradients(small, channels, backbone, device)
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        raise SketchsmithError(f"A trial step failed on {device}: {reason} {_ADVICE}") from error
    errors = {
        name: float(((found[name] - values).norm() / (values.norm() + 1e-12)).nan_to_num(torch.inf))
        for name, values in expected.items()
    }
    worst = max(errors, key=errors.__getitem__)
    if errors[worst] > TOLERANCE:
        raise SketchsmithError(
            f"In a trial step, {device} and the CPU differ by {errors[worst]:.0%} in {worst}, "
            f"so training there would go wrong. {_ADVICE}"
        )
    return errors[worst]


def _losses_and_gradients(
    recipe: Recipe, channels: Mapping[Domain, Channels], backbone: Backbone | None, device: torch.device
) -> dict[str, Tensor]:
    trainer = Trainer(recipe, channels, copy.deepcopy(backbone), device)
    found: dict[str, Tensor] = {}
    for generator in trainer.generators.values():
        generator.train(generator.mixes_batch)  # Dropout and noise differ between devices.

    def note_gradients(*_: object) -> None:
        for name, network in trainer.networks.items():
            if any(one.grad is not None for one in network.parameters()):
                # The CPU's kernels skip a bias that a norm cancels.
                parts = (
                    torch.zeros_like(one) if one.grad is None else one.grad for one in network.parameters()
                )
                found[f"the gradients of {name}"] = torch.cat([one.flatten() for one in parts]).cpu()

    trainer.before_update = note_gradients
    side = max(_SIZE, trainer.generators[trainer.domains[0]].multiple)
    losses = trainer.step(_random_batch(channels, side, device), 0, recipe.step.adversarial_from)
    return found | {"the losses": torch.stack(list(losses.values())).cpu()}


def _random_batch(channels: Mapping[Domain, Channels], side: int, device: torch.device) -> Batch:
    random, cells, batch = torch.Generator().manual_seed(0), side // variation.NOISE_CELL, {}
    for domain, (_, outputs, conditions) in channels.items():
        coarse = torch.rand(2, outputs, 8, 8, generator=random) * 2 - 1
        image = functional.interpolate(coarse, (side, side), mode="bilinear").to(device)
        batch[domain] = Crops(
            image.contiguous(memory_format=memory_format(device)),
            torch.tensor([WHOLE_WINDOW] * 2, device=device),
            torch.ones(2, conditions, device=device) if conditions else None,
            torch.zeros(2, len(QUANTILES) * outputs, device=device),
            noise=torch.randn(2, variation.NOISE_CHANNELS, cells, cells, generator=random).to(device),
            overview=torch.zeros(2, variation.OVERVIEW_CELLS**2 * outputs, device=device),
            look=torch.zeros(2, variation.LOOK_WIDTH, device=device),
        )
    return batch
