"""A picture's levels in a graph, as `inference.encoding` defines them."""

from typing import NamedTuple

import numpy as np

from sketchsmith.deploy.graph.builder import Value


class Size(NamedTuple):
    height: Value
    width: Value


class Levels(NamedTuple):
    planes: Value
    channels: int
    size: Size
    white: int | None
    """Whole numbers run from 0 to this. Without it, they are real numbers from about -1 to 1."""

    def holding(self, planes: Value) -> Levels:
        return self._replace(planes=planes)

    def rounded(self) -> Levels:
        return self.holding(self.planes.round().clip(0, self.white)) if self.white else self

    def for_network(self, channels: int) -> Value:
        """As `canvas.to_nchw`, without the batch."""
        planes = self.planes * np.float32(2 / self.white) - 1 if self.white else self.planes
        return (
            planes if self.channels == channels else planes.op("Concat", *[planes] * (channels - 1), axis=0)
        )
