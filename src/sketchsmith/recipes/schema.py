"""Every setting of a training run. The values come from the TOML files beside this one."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from sketchsmith.inference.canvas import Fit
from sketchsmith.inference.model_file import Direction
from sketchsmith.utils.validation import Schema

Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Beta = Annotated[float, Field(ge=0, lt=1)]
Rate = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]
Channels = Annotated[int, Field(ge=1, le=1024)]
Pixels = Annotated[int, Field(ge=16, le=2048)]
Pairing = Literal["auto", "paired", "unpaired"]

NO_BACKBONE = "none"


class Losses(Schema):
    """The objective: a weight for each term, applied in each trained direction."""

    adversarial: Weight = 1
    cycle: Weight = 0
    identity: Weight = 0
    synthesized: Weight = 0
    cyclic_synthesized: Weight = 0
    ssim: Weight = 0
    perceptual: Weight = 0
    colour: Weight = 0
    contrast: Weight = 0
    texture: Weight = 0
    adversarial_kind: Literal["least-squares", "cross-entropy"] = "least-squares"
    discriminator_sees_input: bool = False
    stop_gradient_at_cycled: bool = False
    """In the cyclic-synthesized term, as in the CSGAN authors' code. Their equation does not."""
    both_directions: bool = True

    @property
    def weights(self) -> dict[str, float]:
        """The terms in use."""
        return {name: value for name, value in self if not isinstance(value, bool | str) and value > 0}

    @property
    def needing_pairs(self) -> list[str]:
        terms = [name for name in self.weights if name not in ("adversarial", "cycle", "identity")]
        return terms + ["discriminator_sees_input"] * self.discriminator_sees_input

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if not self.weights:
            raise ValueError("at least one term needs a weight above 0")
        if not self.both_directions and (self.cycle or self.cyclic_synthesized):
            raise ValueError("cycle and cyclic_synthesized need both_directions = true")
        return self


class Networks(Schema):
    generator: Literal["lean", "resnet", "unet"]
    discriminator: Literal["features", "lean", "both", "patch"]
    backbone: str = NO_BACKBONE
    """ResNet-18 weights for the perceptual term and the `features` discriminator: a hub name or a path."""
    widths: tuple[Channels, ...] = Field((32, 48, 96, 128), min_length=2, max_length=6)
    """The lean generator's channels at 1/2, 1/4, ... of the picture's size."""
    width: Channels = 64
    """The first layer's channels in the papers' networks."""
    blocks: Annotated[int, Field(ge=1, le=32)] = 9
    """Residual blocks at the lowest resolution."""
    norm: Literal["instance", "affine-instance", "batch", "none"] = "instance"
    kernel: Literal[4, 5] = 4
    """In the U-Net and the PatchGAN."""
    position: bool = True
    """Tell the lean generator where in the picture it is."""

    @property
    def of_generator(self) -> dict[str, Any]:
        """The settings that decide the generator's shape."""
        return self.model_dump(exclude={"discriminator", "backbone"})


class Optimizer(Schema):
    kind: Literal["adam", "rmsprop", "muon"]
    learning_rate: Rate
    discriminator_learning_rate: Rate
    betas: tuple[Beta, Beta]
    weight_decay: Weight = 0
    schedule: Literal["linear", "constant", "drop"]
    """From `decay_from` on, fall linearly to zero, stay constant, or drop to a tenth."""
    decay_from: Beta = 0.5
    warmup_steps: Annotated[int, Field(ge=0)] = 0
    average_weights: bool = False
    bfloat16: bool | Literal["cuda"] = False
    """Used only on processors that have it in hardware."""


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
    """By default the pictures' own size, up to 256."""
    fit: Fit
    batch_size: Annotated[int, Field(ge=1, le=1024)]
    enlarge: Annotated[float, Field(ge=1, le=2)] = 1
    """Scale to `size` times this before cropping."""
    crop: Pixels | None = None
    """By default `size`."""
    large_crops: Share = 0
    """The share of steps that see one large crop in place of a batch of small ones."""
    focus: Share = 0
    """The share of crops that are centred on detail."""
    zoom: Annotated[float, Field(ge=0, le=0.5)] = 0
    warp: Share = 0
    """The share of a pair's crops that are smoothly bent, once the pictures have been seen often."""
    flip: bool = True
    held_out: Annotated[float, Field(ge=0, le=0.5)] = 0
    """The share of the training pictures kept back to choose the best model."""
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


class Recipe(Schema):
    method: str
    preset: str
    direction: Direction = "AtoB"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    init: tuple[str, ...] = ()
    """A run folder, or a model file for each direction, whose weights to start from."""
    budget: Budget
    losses: Losses
    networks: Networks
    optimizer: Optimizer
    step: Step = Step()
    data: Data

    @property
    def uses_backbone(self) -> bool:
        return self.networks.backbone != NO_BACKBONE

    @model_validator(mode="after")
    def _check_pool(self) -> Self:
        if self.step.pool and self.data.large_crops:
            raise ValueError("step.pool holds crops of one size, so it needs data.large_crops = 0")
        return self
