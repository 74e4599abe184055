"""Finding the copies of a picture, though they were scaled or saved again."""

from collections.abc import Sequence

import numpy as np

from sketchsmith.images import Picture

THUMBNAIL = 32
# A copy differs by a few levels. Two takes of one scene differ by dozens.
_COPY_LEVELS = 6


class CopyFinder:
    def __init__(self, thumbnails: Sequence[Picture]) -> None:
        self._pixels = np.array(thumbnails, np.int16).reshape(len(thumbnails), 3 * THUMBNAIL**2)
        # A few of the pixels rule out nearly every candidate, which keeps large sets quick.
        self._probes = np.ascontiguousarray(self._pixels[:, ::37])

    def copies_of(self, thumbnail: Picture) -> list[int]:
        pixels = thumbnail.ravel()
        likely = np.flatnonzero(np.abs(self._probes - pixels[::37]).max(1) <= _COPY_LEVELS)
        return likely[np.abs(self._pixels[likely] - pixels).max(1) <= _COPY_LEVELS].tolist()
