"""The matrices of Winograd's convolution (Lavin and Gray, 2016), for training and translating alike.

Along one axis, `outputs = outward @ ((kernel @ taps) * (inward @ inputs))` for a tile of six inputs. In two
dimensions, 36 products then give 4x4 outputs of a 3x3 kernel, where the direct sum takes 144.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import NDArray

TILE = 6
# With infinity, these make six. Opposite pairs keep the matrices sparse.
_POINTS = np.array([0, 1, -1, 2, -2], float)


class Transforms(NamedTuple):
    inward: NDArray[np.float64]
    kernel: NDArray[np.float64]
    outward: NDArray[np.float64]


def transforms(taps: int) -> Transforms:
    """Cook and Toom's construction, for `TILE + 1 - taps` outputs."""

    def evaluation(terms: int) -> NDArray[np.float64]:
        return np.vstack([polynomial.polyvander(_POINTS, terms - 1), np.eye(terms)[-1]])

    others = [np.delete(_POINTS, index) for index in range(len(_POINTS))]
    inward = [np.append(polynomial.polyfromroots(roots), 0) for roots in others]
    scales = [np.prod(point - roots) for point, roots in zip(_POINTS, others, strict=True)]
    return Transforms(
        np.vstack([*inward, polynomial.polyfromroots(_POINTS)]),
        evaluation(taps) / np.array([*scales, 1])[:, None],
        evaluation(TILE + 1 - taps).T,
    )
