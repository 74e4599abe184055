"""The networks and optimisers of one run, and the one training step that every method shares."""

import copy
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sketchsmith.data.domains import OTHER, TARGET_OF, Domain
from sketchsmith.kernels import layers
from sketchsmith.kernels.cuda_graphs import CudaGraphRunner
from sketchsmith.kernels.layers import accelerate
from sketchsmith.networks import build_discriminator, build_generator
from sketchsmith.networks.backbone import Backbone
from sketchsmith.networks.discriminators import View
from sketchsmith.networks.generator import Generator
from sketchsmith.recipes.schema import Recipe
from sketchsmith.training import optimizers
from sketchsmith.training.batch import GENERATOR_OF, Batch
from sketchsmith.training.distributed import SINGLE_PROCESS, Distributed
from sketchsmith.training.hardware import send, working_dtype
from sketchsmith.training.image_pool import ImagePool
from sketchsmith.training.losses.objective import Objective, Term, independent_parts, terms_for

Logged = dict[str, Tensor]


class _Inputs(NamedTuple):
    batch: Batch
    pool_choices: dict[Domain, Tensor]


class Trainer:
    def __init__(
        self,
        recipe: Recipe,
        condition_widths: Mapping[Domain, int],
        backbone: Backbone | None,
        device: torch.device,
        bits: int = 8,
        distributed: Distributed = SINGLE_PROCESS,
        compiled: bool = False,
    ) -> None:
        assert recipe.data.size is not None
        self.recipe, self.device, self.distributed = recipe, device, distributed
        # bfloat16 holds about 8 bits, so it would lose the depth of deeper pictures.
        self.dtype = working_dtype(device, bits <= 8 and recipe.optimizer.bfloat16)
        target = TARGET_OF[recipe.direction]
        self.domains = (target, OTHER[target]) if recipe.losses.both_directions else (target,)
        """The domains that are drawn, the main direction's first."""

        torch.manual_seed(recipe.seed)
        self.generators = {
            domain: build_generator(recipe.networks, recipe.data.size, condition_widths[domain])
            for domain in self.domains
        }
        seen = 3 * recipe.losses.discriminator_sees_input
        self.discriminators = nn.ModuleDict(
            {
                f"d_{domain}": build_discriminator(recipe.networks, seen + condition_widths[domain])
                for domain in self.domains
            }
        )
        self.networks = nn.ModuleDict(
            {GENERATOR_OF[domain]: self.generators[domain] for domain in self.domains}
        )
        self.networks.update(dict(self.discriminators.items()))
        for parameter in self.networks.to(device).parameters():
            if parameter.ndim == 4:
                parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
        self.backbone = backbone and backbone.to(device, self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.averages = copy.deepcopy(self.generators) if recipe.optimizer.average_weights else {}
        self.best = copy.deepcopy(self.generators)
        self.pools = {domain: ImagePool(recipe.step.pool) for domain in self.domains if recipe.step.pool}

        drawing = [
            parameter for generator in self.generators.values() for parameter in generator.parameters()
        ]
        self._judging = list(self.discriminators.parameters())
        # Listed once: walking the modules at every step takes about 1% of it.
        self._averaged = {
            domain: (list(average.parameters()), list(self.generators[domain].parameters()))
            for domain, average in self.averages.items()
        }
        self.optimizers = {
            "generators": optimizers.for_generators(recipe.optimizer, drawing),
            "discriminators": optimizers.for_discriminators(recipe.optimizer, self._judging),
        }
        self._update: Callable[[tuple[Term, ...], _Inputs], Logged] = self._update_eagerly
        if compiled:
            self._compile()
        elif device.type == "cpu" and self.dtype == torch.float32:
            for network in filter(None, [*self.networks.values(), self.backbone]):
                accelerate(network, layers.winograd_wins())

    def _compile(self) -> None:
        for network in filter(None, [*self.networks.values(), self.backbone]):
            network.compile(dynamic=False)
        for members in self.optimizers.values():
            optimizers.make_recordable(members, self.device)
        self._update = CudaGraphRunner(self._update_eagerly)

    @property
    def candidates(self) -> dict[Domain, Generator]:
        """The generators that are scored, and that may become the best."""
        return self.averages or self.generators

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def step(self, batch: Batch, number: int, progress: float) -> Logged:
        """Run step `number`, with the share `progress` of the budget spent. Returns the losses by name.

        It reads no tensor, so the host never waits for a GPU.
        """
        plan, seed = self.recipe.step, self.recipe.seed
        # Dropout and the pools draw from the step's number, so a resumed run needs no saved generator state.
        torch.manual_seed(
            ((seed * 1_000_003 + number + 1) * self.distributed.size + self.distributed.rank) % 2**63
        )
        random = np.random.default_rng([seed, 3, number])
        for members in self.optimizers.values():
            optimizers.scale_rates(members, optimizers.rate_factor(self.recipe.optimizer, number, progress))

        paired = plan.on_pairs(number)
        domains = self.domains[:1] if paired and number % plan.reverse_every else self.domains
        terms = terms_for(self.recipe.losses, domains, progress >= plan.adversarial_from, paired)
        count = len(batch["a"].image) * self.distributed.size
        choices = {
            domain: send(self.pools[domain].choose(count, random), self.device)
            for domain in _judged(terms)
            if self.pools
        }
        logged = self._update(terms, _Inputs(batch, choices))
        self._update_averages(domains, number)
        return logged

    def _update_eagerly(self, terms: tuple[Term, ...], inputs: _Inputs) -> Logged:
        plan = self.recipe.step
        logged: Logged = {}
        objective = self._objective(terms, inputs.batch)
        if plan.discriminator_first:
            logged |= self._update_discriminators(objective, _judged(terms), inputs.pool_choices)
        for repeat in range(plan.generator_updates):
            if repeat:
                objective = self._objective(terms, inputs.batch)
            logged |= self._update_generators(objective, terms)
        if not plan.discriminator_first:
            logged |= self._update_discriminators(objective, _judged(terms), inputs.pool_choices)
        return logged

    def _objective(self, terms: tuple[Term, ...], batch: Batch) -> Objective:
        # Batch norm would mix the two pictures' statistics.
        separable = self.recipe.networks.norm != "batch"
        with_identity = [domain for name, domain, _ in terms if name == "identity" and separable]
        return Objective(
            self.recipe.losses, self.networks, self.backbone, batch, self.distributed, with_identity
        )

    def _update_generators(self, objective: Objective, terms: tuple[Term, ...]) -> Logged:
        self._let_discriminators_learn(False)
        values: Logged = {}
        for part in independent_parts(terms):
            with self.autocast():
                found = {f"{name}_{domain}": objective.term(name, domain) for name, domain, _ in part}
            values |= _backward(found, [term.weight for term in part])
        return self._descend("generators", values)

    def _update_discriminators(
        self, objective: Objective, domains: list[Domain], pool_choices: dict[Domain, Tensor]
    ) -> Logged:
        self._let_discriminators_learn(True)
        values: Logged = {}
        for domain in domains:
            with self.autocast():
                fake = objective.view("syn", domain).detached()
                if self.pools:
                    fake = self._through_pool(fake, self.pools[domain], pool_choices[domain])
                found = {f"d_{domain}": objective.discriminator_term(domain, fake)}
            values |= _backward(found, [self.recipe.step.discriminator_loss_scale])
        return self._descend("discriminators", values)

    def _let_discriminators_learn(self, learning: bool) -> None:
        for parameter in self._judging:
            parameter.requires_grad = learning

    def _through_pool(self, fake: View, pool: ImagePool, choices: Tensor) -> View:
        """Each process passes the whole batch through its pool, so all the pools stay the same."""
        everyone = pool.exchange(self.distributed.whole_batch(fake.with_context(fake.image)), choices)
        planes = everyone[self.distributed.share_of(len(fake.image))]
        return View(planes[:, :3], None if fake.context is None else planes[:, 3:], fake.backbone)

    def _descend(self, group: str, values: Logged) -> Logged:
        if not values:
            return {}
        logged = torch.stack(list(values.values()))
        members = self.optimizers[group]
        gradients = [one.grad for member in members for one in member.param_groups[0]["params"]]
        self.distributed.average([logged, *(gradient for gradient in gradients if gradient is not None)])
        for optimizer in members:
            optimizer.step()
            optimizer.zero_grad()
        return dict(zip(values, logged, strict=True))

    @torch.no_grad()
    def _update_averages(self, domains: tuple[Domain, ...], number: int) -> None:
        for domain in domains if self.averages else ():
            every = 1 if domain == self.domains[0] else self.recipe.step.reverse_every
            average, newest = self._averaged[domain]
            torch._foreach_lerp_(average, newest, optimizers.average_share(number // every + 1))  # type: ignore[arg-type]


def _backward(values: dict[str, Tensor], weights: list[float]) -> Logged:
    torch.stack([w * value for w, value in zip(weights, values.values(), strict=True)]).sum().backward()
    return {name: value.detach() for name, value in values.items()}


def _judged(terms: tuple[Term, ...]) -> list[Domain]:
    return [term.domain for term in terms if term.name == "adversarial"]
