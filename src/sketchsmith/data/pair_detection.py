"""Whether pictures that are named as pairs look like pairs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sketchsmith.images import Samples, as_picture, resize

# True pairs score near 1 and unrelated pictures near 0.5.
MATCHING_ABOVE = 0.72
FEWEST_TO_JUDGE = 8


def edge_map(picture: Samples, cells: int = 32) -> NDArray[np.float32]:
    """How much detail lies in each of cells x cells parts. Pairs share this even when no colour agrees."""
    small = as_picture(resize(picture, 2 * cells, 2 * cells)).astype(np.float32)
    down, across = np.gradient(small, axis=(0, 1))
    return np.hypot(down, across).reshape(cells, 2, cells, 2, 3).mean((1, 3, 4))


def match_score(edges_a: Sequence[np.ndarray], edges_b: Sequence[np.ndarray]) -> float | None:
    """The share of other pictures that each resembles less than its partner. None if there is no telling."""
    if len(edges_a) < FEWEST_TO_JUDGE:
        return None
    unit = []
    for edges in (edges_a, edges_b):
        vectors = np.sqrt(np.stack(edges)).reshape(len(edges), -1)
        # What all pictures share, such as where a face is, says nothing about pairing.
        vectors -= vectors.mean(0)
        vectors -= vectors.mean(1, keepdims=True)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if np.median(lengths) < 1:
            return None
        unit.append(vectors / np.maximum(lengths, 1e-6))
    similarity = unit[0] @ unit[1].T
    return float((similarity < similarity.diagonal()[:, None]).sum(1).mean() / (len(similarity) - 1))
