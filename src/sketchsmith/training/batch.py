"""A batch of crops from both domains."""

from typing import NamedTuple

from torch import Tensor

from sketchsmith.data.domains import Domain
from sketchsmith.networks.generator import Generator


class Crops(NamedTuple):
    """One domain of a batch."""

    image: Tensor
    window: Tensor
    """(N, 4): which part of its picture each crop is."""
    conditions: Tensor | None = None
    """(N, C), for the generator of this domain."""

    statistics: Tensor | None = None
    """(N, Q): the quantiles of each crop's whole picture."""
    exposure: Tensor | None = None
    """(N, 1): the logarithm of how much brighter each whole picture's partner is. Only training knows it."""

    def inputs_for(self, generator: Generator, conditions: Tensor | None) -> dict[str, Tensor]:
        """The extra inputs with which `generator` translates these crops."""
        known = self._replace(conditions=conditions)._asdict()
        return {name: known[name] for name in generator.extra_inputs if known[name] is not None}


Batch = dict[Domain, Crops]
