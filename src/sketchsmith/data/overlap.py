"""Whether unpaired sets have much in common, as two sets of photos do, or little, as labels and photos."""

from collections.abc import Sequence

import numpy as np

_PATCH = 16
_MOST_PATCHES = 2000


def shared_patches(first: Sequence[Sequence[np.ndarray]], second: Sequence[Sequence[np.ndarray]]) -> float:
    """The share of patches whose nearest neighbour, in another picture, is in the other set.

    Each picture is a list of windows in [-1, 1]. It is near 0.5 for two halves of one set.
    """
    (ours, our_pictures), (theirs, their_pictures) = _patches(first), _patches(second)
    if not len(ours) or not len(theirs) or ours.shape[1] != theirs.shape[1]:
        return 0
    count = min(len(ours), len(theirs))
    patches = np.vstack([ours[:count], theirs[:count]])
    pictures = np.concatenate([our_pictures[:count], -1 - their_pictures[:count]])
    distances = np.square(patches).sum(1) - 2 * patches @ patches.T
    distances[pictures[:, None] == pictures] = np.inf
    return float(((pictures[distances.argmin(1)] < 0) != (pictures < 0)).mean())


def _patches(pictures: Sequence[Sequence[np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """A random sample of patches' colours and contrasts, and which picture each is from."""
    described = [
        (index, row) for index, windows in enumerate(pictures) for one in windows for row in _describe(one)
    ]
    chosen = np.random.default_rng(0).permutation(len(described))[:_MOST_PATCHES]
    return np.array([described[one][1] for one in chosen]), np.array([described[one][0] for one in chosen])


def _describe(window: np.ndarray) -> np.ndarray:
    rows, columns, channels = window.shape[0] // _PATCH, window.shape[1] // _PATCH, window.shape[2]
    cut = window[: rows * _PATCH, : columns * _PATCH].reshape(rows, _PATCH, columns, _PATCH, channels)
    patches = cut.swapaxes(1, 2).reshape(-1, _PATCH, _PATCH, channels)
    grey = patches.mean(3)
    contrasts = np.stack([np.abs(np.diff(grey, axis=1)).mean((1, 2)), grey.std((1, 2))], 1)
    return np.hstack([patches.mean((1, 2)), 0.2 * np.log(contrasts + 0.01)])
