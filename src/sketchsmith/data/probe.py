"""A quick model of each target pixel from the input around it, to see what kind of job a set of pairs is.

It is a ridge regression on random features, fitted on half of the pairs and scored on the other half.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sketchsmith.images.arrays import channel_mean
from sketchsmith.inference.detail import box_mean

_PIXELS = 12_000
_FEATURES = 256
_RADIUS = 4


class Window(NamedTuple):
    """The same part of both pictures of a pair, as (H, W, C) floats."""

    pair: int
    source: np.ndarray
    target: np.ndarray


class Fit(NamedTuple):
    explained: float
    """The share of the targets' shapes and colours, finest detail apart, that follows from the inputs."""
    by_picture: float
    """The share of the targets' variation that is left to each picture's own exposure, contrast and cast."""
    error: float
    mirrored_error: float
    """Both as shares of the targets' variance. The second is on pairs that are mirrored left to right."""


def fit_locally(windows: Sequence[Window]) -> Fit | None:
    """None if there is too little to fit."""
    windows = [one for one in windows if min(one.source.shape[:2]) > 2 * _RADIUS]
    if len({one.pair for one in windows}) < 2:
        return None
    patches, pixels, surroundings, pairs = _sample(windows)
    if pixels.var(0).sum() < 1e-8:
        return None
    training = np.unique(pairs, return_inverse=True)[1] % 2 == 0
    patches -= patches.mean((0, 2, 3), keepdims=True)
    scaled = patches / (patches.std((0, 2, 3), keepdims=True) + 1e-6)
    features = _features(scaled)
    scored, mirrored = features[~training], _features(scaled[~training, ..., ::-1])
    gram = (features[training].T @ features[training]).astype(float) + np.eye(
        features.shape[1]
    ) * 1e-4 * training.sum()

    def predict(targets: np.ndarray, given: np.ndarray) -> np.ndarray:
        return given @ np.linalg.solve(gram, features[training].T @ targets[training])

    def error(residual: np.ndarray) -> float:
        return float(np.square(residual).mean(0).sum() / pixels.var(0).sum())

    predicted, actual, pairs = predict(surroundings, scored), surroundings[~training], pairs[~training]
    residual, centred = np.empty_like(actual), np.empty_like(actual)
    clues = np.hstack([predicted, patches[~training].mean((2, 3))])
    for pair in np.unique(pairs):
        # Each picture may have its own exposure, contrast and colour cast.
        own, wanted = (values[pairs == pair] - values[pairs == pair].mean(0) for values in (clues, actual))
        residual[pairs == pair] = wanted - own @ np.linalg.lstsq(own, wanted, rcond=1e-3)[0]
        centred[pairs == pair] = wanted
    return Fit(
        _explained(centred, residual),
        error(actual - predicted) - error(residual),
        *(error(pixels[~training] - predict(pixels, given)) for given in (scored, mirrored)),
    )


def _explained(values: np.ndarray, residual: np.ndarray) -> float:
    """Averaged over the principal axes, so that getting brightness right cannot make up for colour."""
    variances, axes = np.linalg.eigh(values.T @ values / len(values))
    weights = np.minimum(np.sqrt(variances.clip(0) / (variances.max() + 1e-12)), 0.25) + 1e-9
    shares = (1 - np.square(residual @ axes).mean(0) / (variances.clip(0) + 1e-9)).clip(0, 1)
    return float(np.average(shares, weights=weights))


def _sample(windows: Sequence[Window]) -> tuple[np.ndarray, ...]:
    """Patches of the inputs, and for each the target's middle pixel, the target's mean, and the pair."""
    random, count = np.random.default_rng(0), max(1, _PIXELS // len(windows))
    parts = []
    for pair, *both in windows:
        source, target = (sliding_window_view(one, (2 * _RADIUS + 1,) * 2, axis=(0, 1)) for one in both)
        y, x = (random.integers(0, length, count) for length in source.shape[:2])
        parts.append(
            (source[y, x], target[y, x, :, _RADIUS, _RADIUS], target[y, x].mean((2, 3)), [pair] * count)
        )
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def _features(scaled: np.ndarray) -> np.ndarray:
    """From standardised (N, C, 9, 9): the middle pixels, nine cells' means, and random ReLUs of those."""
    count, channels = scaled.shape[:2]
    thirds = np.eye(3, dtype=np.float32).repeat(3, 0) / 3
    cells = (scaled.reshape(-1, 81) @ np.kron(thirds, thirds)).reshape(count, channels, 3, 3)
    linear = np.concatenate([scaled[..., 3:6, 3:6], cells], axis=1).reshape(count, -1)
    random = np.random.default_rng(1)
    parts = [np.ones((count, 1)), linear]
    for inputs in (scaled[..., 4, 4], linear):
        weights = random.normal(size=(inputs.shape[1], _FEATURES // 2)) / np.sqrt(inputs.shape[1])
        parts.append(np.maximum(inputs @ weights + random.normal(size=_FEATURES // 2), 0))
    return np.concatenate(parts, axis=1, dtype=np.float32)


def shared_structure(windows: Sequence[Window]) -> float:
    """How well partners' shapes of a few pixels across line up: the median correlation within a pair."""
    sums: dict[int, np.ndarray] = {}
    for pair, *both in windows:
        source, target = (box_mean(grey, 3) - box_mean(grey, 9) for grey in map(channel_mean, both))
        sums[pair] = sums.get(pair, 0) + np.array([source * target, source**2, target**2]).sum((1, 2))
    return float(
        np.median([abs(both) / np.sqrt(first * second + 1e-12) for both, first, second in sums.values()])
    )
