"""A batch of crops from both domains."""

from typing import Any, NamedTuple

from torch import Tensor

from sketchsmith.data.domains import Domain
from sketchsmith.networks.discriminator import View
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
    jitter: Tensor | None = None
    """(N, Q): normal numbers with which training blurs the statistics."""

    noise: Tensor | None = None
    overview: Tensor | None = None
    look: Tensor | None = None
    phases: Tensor | None = None
    likeness: Tensor | None = None
    """These five pick one of a generator's answers. Only validation has the last two."""

    difference: Tensor | None = None
    """(N, 1, H, W): 1 where the crop shows what the other set lacks."""

    def inputs_for(self, generator: Generator, target: Crops, view: View | None = None) -> dict[str, Any]:
        """The extra inputs with which `generator` translates these crops into the likes of `target`."""
        known = self._replace(conditions=target.conditions, look=target.look)._asdict()
        if view is not None and "features" in generator.extra_inputs:
            known["features"] = view.features
        return {name: known[name] for name in generator.extra_inputs if known.get(name) is not None}


Batch = dict[Domain, Crops]


def micro_batches(batch: Batch, most: int) -> list[Batch]:
    """Its crops, in up to `most` batches of nearly equal size."""
    size = len(batch["a"].image)
    count = min(most, size)
    parts = (slice(size * index // count, size * (index + 1) // count) for index in range(count))
    return [
        {
            domain: Crops._make(None if one is None else one[part] for one in crops)
            for domain, crops in batch.items()
        }
        for part in parts
    ]
