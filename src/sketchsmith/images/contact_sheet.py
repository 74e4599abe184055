"""The form of the sheet that `data check` draws, so that one left among the pictures is not taken as data."""

from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

NAME = "contact-sheet.png"
COLUMNS, ROWS, CELL, GAP = 10, 6, 128, 4


def is_contact_sheet(path: Path) -> bool:
    """It takes the default name, the exact size of such a grid, and pure white in every gap."""
    if path.name != NAME:
        return False
    try:
        with Image.open(path, formats=["PNG"]) as image:
            if image.mode != "RGB" or max(image.size) > COLUMNS * (CELL + GAP):
                return False
            inked = (np.asarray(image) != 255).any(axis=2)
    except OSError, SyntaxError, ValueError, Image.DecompressionBombError:
        return False
    heights = _cell_sizes(inked.any(axis=1), range(2, ROWS + 1))
    widths = _cell_sizes(inked.any(axis=0), range(1, COLUMNS + 1))
    return bool(inked.any()) and CELL in map(max, product(heights, widths))


def _cell_sizes(inked: np.ndarray, counts: range) -> list[int]:
    """Along one axis, each size of cell that divides it evenly and leaves the gaps blank."""
    padded = np.pad(inked, (0, GAP))
    return [
        len(padded) // count - GAP
        for count in counts
        if len(padded) % count == 0 and not padded.reshape(count, -1)[:, -GAP:].any()
    ]
