"""What a loss term declares, and the `[losses]` table that follows from those declarations."""

from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import create_model, model_validator
from torch import Tensor, nn

from sketchsmith.data.domains import Domain
from sketchsmith.networks.generator import Generator
from sketchsmith.utils.registry import OpenTable, Registry
from sketchsmith.utils.validation import Schema, Weight

if TYPE_CHECKING:
    from sketchsmith.training.translations import Translations

Kind = Literal["real", "syn", "cyc", "idt"]
"""The CSGAN paper's names: a real picture, a translated one, a round trip, and an identity mapping."""


class LossTerm(nn.Module):
    """One term of the generators' loss, in one domain. Any layers that it has train with the generators."""

    Options: ClassVar[type[Schema]] = Schema
    """Its keys in `[losses]`, beside its weight."""
    default_weight: ClassVar[float] = 0
    images: ClassVar[tuple[Kind, ...]] = ("syn", "real")
    """The pictures that it reads. Only those that some term reads are generated."""
    needs_pairs: ClassVar[bool] = True
    needs_same_channels: ClassVar[bool] = False
    """In A and in B."""
    needs_backbone: ClassVar[bool] = False
    without_backbone: ClassVar[str | None] = None
    """The term that takes over a method's weight for it under `--backbone none`."""
    needs_discriminator: ClassVar[bool] = False
    ties_to_input: ClassVar[bool] = True
    """Whether it keeps a translation's content that of its input."""
    fixes_polarity: ClassVar[bool] = False
    """Whether it tells a picture from its negative."""
    cropwise: ClassVar[bool] = False
    """Whether it is a mean over crops, with no state or random numbers. Threads can then take a crop each."""

    def __init__(self, options: Any, domain: Domain) -> None:
        super().__init__()
        self.options, self.domain = options, domain

    def attach(self, generator: Generator) -> None:
        """Make any layers whose shapes follow from its domain's generator."""

    def forward(self, step: Translations) -> Tensor:
        """The unweighted loss."""
        return self.distance(*(step.view(kind, self.domain).image for kind in self.images))

    def distance(self, first: Tensor, second: Tensor) -> Tensor:
        """A term that only compares two pictures gives this in place of `forward`."""
        raise NotImplementedError


class CropwiseTerm(LossTerm):
    cropwise = True


TERMS: Registry[type[LossTerm]] = Registry()


class LossConfig(OpenTable):
    """A weight for each term, applied in each trained direction, and the terms' own options."""

    discriminator_sees_input: bool = False
    both_directions: bool = True
    difference_map: bool = False
    """Find where the two sets differ. Crops and the discriminator attend to that, and the rest is kept."""

    @classmethod
    def registered_options(cls) -> list[type[Schema]]:
        defaults = tuple((name, term.default_weight) for name, term in TERMS.items())
        return [_weights_schema(defaults), *(term.Options for term in TERMS.values())]

    @property
    def weights(self) -> dict[str, float]:
        """The terms in use."""
        return {name: weight for name in TERMS if (weight := getattr(self, name, 0)) > 0}

    @property
    def terms(self) -> list[type[LossTerm]]:
        return [TERMS[name] for name in self.weights]

    @property
    def needing_pairs(self) -> list[str]:
        names = [name for name in self.weights if TERMS[name].needs_pairs]
        return names + ["discriminator_sees_input"] * self.discriminator_sees_input

    def build(self, name: str, domain: Domain, generator: Generator | None = None) -> LossTerm:
        term = TERMS[name](self.options(TERMS[name].Options), domain)
        if generator is not None:
            term.attach(generator)
        return term

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if not self.weights:
            raise ValueError("at least one term needs a weight above 0")
        round_trips = [name for name in self.weights if "cyc" in TERMS[name].images]
        if round_trips and not self.both_directions:
            raise ValueError(f"both_directions = true is needed for {' and '.join(round_trips)}")
        return self


@cache
def _weights_schema(defaults: tuple[tuple[str, float], ...]) -> type[Schema]:
    fields: dict[str, Any] = {name: (Weight, default) for name, default in defaults}
    return create_model("Weights", __base__=Schema, **fields)
