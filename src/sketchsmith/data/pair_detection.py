"""Whether pictures that are named as pairs resemble their partners more than chance would give."""

from collections.abc import Sequence

import numpy as np

from sketchsmith.images import Samples
from sketchsmith.images.arrays import channel_mean

# In standard errors. Pictures that are not pairs pass less than once in ten thousand data sets.
BEYOND_CHANCE = 4.0
FEWEST_TO_TELL = 8

_NEIGHBOURS = 4


def match_significance(thumbnails_a: Sequence[Samples], thumbnails_b: Sequence[Samples]) -> float | None:
    """By how many standard errors partners beat strangers. None if the pictures are all alike or too few."""
    if len(thumbnails_a) < 3:
        return None
    scores = []
    for signature in (_coarse_edges, _fine_edges, _shading):
        first, second = (
            _unit_vectors([signature(one) for one in each]) for each in (thumbnails_a, thumbnails_b)
        )
        if first is not None and second is not None:
            scores.append(_significance(first @ second.T, signed=signature is not _shading))
    return max(scores, default=None)


def _significance(similarity: np.ndarray, signed: bool) -> float:
    """Strangers are near in the order of names, since folders sorted alike by subject are alike in parts."""
    similarity = similarity if signed else np.abs(similarity)
    apart = np.abs(np.subtract.outer(*[np.arange(len(similarity))] * 2))
    strangers = (apart > 0) & (apart <= _NEIGHBOURS)
    gains = similarity.diagonal() - (similarity * strangers).sum(1) / strangers.sum(1)
    deviation = np.sqrt(similarity[strangers].var() * (1 + 1 / strangers.sum(1).mean()))
    # Clipped, so that a few true pairs do not speak for a whole set.
    return float(np.clip(gains / (deviation + 1e-6), -3, 3).sum() / np.sqrt(len(gains)))


def _unit_vectors(signatures: list[np.ndarray]) -> np.ndarray | None:
    vectors = np.stack(signatures).reshape(len(signatures), -1)
    vectors = vectors - vectors.mean(1, keepdims=True)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    # What all pictures share, such as where a face is, says nothing about pairing.
    vectors -= vectors.mean(0)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return None if np.median(lengths) < 0.05 else vectors / np.maximum(lengths, 1e-6)


def _pooled(values: np.ndarray, factor: int) -> np.ndarray:
    cells = len(values) // factor
    return channel_mean(values.reshape(cells, factor, cells, factor, -1).mean(1).swapaxes(2, 3))


def _edges(thumbnail: Samples) -> np.ndarray:
    """Pairs share where the detail is, even when no colour agrees."""
    return np.sqrt(channel_mean(np.hypot(*np.gradient(thumbnail, axis=(0, 1)))))


def _coarse_edges(thumbnail: Samples) -> np.ndarray:
    return _pooled(_edges(_pooled(thumbnail, 2)), 2)


def _fine_edges(thumbnail: Samples) -> np.ndarray:
    return _local(_edges(thumbnail)[..., None])


def _shading(thumbnail: Samples) -> np.ndarray:
    return _local(channel_mean(thumbnail)[..., None])


def _local(values: np.ndarray) -> np.ndarray:
    """Less the means of larger cells, in which unrelated pictures agree by chance more often."""
    return _pooled(values, 2) - _pooled(values, 16).repeat(8, 0).repeat(8, 1)
