"""The paper's names for what goes with each side, and a batch of both."""

from typing import NamedTuple

from torch import Tensor

from sketchsmith.data.layout import Side
from sketchsmith.model_file import Direction

OTHER: dict[Side, Side] = {"a": "b", "b": "a"}
GENERATOR_OF: dict[Side, str] = {"a": "g_ba", "b": "g_ab"}
DIRECTION_TO: dict[Side, Direction] = {"a": "BtoA", "b": "AtoB"}
TARGET_OF: dict[Direction, Side] = {"BtoA": "a", "AtoB": "b"}


class Crops(NamedTuple):
    """One side of a batch."""

    image: Tensor
    window: Tensor
    conditions: Tensor | None
    """What the generator that draws this side is told."""


Batch = dict[Side, Crops]
