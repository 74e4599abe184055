"""Giving back the fine detail that is lost when a picture is edited at a smaller size."""

from collections.abc import Iterable

import numpy as np

from sketchsmith.images import Samples, resize
from sketchsmith.images.arrays import cast, each_pixel, in_bands

# Below this correlation, an output's detail is its own, and the input's would be dirt on it.
_SAME_DETAIL = 0.7
WINDOW = 7
# The usual gain weighs as much as this share of the guide's mean contrast.
PRIOR_SHARE, LEAST_PRIOR = 0.1, 1e-8


def box_mean(values: np.ndarray, side: int) -> np.ndarray:
    from scipy import ndimage  # Imported late: it is slow to load.

    return ndimage.uniform_filter(values, side, mode="nearest")


def measure_detail_gain(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
    """How strongly outputs repeat the finest detail of their inputs, or 0 if they do not."""
    gains, correlations = [], []
    for both in pairs:
        source, output = (_finest(_grey(one)) for one in both)
        shared, own, other = (
            float((a * b).mean()) for a, b in ((source, output), (source, source), (output, output))
        )
        if own > 0 and other > 0:
            gains.append(shared / own)
            correlations.append(abs(shared) / (own * other) ** 0.5)
    return float(np.median(gains)) if gains and np.median(correlations) > _SAME_DETAIL else 0


def enlarge_with_detail(output: Samples, small: Samples, source: Samples, usual_gain: float) -> Samples:
    """`output` was made from `small`, which is `source` scaled down. All are levels.

    Each place gets the input's lost detail as strongly as the output follows the input there, as in a
    guided filter (He et al., 2010). Where the small input is flat, it gets `usual_gain`.
    """
    height, width = source.shape[:2]
    guide, edited = _finest(_grey(small)), _finest(_grey(output))
    prior = PRIOR_SHARE * np.square(guide).mean() + LEAST_PRIOR
    gain = (box_mean(guide * edited, WINDOW) + prior * usual_gain) / (box_mean(guide**2, WINDOW) + prior)
    detail = _grey(source) - resize(_grey(small)[..., None], width, height)[..., 0]
    detail *= resize(gain[..., None].astype(np.float32), width, height)[..., 0]
    detail /= _step(output)
    result = resize(output, width, height)
    return in_bands(lambda rows: cast(result[rows] + detail[rows, :, None], result.dtype), height, width)


def _step(levels: Samples) -> float:
    return 1 if levels.dtype.kind == "f" else 2 / np.iinfo(levels.dtype).max


def _grey(levels: Samples) -> np.ndarray:
    weights = np.full(levels.shape[2], _step(levels) / levels.shape[2], np.float32)
    return each_pixel(lambda band: band @ weights, levels)


def _finest(grey: np.ndarray) -> np.ndarray:
    return grey - box_mean(grey, 3)
