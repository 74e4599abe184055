"""The whole config of a run: the user's, laid over the method's and the preset's."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.inference.model_file import Direction
from sketchsmith.networks import DISCRIMINATORS, GENERATORS, NetworkConfig
from sketchsmith.networks.backbone import DEFAULT_BACKBONE
from sketchsmith.networks.config import NO_BACKBONE
from sketchsmith.recipes.schema import Budget, Data, Optimizer, Step
from sketchsmith.recipes.tables import Config, flatten, merge, shipped
from sketchsmith.training.losses import TERMS, LossConfig
from sketchsmith.utils.validation import Schema, validate

DEFAULT_METHOD = "csgan-plus"
DEFAULT_PRESET = "fast"
UNPAIRED_EVERY = 4
_BACKBONE_SWITCHES = ("networks.features", "losses.difference_map")


class Recipe(Schema):
    method: str
    preset: str
    direction: Direction = "AtoB"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    init: tuple[str, ...] = ()
    """A run folder, or a model file for each direction, whose weights to start from."""
    budget: Budget
    losses: LossConfig
    networks: NetworkConfig
    optimizer: Optimizer
    step: Step = Step()
    data: Data

    @property
    def uses_backbone(self) -> bool:
        return self.networks.backbone != NO_BACKBONE

    @property
    def uses_discriminators(self) -> bool:
        return any(term.needs_discriminator for term in self.losses.terms)

    @property
    def needing_backbone(self) -> list[str]:
        keys = [f"losses.{name}" for name in self.losses.weights if TERMS[name].needs_backbone]
        projected = self.uses_discriminators and DISCRIMINATORS[self.networks.discriminator].needs_backbone
        keys += [key for key in _BACKBONE_SWITCHES if flatten(self.model_dump()).get(key)]
        return keys + ["networks.discriminator"] * projected

    @property
    def cropwise(self) -> bool:
        """Whether each crop's gradients can be taken alone."""
        networks = [GENERATORS[self.networks.generator], DISCRIMINATORS[self.networks.discriminator]]
        parts = [*networks[: 1 + self.uses_discriminators], *self.losses.terms]
        return all(part.cropwise for part in parts) and not self.step.pool  # type: ignore[attr-defined]

    def changed(self, changes: Config) -> Recipe:
        return validate(Recipe, merge(self.model_dump(), changes), "Settings")

    @model_validator(mode="after")
    def _check_pool(self) -> Self:
        if self.step.pool and self.data.large_crops:
            raise ValueError("step.pool holds crops of one size, so it needs data.large_crops = 0")
        if self.losses.difference_map and self.data.fit == "none":
            raise ValueError("losses.difference_map is of whole pictures, so data.fit cannot be none")
        return self


def resolve(
    config: Config,
    *,
    default_method: str = DEFAULT_METHOD,
    work: float = 0,
    job: str = "",
    source: str = "Settings",
    begun: Recipe | None = None,
) -> Recipe:
    """Every key of `config` is obeyed or refused. A run that has `begun` takes the place of the presets.

    `work` is what the budget buys, in core-minutes, and `job` the kind of data. `source` names
    `config` in messages.
    """
    method = str(config.get("method", begun.method if begun else default_method)).lower()
    preset = str(config.get("preset", begun.preset if begun else DEFAULT_PRESET)).lower()
    asked = flatten(config)
    base = begun.model_dump() if begun else _shipped(method, preset, work, job)
    if asked.get("networks.backbone", flatten(base).get("networks.backbone")) == NO_BACKBONE:
        base = _without_backbone(base, asked)
    if "data.size" in asked and base["data"]["fit"] == "none" and not begun:
        base = merge(base, {"data": {"fit": "area"}})  # Or the size would be ignored.
    recipe = validate(Recipe, merge(base, {**config, "method": method, "preset": preset}), source)
    if recipe.needing_backbone and not recipe.uses_backbone:
        if "networks.backbone" in asked:
            raise SketchsmithError(
                f"{source}: the backbone is none, but it is needed for {name_some(recipe.needing_backbone)}. "
                "Remove those keys, or allow a backbone."
            )
        recipe = recipe.changed({"networks": {"backbone": DEFAULT_BACKBONE}})
    return _with_unpaired_steps(recipe)


def resolve_loosely(config: Config, source: str, begun: Recipe | None = None) -> Recipe:
    """Before the data has chosen a method: under the one that the fewest keys can contradict."""
    return resolve(config, default_method="restore", source=source, begun=begun)


def lay_over(config: Config, options: Config, source: str) -> dict[str, Any]:
    """`config` with `options` over it. Another method or preset is refused if `config` would mask it.

    A run's settings.toml spells out all of its method, so `--method` could only rename that.
    """
    merged, spelled = merge(config, options), flatten(config)
    own = {"method": DEFAULT_METHOD, "preset": DEFAULT_PRESET} | _names(merged) | _names(config)
    for kind in _names(config).keys() & _names(options).keys():
        wanted = _names(options)[kind]
        before, after = (flatten(resolve(names).model_dump()) for names in (own, own | {kind: wanted}))
        masking = [key for key in spelled if "." in key and spelled[key] == before.get(key) != after.get(key)]
        if masking:
            raise SketchsmithError(
                f"{source} spells out the {kind} {own[kind]}, in {name_some(masking)}, so this would not be "
                f"{wanted}. Keep only the keys that you want to change, and leave out '{kind}'."
            )
    return merged


def _names(config: Config) -> dict[str, str]:
    return {kind: str(config[kind]).lower() for kind in ("method", "preset") if kind in config}


def _shipped(method: str, preset: str, work: float, job: str) -> Config:
    return shipped(method, preset, lambda losses: bool(LossConfig(**losses).needing_pairs), work, job)


def _without_backbone(base: Config, asked: Config) -> Config:
    """Replace what a method or preset would have used the backbone for, but nothing that the user set."""
    weights: dict[str, float] = {}
    for name, term in TERMS.items():
        if term.needs_backbone and f"losses.{name}" not in asked and (weight := base["losses"].get(name)):
            weights[name] = 0
            if term.without_backbone:
                weights[term.without_backbone] = max(weight, base["losses"].get(term.without_backbone, 0))
    for table, key in (name.split(".") for name in _BACKBONE_SWITCHES if name not in asked):
        base = merge(base, {table: {key: False}})
    discriminator = DISCRIMINATORS[base["networks"]["discriminator"]]
    stand_in = discriminator.without_backbone if discriminator.needs_backbone else None
    return merge(base, {"losses": weights, "networks": {"discriminator": stand_in}})


def _with_unpaired_steps(recipe: Recipe) -> Recipe:
    """The pictures that a list of pairs leaves out are used if some term can tie them to their inputs."""
    usable = any(term.ties_to_input and not term.needs_pairs for term in recipe.losses.terms)
    listed = recipe.data.pairs and recipe.data.pairing == "auto"
    if listed and usable and not recipe.losses.discriminator_sees_input:
        return recipe.changed({"step": {"unpaired_every": recipe.step.unpaired_every or UNPAIRED_EVERY}})
    return recipe
