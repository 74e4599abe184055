"""Wires as close rows of beads, stamped into a depth buffer."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from sketchsmith.rings.geometry.curves import Floats, ahead, behind, unit

EMPTY = np.iinfo(np.int32).max

_SUBPIXELS = 4
_STAMPED_AT_ONCE = 60_000  # Pixels. This many stay in the processor's cache.
# A buffer entry is a depth above a bead's index, so that the least entry names the nearest bead.
_INDEX_BITS = 15
_DEPTH_STEPS = 2**15


def bead_spacing(radius: float, scallop: float) -> float:
    """The outline then dips by `scallop` between beads."""
    return (8 * scallop * radius) ** 0.5


class Beads:
    """The beads of closed lines, in pixels, on a page with a border wide enough for those past the frame."""

    def __init__(self, lines: Sequence[Floats], pixels: int, reach: float, has_depth: bool = True) -> None:
        """No stamp may extend much more than `reach` from its bead."""
        self.tangents = unit(np.vstack([ahead(line) - behind(line) for line in lines])).T.astype(
            np.float32, "C"
        )
        centres = np.vstack(lines)
        overhang = np.abs(centres[:, :2] - pixels / 2).max() - pixels / 2
        self.border = max(int(overhang + reach) + 4, 0)
        self.side = pixels + 2 * self.border
        self.centres = np.add(centres, (self.border, self.border, 0)).T.astype(np.float32, "C")

        cells, phases = np.divmod((self.centres[:2] * _SUBPIXELS).astype(np.intp), _SUBPIXELS)
        self._cells = cells[1] * self.side + cells[0]
        self._phases = phases[1] * _SUBPIXELS + phases[0]
        self._steps_per_pixel = _DEPTH_STEPS / (4 * pixels)
        self.keys = self.entries(centres[:, 2] * has_depth) + np.arange(len(centres), dtype=np.int32)

    def entries(self, depths: Floats) -> NDArray[np.int32]:
        return (depths * self._steps_per_pixel).astype(np.int32) << _INDEX_BITS

    def depth(self, entries: np.ndarray) -> Floats:
        return (entries >> _INDEX_BITS) / self._steps_per_pixel

    def stamp(self, inner: float, outer: float, depth_at: Callable[[Floats], Floats]) -> NDArray[np.int32]:
        """A flat depth buffer of each bead's pixels between two distances from its centre."""
        down, right = np.mgrid[-int(outer) - 1 : int(outer) + 2, -int(outer) - 1 : int(outer) + 2].reshape(
            2, -1
        )
        lead = 0.5 - (np.mgrid[:_SUBPIXELS, :_SUBPIXELS].reshape(2, -1, 1) + 0.5) / _SUBPIXELS
        distances = np.sqrt((down + lead[0]) ** 2 + (right + lead[1]) ** 2)
        used = ((distances >= inner) & (distances < outer)).any(axis=0)
        offsets = (down * self.side + right)[used]
        stamps = self.entries(depth_at(np.ascontiguousarray(distances[:, used])))

        buffer = np.full(self.side**2, EMPTY, np.int32)
        batch = _STAMPED_AT_ONCE // len(offsets) + 1
        for start in range(0, len(self.keys), batch):
            part = slice(start, start + batch)
            entries = stamps[self._phases[part]]
            entries += self.keys[part, None]
            np.minimum.at(buffer, (self._cells[part, None] + offsets).ravel(), entries.ravel())
        return buffer

    def locate(self, cells: np.ndarray, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bead that each buffer entry names, and how far right of it and below it the pixel lies."""
        bead = (entries & (2**_INDEX_BITS - 1)).astype(np.intp)
        rows = cells // self.side
        right = (cells - rows * self.side).astype(np.float32) + 0.5 - self.centres[0].take(bead)
        return bead, right, rows.astype(np.float32) + 0.5 - self.centres[1].take(bead)
