"""Keeping the still parts of a clip still."""

from collections.abc import Iterator
from functools import reduce
from itertools import chain

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sketchsmith.images import Picture
from sketchsmith.video.reading import Frame

# A block whose mean change is below this many levels holds compression noise, not motion.
_NOISE_LEVELS = 2.5
_NOISE_PEAK = 24
_BLOCK = 8


def held_still(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Keep each block as it was until it really changes, or a generator would turn the noise into flicker."""
    first = next(frames)
    held = first.picture
    for frame in chain([first], frames):
        height, width, channels = held.shape
        # The faint edge of a moving thing lies in the blocks around it.
        moved = sliding_window_view(np.pad(_moved(frame.picture, held), 1), (3, 3)).any((2, 3))
        mask = moved.repeat(_BLOCK * channels, 1)[:, : width * channels].repeat(_BLOCK, 0)[:height]
        held = held.copy()
        np.copyto(held, frame.picture, where=mask.reshape(held.shape))
        yield frame._replace(picture=held)


def _moved(picture: Picture, held: Picture) -> np.ndarray:
    """For each block. Those at the edges are filled up with no change."""
    height, width, channels = held.shape
    down, across = -(-height // _BLOCK), -(-width // _BLOCK)
    change = np.zeros((down * _BLOCK, across * _BLOCK, channels), np.int16)
    np.subtract(picture, held, out=change[:height, :width], dtype=np.int16)

    def over_blocks(combine: np.ufunc) -> np.ndarray:
        # NumPy is quick only along long rows, so whole rows are combined first, and then whole planes.
        rows = combine.reduce(change.reshape(down, _BLOCK, -1), 1, np.int16)
        return reduce(combine, np.moveaxis(rows.reshape(down, across, _BLOCK, channels), 2, 0))

    drift = np.abs(over_blocks(np.add))
    np.abs(change, out=change)
    return ((drift > _NOISE_LEVELS * _BLOCK**2) | (over_blocks(np.maximum) > _NOISE_PEAK)).any(axis=2)
