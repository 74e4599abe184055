"""The networks and optimisers of one run, and the one training step that every method shares."""

import copy
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sketchsmith.data.domains import DOMAINS, OTHER, TARGET_OF, Domain
from sketchsmith.kernels.cuda_graphs import CudaGraphRunner
from sketchsmith.kernels.layers import Transformed, accelerate, accelerate_frozen
from sketchsmith.kernels.matmul import fastest_library
from sketchsmith.networks import build_discriminator, build_generator
from sketchsmith.networks.backbone import Backbone
from sketchsmith.networks.difference import DifferenceMap
from sketchsmith.networks.discriminator import Discriminator, View
from sketchsmith.networks.generator import Channels, Generator
from sketchsmith.training import optimizers
from sketchsmith.training.batch import Batch, micro_batches
from sketchsmith.training.distributed import SINGLE_PROCESS, Distributed
from sketchsmith.training.ema import Ema
from sketchsmith.training.gradients import Gradients, Logged, accumulate, differentiate
from sketchsmith.training.hardware import memory_format, send
from sketchsmith.training.image_pool import ImagePool
from sketchsmith.training.losses import TERMS
from sketchsmith.training.recipe import Recipe
from sketchsmith.training.term_schedule import Scheduled, independent_parts, terms_for
from sketchsmith.training.translations import Translations
from sketchsmith.training.workers import IN_TURN, Workers

Terms = tuple[Scheduled, ...]


class _Inputs(NamedTuple):
    batch: Batch
    pool_choices: dict[Domain, Tensor]


