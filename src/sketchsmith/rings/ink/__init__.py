"""Finding the ring in anyone's drawing, whether it was made on a screen, scanned or photographed."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture
from sketchsmith.rings.ink.marks import RIVAL, box_of, find_marks
from sketchsmith.rings.ink.photos import ring_in_photo
from sketchsmith.rings.ink.ruling import find_ruling

_WORKING_PIXELS = 900
_LARGE_ENOUGH = 150
_SMALLEST_SHEET = 16
_FAINTEST_INK = 0.1
_SPECK = 0.04  # A mark under this share of the ring's length is dirt.
_MARKED = 0.2


@dataclass(frozen=True)
class Ink:
    """0 for paper and 1 for the darkest ink. A cell is `scale` pixels of the drawing, from `left`, `top`."""

    levels: np.ndarray
    has_rival: bool  # Another mark looks as much like a ring.
    scale: int
    left: int = 0
    top: int = 0

    @property
    def marked(self) -> np.ndarray:
        return self.levels > _MARKED


def find_ink(drawing: Picture) -> Ink | None:
    """The ring's strokes, or None if there are none."""
    sheet = Image.fromarray(drawing)
    ink = _ink_on(sheet)
    if ink is None or ink.scale == 1:
        return ink
    # A ring that is small in a large photo is worth a closer look.
    rows, columns = box_of(ink.marked)
    room = max(rows.stop - rows.start, columns.stop - columns.start) // 2
    left, top = (max(side.start - room, 0) * ink.scale for side in (columns, rows))
    right = min((columns.stop + room) * ink.scale, sheet.width)
    bottom = min((rows.stop + room) * ink.scale, sheet.height)
    if 2 * room > _LARGE_ENOUGH:
        return ink
    closer = _ink_on(sheet.crop((left, top, right, bottom)))
    return Ink(closer.levels, ink.has_rival, closer.scale, left, top) if closer else ink


def require_ink(drawing: Picture) -> Ink:
    ink = find_ink(drawing)
    if ink is None:
        raise SketchsmithError(
            "No ring was found in the picture. Draw it in dark lines, and photograph it from above, "
            "large and with paper all round it."
        )
    if ink.has_rival:
        raise SketchsmithError("More than one shape in the picture could be the ring. Crop it to just one.")
    return ink


def _ink_on(sheet: Image.Image) -> Ink | None:
    scale = -(-max(sheet.size) // _WORKING_PIXELS)
    red, green, blue = (np.asarray(channel) for channel in sheet.reduce(scale).split())
    grey = np.minimum(np.minimum(red, green), blue)  # Coloured ink is dark in at least one channel.
    if min(grey.shape) < _SMALLEST_SHEET:
        return None
    ink = Ink(*(_ring_on_screen if _is_plain_white(grey) else ring_in_photo)(grey), scale)
    return ink if ink.marked.any() else None


def _is_plain_white(grey: np.ndarray) -> bool:
    border = np.concatenate((grey[0], grey[-1], grey[:, 0], grey[:, -1]))
    if np.median(grey[::3, ::3]) < 250 or np.mean(border < 235) > 0.1:
        return False
    marked = grey < 235
    spread = max(marked.any(axis=0).mean(), marked.any(axis=1).mean())
    return bool(spread < 0.85 or not find_ruling(1 - grey / np.float32(255)).any())


def _ring_on_screen(grey: np.ndarray) -> tuple[np.ndarray, bool]:
    """Greys are kept, since they may show depth. So are loose strokes over an unfinished ring."""
    darkness = 1 - grey / np.float32(255)
    marks = find_marks(darkness > _FAINTEST_INK, gap=5, most=64)
    if not marks:
        return 0 * darkness, False
    ring, kept = marks[0], np.zeros(grey.shape, bool)
    for mark in marks:
        is_speck = max(mark.mask.shape) < _SPECK * max(ring.mask.shape)
        if ring.is_in_line_with(mark) or (ring.overlaps(mark) and not is_speck):
            kept[mark.box] |= mark.mask
    levels = darkness / darkness[kept].max() * (ndimage.maximum_filter(kept, 3) & (darkness > 0.04))
    rivals = (mark for mark in marks if mark.score > RIVAL * ring.score and mark.closure == 1)
    return levels, any(map(ring.is_apart_from, rivals))
