"""Whether a set of pictures would still look like itself in a mirror. Text and one-sided light do not."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sketchsmith.images.arrays import channel_mean
from sketchsmith.utils.parallel import map_each

_SIDE = 7
_FILTERS = 96
_FEWEST_PICTURES = 8


def handedness(pictures: Sequence[Sequence[np.ndarray]]) -> float:
    """How well a picture is told from its mirror image, in standard deviations among the pictures.

    Each is given as (H, W, C) parts, and is compared with what the others have in common.
    """
    usable = [parts for parts in pictures if min(parts[0].shape[:2]) >= 2 * _SIDE]
    if len(usable) < _FEWEST_PICTURES:
        return 0
    filters = np.random.default_rng(0).normal(size=(_SIDE, _SIDE, _FILTERS)).astype(np.float32) / _SIDE
    leans = np.array(list(map_each(lambda parts: _lean(parts, filters), usable, "", quiet=True)))
    leans /= np.sqrt(np.square(leans).mean(0)) + 1e-9
    others = leans.sum(0) - leans
    scores = (leans * others).sum(1) / (np.linalg.norm(others, axis=1) + 1e-9)
    return float(scores.mean() / (scores.std() + 1e-9))


def _lean(parts: Sequence[np.ndarray], filters: np.ndarray) -> np.ndarray:
    """How much more each random filter responds to the picture than to its mirror image, at two scales."""
    greys, leans = channel_mean(np.stack(parts)), []
    for stride in (2, 1):
        patches = sliding_window_view(greys, (_SIDE, _SIDE), axis=(1, 2))[:, ::stride, ::stride].reshape(
            -1, _SIDE**2
        )
        patches = (patches - patches.mean(1, keepdims=True)) / (patches.std() + 1e-6)
        own, mirrored = (_mean_responses(patches, one) for one in (filters, filters[:, ::-1]))
        leans.append((own - mirrored) / (own.mean() + 1e-6))
        count, height, width = len(greys), greys.shape[1] // 2, greys.shape[2] // 2
        greys = greys[:, : 2 * height, : 2 * width].reshape(count, height, 2, width, 2).mean((2, 4))
    return np.concatenate(leans)


def _mean_responses(patches: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """How far each filter goes over a threshold. It works in place: new memory costs more than the sums."""
    responses = patches @ filters.reshape(-1, _FILTERS)
    responses -= 0.5
    np.maximum(responses, 0, out=responses)
    return np.ones(len(responses), responses.dtype) @ responses / len(responses)
