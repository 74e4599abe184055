"""The two kinds of picture, and the paper's names for what goes with each."""

from typing import Literal, NamedTuple

from torch import Tensor

from sketchsmith.model_file import Direction

Side = Literal["a", "b"]

SIDES: tuple[Side, Side] = ("a", "b")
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
