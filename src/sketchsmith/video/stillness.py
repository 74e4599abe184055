"""Keeping the still parts of a clip still."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy import ndimage

from sketchsmith.video.reading import Frame

# A block whose mean change is below this many levels holds compression noise, not motion.
_NOISE_LEVELS = 2.5
_NOISE_PEAK = 24
_BLOCK = 8


def held_still(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Keep each block as it was until it really changes, or a generator would turn the noise into flicker."""
    first = next(frames)
    held = first.picture
    starts = [np.arange(0, side, _BLOCK) for side in held.shape[:2]]
    for frame in chain([first], frames):
        change = frame.picture.astype(np.int16) - held
        drift = np.add.reduceat(np.add.reduceat(change, starts[0], 0, np.int32), starts[1], 1)
        peak = np.maximum.reduceat(np.maximum.reduceat(np.abs(change), starts[0], 0), starts[1], 1)
        moved = ((np.abs(drift) > _NOISE_LEVELS * _BLOCK**2) | (peak > _NOISE_PEAK)).any(axis=2)
        # The faint edge of a moving thing lies in the blocks around it.
        moved = ndimage.maximum_filter(moved, 3).repeat(_BLOCK, 0).repeat(_BLOCK, 1)
        held = np.where(moved[: held.shape[0], : held.shape[1], None], frame.picture, held)
        yield frame._replace(picture=held)
