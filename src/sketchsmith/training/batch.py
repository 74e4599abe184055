"""The paper's names for what goes with each domain, and a batch of both."""

from typing import NamedTuple

from torch import Tensor

from sketchsmith.data.domains import Domain

GENERATOR_OF: dict[Domain, str] = {"a": "g_ba", "b": "g_ab"}


class Crops(NamedTuple):
    """One domain of a batch."""

    image: Tensor
    window: Tensor
    conditions: Tensor | None
    """What the generator that draws this domain is told."""


Batch = dict[Domain, Crops]
