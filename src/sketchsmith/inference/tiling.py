"""Cutting a picture's canvas into overlapping tiles, whose outputs join without seams."""

import math
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from sketchsmith.images import Samples
from sketchsmith.inference import canvas
from sketchsmith.inference.model_file import ModelInfo

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, on the canvas."""
Span = tuple[int, int]


class Tile(NamedTuple):
    seen: Box
    kept: Box
    """The part whose output is right: all but a margin, where more of the canvas lies beyond."""


class Patch(NamedTuple):
    place: tuple[slice, slice]
    """The rows and columns of the picture."""
    levels: Samples


class Tiling:
    """For a picture at the working size. Its canvas is what `canvas.pad` gives, but is never made whole."""

    def __init__(self, info: ModelInfo, levels: Samples) -> None:
        self._info, self._levels = info, levels
        height, width = (
            canvas.padded_length(side, info.multiple, info.least_side) for side in levels.shape[:2]
        )
        self.size = width, height
        self._left, self._top = (width - levels.shape[1]) // 2, (height - levels.shape[0]) // 2
        self._margin = canvas.round_up(info.reach, info.multiple)

    def tiles(self) -> list[Tile]:
        return self._cover((0, 0, *self.size))

    def tiles_changed_since(self, before: Samples) -> list[Tile]:
        """Those that give all the output which can differ from that of the picture `before`."""
        height, _, channels = before.shape
        changed = (self._levels != before).reshape(height, -1)
        tiles = []
        for top, bottom in self._runs(changed.any(1)):
            for left, right in self._runs(changed[top:bottom].any(0).reshape(-1, channels).any(1)):
                box = left + self._left, top + self._top, right + self._left, bottom + self._top
                tiles += self._cover(self._grown(box))
        return tiles

    def cut(self, tile: Tile) -> Samples:
        """The levels that it sees."""
        place, beyond = self._on_picture(tile.seen)
        return np.pad(self._levels[place], [*beyond, (0, 0)], mode="edge")

    def patch(self, tile: Tile, output: np.ndarray) -> Patch:
        """What is kept of the network's output for it."""
        place, _ = self._on_picture(tile.kept)
        offsets = self._top - tile.seen[1], self._left - tile.seen[0]
        rows, columns = (slice(one.start + by, one.stop + by) for one, by in zip(place, offsets, strict=True))
        return Patch(place, self._info.output.to_levels(output[:, :, rows, columns]))

    def _cover(self, box: Box) -> list[Tile]:
        """With the grid of equal tiles that runs the fewest pixels twice."""
        left, top, right, bottom = seen = self._grown(box)
        width, height, info, overlap = right - left, bottom - top, self._info, 2 * self._margin
        if width * height <= info.untiled_pixels:
            return [Tile(seen, box)]
        side = canvas.round_up(max(info.tile, info.tile // 3 + overlap), info.multiple)

        def count(length: int, longest: float) -> int:
            return 1 if length <= longest else math.ceil((length - overlap) / (longest - overlap))

        def run(length: int, pieces: int) -> int:
            return length + (pieces - 1) * overlap

        most = count(width, side)
        grids = [(across, side**2 * across / run(width, across)) for across in range(1, most + 2)]
        across, down = min(
            ((across, count(height, longest)) for across, longest in grids if longest > overlap),
            key=lambda grid: run(width, grid[0]) * run(height, grid[1]),
        )
        rows = self._split((top, bottom), box[1::2], down)
        columns = self._split((left, right), box[::2], across)
        kept = [(x0, y0, x1, y1) for (y0, y1), (x0, x1) in product(rows, columns)]
        return [Tile(self._grown(one), one) for one in kept]

    def _split(self, seen: Span, kept: Span, pieces: int) -> list[Span]:
        """So that each piece sees as much as the others."""
        inner = np.linspace(seen[0] + self._margin, seen[1] - self._margin, pieces + 1)[1:-1]
        cuts = {round(one / self._info.multiple) * self._info.multiple for one in inner}
        return list(pairwise(sorted({*kept, *(cut for cut in cuts if kept[0] < cut < kept[1])})))

    def _grown(self, box: Box) -> Box:
        """With all the canvas that is within reach of it."""
        margin, multiple = self._margin, self._info.multiple
        left, top = (max(0, edge // multiple * multiple - margin) for edge in box[:2])
        right, bottom = (
            min(side, canvas.round_up(edge, multiple) + margin)
            for edge, side in zip(box[2:], self.size, strict=True)
        )
        return left, top, right, bottom

    def _runs(self, changed: np.ndarray) -> Iterator[Span]:
        """Of changes, joined wherever their tiles would overlap."""
        places = np.flatnonzero(changed)
        for run in np.split(places, np.flatnonzero(np.diff(places) > 4 * self._margin) + 1):
            if len(run):
                yield int(run[0]), int(run[-1]) + 1

    def _on_picture(self, box: Box) -> tuple[tuple[slice, slice], list[Span]]:
        """The picture's rows and columns in the box, and how far the box passes them at each end."""
        spans = (box[1] - self._top, box[3] - self._top), (box[0] - self._left, box[2] - self._left)
        ends = list(zip(spans, self._levels.shape[:2], strict=True))
        rows, columns = (slice(max(0, start), min(side, stop)) for (start, stop), side in ends)
        return (rows, columns), [(max(0, -start), max(0, stop - side)) for (start, stop), side in ends]
