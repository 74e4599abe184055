"""The printed lines of ruled and squared paper: thin, long, straight, and many in one direction."""

from itertools import pairwise

import numpy as np
from PIL import Image
from scipy import ndimage

_THICKEST = 9  # Pixels.
_LENGTH = 0.2  # Of the sheet. No curved stroke stays on a straight line for so long.
_MARGIN_LENGTH = 0.4
_FEWEST_LINES = 5
_FAINTEST = 0.025
_DIRECTIONS = 3
_FAN = 12  # The degrees by which perspective may turn a line from the main direction.
_LEAN_STEP = 1.0


def find_ruling(darkness: np.ndarray) -> np.ndarray:
    """How much of each pixel's darkness is ruling. It is zero throughout on plain paper."""
    thin = darkness - ndimage.grey_opening(darkness, size=_THICKEST)
    levels = Image.fromarray((255 * thin.clip(0, 1)).astype(np.uint8))
    ruling, side = np.zeros_like(darkness), max(darkness.shape)
    for degrees in _main_directions(thin):
        lines = _vertical_lines(_turned(levels, degrees), round(_LENGTH * side))
        if level := _level_of_ruling(lines):
            # A straight piece of the drawing is darker than the ruling, and so is kept.
            margins = _vertical_lines(_turned(levels, degrees + 90), round(_MARGIN_LENGTH * side))
            ruling += _turned_back(np.minimum(lines, level), degrees, levels.size)
            ruling = np.maximum(ruling, _turned_back(margins, degrees + 90, levels.size))
    return ruling


def _turned(levels: Image.Image, degrees: float) -> np.ndarray:
    return np.asarray(levels.rotate(degrees, Image.Resampling.BILINEAR, expand=True))


def _turned_back(lines: np.ndarray, degrees: float, size: tuple[int, int]) -> np.ndarray:
    turned = Image.fromarray(lines).rotate(-degrees, Image.Resampling.BILINEAR, expand=True)
    left, top = (turned.width - size[0]) // 2, (turned.height - size[1]) // 2
    back = np.asarray(turned.crop((left, top, left + size[0], top + size[1])))
    return ndimage.maximum_filter(back, 3) / np.float32(255)


def _main_directions(thin: np.ndarray) -> list[int]:
    """Degrees of the normals that stand out in the middle of the picture, where the paper is."""
    height, width = thin.shape
    middle = thin[height // 5 : height - height // 5, width // 5 : width - width // 5]
    down, right = (ndimage.gaussian_filter(middle, 1.5, order) for order in ((1, 0), (0, 1)))
    doubled = ndimage.uniform_filter((right + 1j * down) ** 2, 9)[::2, ::2]
    # Capped, so that a few dark strokes count for less than many faint lines.
    weights = np.minimum(np.abs(doubled), 1e-4)
    degrees = np.rint(np.degrees(np.angle(doubled)) / 2).astype(int) % 180
    votes = ndimage.gaussian_filter1d(np.bincount(degrees.ravel(), weights.ravel(), 180), 1.5, mode="wrap")
    is_peak = votes == ndimage.maximum_filter1d(votes, 2 * _FAN + 1, mode="wrap")
    peaks = np.flatnonzero(is_peak & (votes > 2 * np.median(votes)))
    return sorted(peaks.tolist(), key=lambda peak: -votes[peak])[:_DIRECTIONS]


def _vertical_lines(levels: np.ndarray, length: int) -> np.ndarray:
    widened = ndimage.maximum_filter1d(levels, 3, axis=1)
    leans = np.tan(np.radians(np.arange(-_FAN, _FAN + 0.1, _LEAN_STEP)))
    return np.maximum.reduce([_opened_along(widened, lean, length) for lean in leans])


def _level_of_ruling(lines: np.ndarray) -> int:
    """How dark these vertical lines are, or 0 if they are too few to be ruling."""
    middle = lines[len(lines) // 3 : 2 * len(lines) // 3 + 1 : 8]
    # The paper's grain leaves a faint line everywhere.
    floor = ndimage.minimum_filter1d(middle, 2 * _THICKEST + 1, axis=1)
    is_line = middle - floor > 255 * _FAINTEST
    if np.median((is_line[:, 1:] & ~is_line[:, :-1]).sum(axis=1)) < _FEWEST_LINES:
        return 0
    return min(round(1.2 * np.percentile(middle[is_line], 85)), 255)


def _opened_along(levels: np.ndarray, lean: float, length: int) -> np.ndarray:
    """A grey opening by a segment that moves `lean` columns a row."""
    height, width = levels.shape
    shifts = np.rint(lean * np.arange(height)).astype(int)
    shifts = shifts.max() - shifts
    runs = np.flatnonzero(np.diff(shifts, prepend=-1, append=-1))
    places = [
        (slice(start, stop), slice(shifts[start], shifts[start] + width)) for start, stop in pairwise(runs)
    ]
    sheared = np.zeros((height, width + shifts.max()), np.uint8)
    for place in places:
        sheared[place] = levels[place[0]]
    # Windows that double in length, which is many times faster than SciPy's filter down columns.
    steps = np.diff(np.minimum(2 ** np.arange(length.bit_length() + 1), length))
    eroded = sheared.copy()
    for step in steps[steps > 0]:
        eroded[:-step] = np.minimum(eroded[:-step], eroded[step:])
        eroded[-step:] = 0
    for step in steps[steps > 0]:
        eroded[step:] = np.maximum(eroded[step:], eroded[:-step])
    return np.vstack([eroded[place] for place in places])
