"""The tables of a recipe, but for `[losses]` and `[networks]`, whose keys come with their classes."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sketchsmith.inference.canvas import Fit
from sketchsmith.recipes.options import Pairing
from sketchsmith.utils.validation import Count, Schema, Share, Weight

Beta = Annotated[float, Field(ge=0, lt=1)]
OptimizerKind = Literal["adam", "rmsprop", "muon"]
Rate = Annotated[float, Field(gt=0)]
Pixels = Annotated[int, Field(ge=16, le=2048)]


class Optimizer(Schema):
    kind: OptimizerKind
    discriminator_kind: OptimizerKind | None = None
    """By default the discriminators get `kind`, but Adam in place of Muon."""
    learning_rate: Rate
    discriminator_learning_rate: Rate
    betas: tuple[Beta, Beta]
    weight_decay: Weight = 0
    schedule: Literal["linear", "constant", "drop"]
    """From `decay_from` on, fall linearly to zero, stay constant, or drop to a tenth."""
    decay_from: Beta = 0.5
    warmup_steps: Annotated[int, Field(ge=0)] = 0
    average_weights: bool = False
    """Validate and export an EMA of the weights."""
    bfloat16: bool | Literal["cuda"] = False
    """Used only on processors that have it in hardware."""
    winograd: bool | None = None
    """In float32 on a CPU. If unset, it is timed against the direct sum when the run begins."""


class Step(Schema):
    discriminator_first: bool = False
    discriminator_loss_scale: Rate = 0.5
    generator_updates: Count = 1
    pool: Annotated[int, Field(ge=0, le=1000)] = 0
    adversarial_from: Beta = 0
    """The share of the run before the discriminators join in."""
    reverse_every: Count = 1
    """Terms that involve the reverse generator run on every n-th step."""
    unpaired_every: Annotated[int, Field(ge=2)] | None = None
    """With a list of pairs, every n-th step takes any pictures, and only the terms that need no pairs."""

    def on_pairs(self, number: int) -> bool:
        return not self.unpaired_every or number % self.unpaired_every < self.unpaired_every - 1


class Data(Schema):
    pairing: Pairing = "auto"
    pairs: str | None = None
    """A CSV file that names the pairs among pictures that are otherwise unpaired."""
    size: Pixels | None = None
    """By default the pictures' own size, up to a limit that grows with the budget."""
    fit: Fit
    batch_size: Annotated[int, Field(ge=1, le=1024)]
    enlarge: Annotated[float, Field(ge=1, le=2)] = 1
    """Scale to `size` times this before cropping."""
    crop: Pixels | None = None
    """By default `size`."""
    large_crops: Share = 0
    """The share of steps whose crops are as large as most pictures allow."""
    focus: Share = 0
    """The share of crops that are centred on detail."""
    zoom: Annotated[float, Field(ge=0, le=0.5)] = 0
    warp: Share = 0
    """The share of a pair's crops that are elastically deformed, once the pictures have been seen often."""
    flip: bool | Literal["auto"] = True
    """`auto` mirrors crops unless the data speaks against it."""
    held_out: Annotated[float, Field(ge=0, le=0.5)] = 0
    """The share of the training pictures kept back to choose the best model."""
    best_by: Literal["features", "pixels"] = "features"
    """Which distance to the held-out pictures chooses it."""
    set_aside_every: Annotated[int, Field(ge=2)] | None = None
    """Every n-th picture takes no part in the run at all, so that it can serve as a test."""
    conditions: tuple[str, ...] | None = None
    """The columns of metadata.jsonl to use. By default, all that can steer."""


class Budget(Schema):
    minutes: Rate | None = None
    epochs: Count | None = None
    steps: Count | None = None

    @model_validator(mode="after")
    def _check_one_unit(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError("give exactly one of minutes, epochs and steps")
        return self

    def describe(self) -> str:
        return next(f"{value:g} {unit[:-1] if value == 1 else unit}" for unit, value in self if value)
