"""The networks and optimisers of one run, and the one training step that every method shares."""

import copy
import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from sketchsmith.data.layout import Side
from sketchsmith.errors import SketchsmithError
from sketchsmith.recipes.schema import Recipe
from sketchsmith.training import optimizers
from sketchsmith.training.hardware import working_dtype
from sketchsmith.training.networks import build_discriminator, build_generator
from sketchsmith.training.networks.backbone import Backbone
from sketchsmith.training.networks.generator import Generator
from sketchsmith.training.objective import Objective, terms_for
from sketchsmith.training.pool import Pool
from sketchsmith.training.sides import GENERATOR_OF, OTHER, TARGET_OF, Batch


class Trainer:
    def __init__(
        self,
        recipe: Recipe,
        condition_widths: Mapping[Side, int],
        backbone: Backbone | None,
        device: torch.device,
        bits: int = 8,
    ) -> None:
        assert recipe.data.size is not None
        self.recipe, self.device = recipe, device
        # bfloat16 holds about 8 bits, so it would lose the depth of deeper pictures.
        self.dtype = working_dtype(device, recipe.optimizer.bfloat16 and bits <= 8)
        target = TARGET_OF[recipe.direction]
        self.sides = (target, OTHER[target]) if recipe.losses.both_directions else (target,)
        """The sides that are drawn, the main direction's first."""

        torch.manual_seed(recipe.seed)
        self.generators = {
            side: build_generator(recipe.networks, recipe.data.size, condition_widths[side])
            for side in self.sides
        }
        seen = 3 * recipe.losses.discriminator_sees_input
        self.discriminators = nn.ModuleDict(
            {
                f"d_{side}": build_discriminator(recipe.networks, seen + condition_widths[side])
                for side in self.sides
            }
        )
        self.networks = nn.ModuleDict({GENERATOR_OF[side]: self.generators[side] for side in self.sides})
        self.networks.update(dict(self.discriminators.items()))
        self.layout = torch.channels_last if recipe.networks.generator == "lean" else torch.contiguous_format
        for parameter in self.networks.to(device).parameters():
            if parameter.ndim == 4:
                parameter.data = parameter.data.contiguous(memory_format=self.layout)
        self.backbone = backbone and backbone.to(device, self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.averages = copy.deepcopy(self.generators) if recipe.optimizer.average_weights else {}
        self.best = copy.deepcopy(self.generators)
        self.pools = {side: Pool(recipe.step.pool) for side in self.sides}

        drawing = [
            parameter for generator in self.generators.values() for parameter in generator.parameters()
        ]
        self.optimizers = {
            "generators": optimizers.for_generators(recipe.optimizer, drawing, self.dtype),
            "discriminators": optimizers.for_discriminators(
                recipe.optimizer, self.discriminators.parameters()
            ),
        }

    @property
    def candidates(self) -> dict[Side, Generator]:
        """The generators that are scored, and that may become the best."""
        return self.averages or self.generators

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def step(self, batch: Batch, number: int, progress: float) -> dict[str, float]:
        """Run step `number`, with the share `progress` of the budget spent. Returns the losses by name."""
        plan = self.recipe.step
        # Dropout and the pools draw from this, so a resumed run needs no saved generator state.
        torch.manual_seed((self.recipe.seed * 1_000_003 + number + 1) % 2**63)
        rate = optimizers.rate_factor(self.recipe.optimizer, number, progress)
        sides = self.sides if number % plan.reverse_every == 0 else self.sides[:1]
        weights = terms_for(self.recipe.losses, sides, adversarial=progress >= plan.adversarial_from)
        judged = [side for name, side in weights if name == "adversarial"]

        logged: dict[str, float] = {}
        objective = Objective(self.recipe.losses, self.networks, self.backbone, batch)
        if plan.discriminator_first:
            logged |= self._update_discriminators(objective, judged, rate)
        for repeat in range(plan.generator_updates):
            if repeat:
                objective = Objective(self.recipe.losses, self.networks, self.backbone, batch)
            logged |= self._update_generators(objective, weights, rate)
        if not plan.discriminator_first:
            logged |= self._update_discriminators(objective, judged, rate)
        self._update_averages(sides, number)
        return logged

    def _update_generators(
        self, objective: Objective, weights: dict[tuple[str, Side], float], rate: float
    ) -> dict[str, float]:
        self.discriminators.requires_grad_(False)
        with self.autocast():
            terms = {
                f"{name}_{side}": (weight, objective.term(name, side))
                for (name, side), weight in weights.items()
            }
        return self._descend("generators", terms, rate)

    def _update_discriminators(
        self, objective: Objective, sides: list[Side], rate: float
    ) -> dict[str, float]:
        self.discriminators.requires_grad_(True)
        scale = self.recipe.step.discriminator_loss_scale
        terms = {}
        with self.autocast():
            for side in sides:
                fake = self.pools[side].exchange(objective.view("syn", side).detached())
                terms[f"d_{side}"] = (scale, objective.discriminator_term(side, fake))
        return self._descend("discriminators", terms, rate)

    def _descend(self, group: str, terms: dict[str, tuple[float, Tensor]], rate: float) -> dict[str, float]:
        if not terms:
            return {}
        values = dict(
            zip(terms, torch.stack([term.detach() for _, term in terms.values()]).tolist(), strict=True)
        )
        for name, value in values.items():
            if not math.isfinite(value):
                raise SketchsmithError(
                    f"Training stopped because the loss term {name} became {value}. The last good checkpoint "
                    "is kept. A lower optimizer.learning_rate, in a new run, should prevent this."
                )
        torch.stack([weight * term for weight, term in terms.values()]).sum().backward()
        for optimizer in self.optimizers[group]:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * rate
            optimizer.step()
            optimizer.zero_grad()
        return values

    @torch.no_grad()
    def _update_averages(self, sides: tuple[Side, ...], number: int) -> None:
        for side in sides if self.averages else ():
            every = 1 if side == self.sides[0] else self.recipe.step.reverse_every
            average, newest = (list(group[side].parameters()) for group in (self.averages, self.generators))
            torch._foreach_lerp_(average, newest, optimizers.average_share(number // every + 1))  # type: ignore[arg-type]
