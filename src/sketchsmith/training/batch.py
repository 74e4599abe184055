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

    def inputs_for(self, generator: Generator, conditions: Tensor | None) -> dict[str, Tensor]:
        """The extra inputs with which `generator` translates these crops."""
        return {name: getattr(self._replace(conditions=conditions), name) for name in generator.extra_inputs}


Batch = dict[Domain, Crops]
