"""Each training picture's difference map, made on its first use."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from torch import Tensor
from torch.nn import functional

from sketchsmith.data.domains import Domain
from sketchsmith.training.loader.cache import DETAIL_CELLS, Example


class Located(NamedTuple):
    difference: Tensor
    detail: np.ndarray
    """The running sum of where to crop the picture."""


class DifferenceCache:
    def __init__(self, locate: Callable[[Example, Domain], Tensor]) -> None:
        self._locate = locate
        self._known: dict[tuple[Example, Domain], Located] = {}

    def get(self, example: Example, domain: Domain) -> Located:
        if (example, domain) not in self._known:
            found = self._locate(example, domain)
            cells = (
                functional.interpolate(found, (DETAIL_CELLS,) * 2, mode="bilinear").flatten().cpu().numpy()
            )
            self._known[example, domain] = Located(found, np.cumsum(cells**2 + 1e-3, dtype=float))
        return self._known[example, domain]
