"""The `[networks]` table. Each architecture registers itself here, with its own keys."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator

from sketchsmith.utils.registry import OpenTable, Registry
from sketchsmith.utils.validation import Schema

if TYPE_CHECKING:
    from sketchsmith.networks.discriminator import Discriminator
    from sketchsmith.networks.generator import Generator

NO_BACKBONE = "none"

GENERATORS: Registry[type[Generator]] = Registry()
DISCRIMINATORS: Registry[type[Discriminator]] = Registry()


class NetworkConfig(OpenTable):
    generator: Annotated[str, AfterValidator(GENERATORS.require)]
    discriminator: Annotated[str, AfterValidator(DISCRIMINATORS.require)]
    backbone: str = NO_BACKBONE
    """ResNet-18 weights, for the terms and discriminators that work on features: a hub name or a path."""

    @classmethod
    def registered_options(cls) -> list[type[Schema]]:
        return [one.Options for one in GENERATORS.values()] + [one.Options for one in DISCRIMINATORS.values()]

    @property
    def of_generator(self) -> dict[str, Any]:
        """The keys that a model file keeps, for fine-tuning."""
        return self.model_dump(include={"generator", *GENERATORS[self.generator].Options.model_fields})
