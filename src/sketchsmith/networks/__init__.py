"""The networks, and building the ones that a recipe names."""

from torch import nn

from sketchsmith.errors import SketchsmithError
from sketchsmith.networks.discriminators import (
    DiscriminatorEnsemble,
    LeanDiscriminator,
    PatchDiscriminator,
    ProjectedDiscriminator,
)
from sketchsmith.networks.generator import Generator
from sketchsmith.networks.lean import LeanGenerator
from sketchsmith.networks.published import ResnetGenerator, UnetGenerator
from sketchsmith.recipes.schema import Networks


def build_generator(settings: Networks, size: int, conditions: int) -> Generator:
    if settings.generator == "lean":
        return LeanGenerator(settings.widths, settings.blocks, settings.position, conditions)
    if size % (multiple := 4 if settings.generator == "resnet" else 32) or size < 32:
        raise SketchsmithError(
            f"The {settings.generator} generator needs a size that is a multiple of {multiple}, from 32 up, "
            f"not {size}."
        )
    if settings.generator == "resnet":
        return ResnetGenerator(settings.width, settings.blocks, settings.norm, conditions)
    halvings = (size & -size).bit_length() - 1
    return UnetGenerator(settings.width, min(8, halvings), settings.kernel, settings.norm, conditions)


def build_discriminator(settings: Networks, context: int) -> nn.Module:
    """`context` is the number of planes that it sees beside the picture."""
    if settings.discriminator == "features":
        return ProjectedDiscriminator(context)
    if settings.discriminator == "both":
        return DiscriminatorEnsemble([ProjectedDiscriminator(context), LeanDiscriminator(context)])
    if settings.discriminator == "lean":
        return LeanDiscriminator(context)
    return PatchDiscriminator(settings.width, settings.kernel, settings.norm, context)
