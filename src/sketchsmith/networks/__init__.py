"""Generators, discriminators and the frozen backbone. A new architecture is one new module here."""

from sketchsmith.networks.config import DISCRIMINATORS, GENERATORS, NetworkConfig
from sketchsmith.networks.discriminator import Discriminator
from sketchsmith.networks.generator import Channels, Generator
from sketchsmith.utils.registry import import_modules

import_modules(__name__)


def build_generator(config: NetworkConfig, size: int, channels: Channels) -> Generator:
    architecture = GENERATORS[config.generator]
    return architecture.build(config.options(architecture.Options), size, channels)


def build_discriminator(config: NetworkConfig, channels: int, context: int) -> Discriminator:
    """It sees `context` further channels beside the picture's own."""
    architecture = DISCRIMINATORS[config.discriminator]
    return architecture.build(config.options(architecture.Options), channels, context)
