"""The two domains, A and B, and the two directions between them."""

from typing import Literal

from sketchsmith.inference.model_file import Direction

Domain = Literal["a", "b"]
DOMAINS: tuple[Domain, Domain] = ("a", "b")
OTHER: dict[Domain, Domain] = {"a": "b", "b": "a"}
DIRECTION_TO: dict[Domain, Direction] = {"a": "BtoA", "b": "AtoB"}
TARGET_OF: dict[Direction, Domain] = {"BtoA": "a", "AtoB": "b"}