class Trainer:
    def __init__(
        self,
        recipe: Recipe,
        channels: Mapping[Domain, Channels],
        backbone: Backbone | None,
        device: torch.device,
        dtype: torch.dtype = torch.float32,
        distributed: Distributed = SINGLE_PROCESS,
        compiled: bool = False,
        workers: Workers = IN_TURN,
    ) -> None:
        """`channels` are those of each domain's generator."""
        self.recipe, self.device, self.dtype, self.distributed = recipe, device, dtype, distributed
        self.workers = workers
        target = TARGET_OF[recipe.direction]
        self.domains = (target, OTHER[target]) if recipe.losses.both_directions else (target,)
        """The domains that are generated, the main direction's first."""
        self._build_networks(channels)
        self.backbone = backbone and backbone.to(device, dtype, memory_format=memory_format(device))  # type: ignore[call-overload]
        averaged = self.generators if recipe.optimizer.average_weights else {}
        self.ema = {domain: Ema(generator) for domain, generator in averaged.items()}
        self.best = copy.deepcopy(self.generators)
        self.pools = {domain: ImagePool(recipe.step.pool) for domain in self.domains if recipe.step.pool}

        self._parameters = {
            "generators": list(nn.ModuleList([*self.generators.values(), self.terms]).parameters()),
            "discriminators": list(nn.ModuleList(self.discriminators.values()).parameters()),
        }
        self.optimizers = {
            "generators": optimizers.for_generators(recipe.optimizer, self._parameters["generators"]),
            "discriminators": optimizers.for_discriminators(
                recipe.optimizer, self._parameters["discriminators"]
            ),
        }
        self.before_update: Callable[[str], object] = lambda group: None
        """Called with the name of a group of optimisers, when its gradients are whole."""
        self._update: Callable[[Terms, _Inputs], Logged] = self._update_eagerly
        self._transformed: Transformed = {}
        self._speed_up(compiled)

    def _build_networks(self, channels: Mapping[Domain, Channels]) -> None:
        recipe, losses = self.recipe, self.recipe.losses
        assert recipe.data.size is not None
        torch.manual_seed(recipe.seed)
        self.generators = {
            domain: build_generator(recipe.networks, recipe.data.size, channels[domain])
            for domain in self.domains
        }
        self.discriminators: dict[Domain, Discriminator] = {}
        for domain in self.domains if recipe.uses_discriminators else ():
            inputs, outputs, conditions = channels[domain]
            context = inputs * losses.discriminator_sees_input + conditions
            self.discriminators[domain] = build_discriminator(recipe.networks, outputs, context)
        self.terms = nn.ModuleDict(
            {
                f"{name}_{domain}": losses.build(name, domain, self.generators[domain])
                for name in losses.weights
                for domain in self.domains
            }
        )
        self.differences = {domain: DifferenceMap() for domain in DOMAINS if losses.difference_map}
        self.networks = nn.ModuleDict(
            {f"g_{OTHER[domain]}{domain}": one for domain, one in self.generators.items()}
            | {f"d_{domain}": one for domain, one in self.discriminators.items()}
            | {f"difference_{domain}": one for domain, one in self.differences.items()}
            | {"terms": self.terms}
        )
        for parameter in self.networks.to(self.device).parameters():
            if parameter.ndim == 4:
                parameter.data = parameter.data.contiguous(memory_format=memory_format(self.device))

    def _speed_up(self, compiled: bool) -> None:
        learning = [*self.generators.values(), *self.discriminators.values()]
        if compiled:
            for network in filter(None, [*learning, self.backbone]):
                network.compile(dynamic=False)
            for optimizer in chain(*self.optimizers.values()):
                optimizer.make_capturable(self.device)
            self._update = CudaGraphRunner(self._update_eagerly)
        elif self.device.type == "cpu":
            use_winograd = self.dtype == torch.float32 and bool(self.recipe.optimizer.winograd)
            for network in learning if self.dtype == torch.float32 else ():
                accelerate(network, self._transformed if use_winograd else None)
            if self.backbone is not None:
                accelerate_frozen(self.backbone, use_winograd)

    @property
    def eval_generators(self) -> dict[Domain, Generator]:
        """The generators that are validated, and that may become the best: the EMA ones, if there are any."""
        return {domain: ema.generator for domain, ema in self.ema.items()} or self.generators

    def autocast(self) -> torch.autocast:
        # Threads would share the cache of cast weights.
        return torch.autocast(
            self.device.type, torch.bfloat16, self.dtype == torch.bfloat16, cache_enabled=False
        )

    @torch.no_grad()
    def locate_difference(self, image: Tensor, domain: Domain) -> Tensor:
        assert self.backbone is not None
        return self.differences[domain](self.backbone.forward(image))

    def step(self, batch: Batch, number: int, progress: float) -> Logged:
        """Run step `number`, with the share `progress` of the budget spent. Returns the losses by name.

        It reads no tensor, so the host never waits for a GPU.
        """
        config, seed, processes = self.recipe.step, self.recipe.seed, self.distributed.size
        # Dropout and the pools are seeded by the step's number, so a checkpoint needs no random state.
        torch.manual_seed(((seed * 1_000_003 + number + 1) * processes + self.distributed.rank) % 2**63)
        random = np.random.default_rng([seed, 3, number])
        for optimizer in chain(*self.optimizers.values()):
            optimizer.scale_rate(optimizers.rate_factor(self.recipe.optimizer, number, progress))

        paired = config.on_pairs(number)
        domains = self.domains[:1] if paired and number % config.reverse_every else self.domains
        terms = terms_for(self.recipe.losses, domains, progress >= config.adversarial_from, paired)
        count = len(batch["a"].image) * processes
        choices = {
            term.domain: send(self.pools[term.domain].choose(count, random), self.device)
            for term in _adversarial(terms)
            if self.pools
        }
        # The library is chosen for the whole process, so threads must not switch it under each other.
        with fastest_library():
            logged = self._update(terms, _Inputs(batch, choices))
        for domain in domains if self.ema else ():
            self.ema[domain].update(number // (1 if domain == self.domains[0] else config.reverse_every) + 1)
        return logged

    def _update_eagerly(self, terms: Terms, inputs: _Inputs) -> Logged:
        config = self.recipe.step
        batches = micro_batches(inputs.batch, self.workers.count)
        logged: Logged = {}
        steps = [self._translations(terms, batch) for batch in batches]
        if config.discriminator_first:
            logged |= self._update_discriminators(steps, terms, inputs.pool_choices)
        for repeat in range(config.generator_updates):
            if repeat:
                steps = [self._translations(terms, batch) for batch in batches]
            logged |= self._update_generators(steps, terms)
        if not config.discriminator_first:
            logged |= self._update_discriminators(steps, terms, inputs.pool_choices)
        return logged

    def _translations(self, terms: Terms, batch: Batch) -> Translations:
        with_identity = [
            domain
            for name, domain, _ in terms
            if "idt" in TERMS[name].images
            and not self.generators[domain].mixes_batch
            and "features" not in self.generators[domain].extra_inputs
        ]
        sees_input = self.recipe.losses.discriminator_sees_input
        return Translations(
            batch,
            self.generators,
            self.discriminators,
            self.backbone,
            sees_input,
            with_identity,
        )

    def _update_generators(self, steps: list[Translations], terms: Terms) -> Logged:
        def losses(part: list[Scheduled], step: Translations) -> Logged:
            return {term.key: self.terms[term.key](step) for term in part}

        self._set_discriminators_trainable(False)
        values: Logged = {}
        for part in independent_parts(terms):
            values |= self._backward(
                "generators", steps, partial(losses, part), [term.weight for term in part]
            )
        return self._optimizer_step("generators", values)

    def _update_discriminators(
        self, steps: list[Translations], terms: Terms, pool_choices: dict[Domain, Tensor]
    ) -> Logged:
        def losses(term: Scheduled, step: Translations) -> Logged:
            fake = step.view("syn", term.domain).detached()
            if self.pools:
                fake = self._through_pool(fake, self.pools[term.domain], pool_choices[term.domain])
            return {f"d_{term.domain}": self.terms[term.key].discriminator_loss(step, fake)}  # type: ignore[operator]

        self._set_discriminators_trainable(True)
        values, weights = Logged(), [self.recipe.step.discriminator_loss_scale]
        for term in _adversarial(terms):
            values |= self._backward("discriminators", steps, partial(losses, term), weights)
        return self._optimizer_step("discriminators", values)

    def _backward(
        self,
        group: str,
        steps: list[Translations],
        losses: Callable[[Translations], Logged],
        weights: list[float],
    ) -> Logged:
        parameters = [one for one in self._parameters[group] if one.requires_grad]
        crops = sum(len(step.batch["a"].image) for step in steps)

        def gradients(step: Translations) -> Gradients:
            with self.autocast():
                values = losses(step)
            return differentiate(values, weights, parameters, len(step.batch["a"].image) / crops)

        return accumulate(parameters, self.workers.map(gradients, steps))

    def _set_discriminators_trainable(self, trainable: bool) -> None:
        for parameter in self._parameters["discriminators"]:
            parameter.requires_grad = trainable

    def _through_pool(self, fake: View, pool: ImagePool, choices: Tensor) -> View:
        """Each process passes the whole batch through its pool, so all the pools stay the same."""
        whole = pool.exchange(self.distributed.all_gather(fake.with_context(fake.image)), choices)
        own, channels = whole[self.distributed.shard(len(fake.image))], fake.image.shape[1]
        return View(own[:, :channels], None if fake.context is None else own[:, channels:], fake.backbone)

    def _optimizer_step(self, group: str, values: Logged) -> Logged:
        if not values:
            return {}
        logged = torch.stack(list(values.values()))
        gradients = [one.grad for one in self._parameters[group] if one.grad is not None]
        self.distributed.all_reduce_mean([logged, *gradients])
        self.before_update(group)
        optimizers.step(self.optimizers[group], self.workers)
        self._transformed.clear()
        return dict(zip(values, logged, strict=True))


def _adversarial(terms: Terms) -> list[Scheduled]:
    return [term for term in terms if TERMS[term.name].needs_discriminator]
