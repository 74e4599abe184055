"""Finding one more strand: the smooth closed path, by Viterbi's algorithm, along the most unexplained ink."""

import numpy as np
from scipy import ndimage

from sketchsmith.rings.fitting.loops import ANGLES, SAMPLES, Loops, bare_ink, mirrored, unexplained
from sketchsmith.rings.fitting.outline import GRID, Outline
from sketchsmith.rings.geometry.curves import Floats

_STEPS = 48
_CELL = 4.0  # Pixels between the rows that a path can take.
_STEEPEST = 20  # Cells a step.
_SHARPEST = 7  # The most that the slope changes in a step.
_BENDING = 2.0  # What a change of slope costs, against a pixel of edge explained.
_OFF_THE_INK = 3.0
_BARE_INK = 0.25
_DIRECTIONS = 16
_STOPS = 4  # Places looked at along each step.
_COARSE = 2  # Pixels to a cell of the field of edges.


class PathFinder:
    """A state is a row and the slope of the step that leaves it. Front and back see the same steps."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        frame = Loops.none_on(outline)
        height, width = outline.mask.shape
        self._rows = np.arange(outline.points[:, 1].min(), outline.points[:, 1].max(), _CELL)
        self._slopes = np.arange(-_STEEPEST, _STEEPEST + 1)
        self._field_shape = (_DIRECTIONS, height // _COARSE + 1, width // _COARSE + 1)

        # (step, slope, row, stop)
        along = (np.arange(_STOPS) + 0.5) / _STOPS
        angles = (np.arange(_STEPS // 2)[:, None, None, None] + along) * 2 * np.pi / _STEPS
        rise = self._slopes[:, None, None] * _CELL
        run = -frame.radius * np.sin(angles) * 2 * np.pi / _STEPS
        columns = np.rint(frame.middle + frame.radius * np.cos(angles)).astype(int).clip(0, width - 1)
        rows = np.rint(self._rows[:, None] + rise * along).astype(int).clip(0, height - 1)
        direction = np.rint(np.arctan2(rise, run) / np.pi * _DIRECTIONS).astype(int) % _DIRECTIONS
        self._cells = (direction * self._field_shape[1] + rows // _COARSE) * self._field_shape[2]
        self._cells += columns // _COARSE
        self._lengths = np.float32(np.hypot(rise, run) / _STOPS)
        outside = ((0.6 * outline.radius - _CELL / 4 - outline.depth) / outline.radius).clip(0, 1.5)
        self._penalty = _OFF_THE_INK * (
            outside.astype(np.float32)[rows, columns] * (self._lengths + 0.5)
        ).sum(axis=-1)

    def next_strand(self, loops: Loops) -> Floats:
        """Its rows at `ANGLES`."""
        wanted = unexplained(loops, self._outline)
        bare = bare_ink(loops, self._outline)
        reward = self._reward(wanted, bare)
        rows = _closed_path(reward, reward)
        # Both halves have taken the same best line, so each in turn leaves it to the other.
        for is_first in (True, False):
            alone = loops.with_rows(self._sampled(rows)[None])
            half = (np.pi > ANGLES) == is_first
            rest = unexplained(alone, self._outline, half)
            left = bare_ink(alone.with_rows(np.where(half, alone.rows, mirrored(alone.rows))), self._outline)
            kept, other = (
                self._reward(wanted * (1 - rest), bare * (1 - left)),
                self._reward(wanted * rest, bare * left),
            )
            rows = _closed_path(kept, other) if is_first else _closed_path(other, kept)
        return self._sampled(rows)

    def _sampled(self, path: np.ndarray) -> Floats:
        rows = ndimage.gaussian_filter1d(self._rows[path], 0.5, mode="wrap")
        return np.interp(np.arange(SAMPLES) * _STEPS / SAMPLES, np.arange(_STEPS), rows, period=_STEPS)

    def _reward(self, weights: Floats, bare: Floats) -> np.ndarray:
        """(step, slope, row): about the pixels of edge that each step explains, less its penalty."""
        outline = self._outline
        centres = (outline.points + outline.radius * outline.inward + 0.5) // _COARSE
        normal = np.arctan2(outline.inward[:, 1], outline.inward[:, 0])
        direction = np.rint((normal / np.pi + 0.5) * _DIRECTIONS) % _DIRECTIONS
        where = np.array((direction, centres[:, 1], centres[:, 0]), int)
        cells = np.ravel_multi_index(tuple(where), self._field_shape, mode="clip")
        field = np.bincount(cells, weights, np.prod(self._field_shape)).astype(np.float32)
        field = field.reshape(self._field_shape)
        # Bare ink has no direction, and counts only where merged wires have left no edge to follow.
        columns, rows = (outline.inside // _COARSE).astype(int).T
        field[:, rows, columns] += np.float32(bare * _BARE_INK * GRID**2 / outline.radius)
        for _ in range(3):  # A binomial blur, whose peak on a line is 5 / 16.
            field[:, 1:-1] = (field[:, :-2] + field[:, 2:]) / 4 + field[:, 1:-1] / 2
            field[..., 1:-1] = (field[..., :-2] + field[..., 2:]) / 4 + field[..., 1:-1] / 2
        field += 0.7 * (np.roll(field, 1, axis=0) + np.roll(field, -1, axis=0))
        explained = np.einsum("...i,...i", field.ravel()[self._cells], self._lengths)
        return explained * (16 / 5 / _COARSE) - self._penalty


def _closed_path(first_half: np.ndarray, second_half: np.ndarray) -> np.ndarray:
    """The row at each step. Both rewards run from right to left, and the second half is walked back."""
    _, slopes, rows = first_half.shape
    ends = np.arange(rows) + np.arange(-_STEEPEST, _STEEPEST + 1)[:, None]
    is_inside = (ends >= 0) & (ends < rows)
    opposite = np.arange(slopes)[::-1, None]
    walked_back = second_half[::-1][:, opposite, ends.clip(0, rows - 1)]
    rewards = np.where(is_inside, np.concatenate((first_half, walked_back)), -np.inf).astype(np.float32)

    # An open path of a turn and a half has settled by its middle, which gives the closed one its start.
    order = (np.arange(_STEPS * 3 // 2) + _STEPS // 2) % _STEPS
    middle = _STEPS * 3 // 4
    start = _best_path(rewards[order])[middle]
    order = (np.arange(_STEPS + 1) + order[middle]) % _STEPS
    pinned = rewards[order]
    pinned[[0, -1]] = -1e6
    pinned[[0, -1], *start] = 0
    return np.roll([row for _, row in _best_path(pinned)[:-1]], order[0])


def _best_path(rewards: np.ndarray) -> list[tuple[int, int]]:
    """The (slope, row) of each step."""
    _, slopes, rows = rewards.shape
    changes = np.abs(np.arange(-_SHARPEST, _SHARPEST + 1))
    # Less than quadratic, so that a path can turn a corner where another has taken its proper line.
    costs = (_BENDING * changes**1.5).astype(np.float32)
    origins = np.arange(rows) - np.arange(-_STEEPEST, _STEEPEST + 1)[:, None]
    is_inside = (origins >= 0) & (origins < rows)
    sources = np.where(is_inside, np.arange(slopes)[:, None] * rows + origins, slopes * rows)
    arrivals = np.full((len(rewards), slopes + 2 * _SHARPEST, rows), -np.inf, np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(arrivals, slopes, axis=1).transpose(0, 1, 3, 2)
    scores = rewards[0]
    for step in range(1, len(rewards)):
        arrivals[step, _SHARPEST:-_SHARPEST] = np.append(scores, np.float32(-np.inf))[sources]
        scores = (windows[step] - costs[:, None, None]).max(axis=0) + rewards[step]

    slope, row = divmod(int(scores.argmax()), rows)
    path = [(slope, row)]
    for step in range(len(rewards) - 1, 0, -1):
        slope += int((windows[step, :, slope, row] - costs).argmax()) - _SHARPEST
        row -= slope - _STEEPEST
        path.append((slope, row))
    return path[::-1]
