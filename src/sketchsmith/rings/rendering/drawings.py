"""Making anyone's drawing look like the sketches that the model learned from.

The ring's ink is framed as a design would be, and fine lines are thickened to wire.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from sketchsmith.images import Picture
from sketchsmith.rings.ink import Ink, find_ink, require_ink
from sketchsmith.rings.ink.marks import box_of, line_width, thickened
from sketchsmith.rings.rendering.lighting import smoothstep

# These are shares of the frame.
_FILL = 0.76
_RAISE = 0.02
_FADE = 0.07
_FINE_LINE, _WIRE, _BROADEST_LINE = 0.028, 0.04, 0.085


@dataclass(frozen=True)
class Framed:
    """A square sketch for the model, and the square of the drawing that it covers."""

    sketch: Picture
    left: float
    top: float
    side: float

    def place(self, rendered: Picture, width: int, height: int) -> Picture:
        """Put a render of the sketch back where the drawing was, on a sheet of the drawing's size."""
        backdrop = tuple(np.median(rendered[:4], axis=(0, 1)).astype(int).tolist())
        # Fade the rim into the backdrop, or the square's edge shows.
        inset = np.minimum(np.arange(len(rendered)), np.arange(len(rendered))[::-1]) / len(rendered)
        fade = smoothstep(0.01, _FADE, inset)
        opacity = Image.fromarray((255.5 * np.outer(fade, fade)).astype(np.uint8))
        square = Image.composite(Image.fromarray(rendered), Image.new("RGB", opacity.size, backdrop), opacity)
        if self.side < square.width:
            square = square.resize((max(round(self.side), 1),) * 2, Image.Resampling.BICUBIC)
        scale = square.width / self.side
        mapping = (scale, 0, -self.left * scale, 0, scale, -self.top * scale)
        placed = square.transform(
            (width, height), Image.Transform.AFFINE, mapping, Image.Resampling.BICUBIC, fillcolor=backdrop
        )
        return np.array(placed)


def frame_drawing(drawing: Picture, pixels: int) -> Framed | None:
    """None for a blank sheet."""
    ink = find_ink(drawing)
    return _framed(ink, pixels) if ink else None


def clean_drawing(drawing: Picture, pixels: int) -> Picture:
    """Just the ring's own strokes, in black on a white square."""
    return _framed(require_ink(drawing), pixels, thicken=False).sketch


def _framed(ink: Ink, pixels: int, thicken: bool = True) -> Framed:
    marked = ink.marked
    rows, columns = box_of(marked)
    stroke = line_width(marked)
    side = round(max(max(marked[rows, columns].shape) / _FILL, stroke / _BROADEST_LINE))
    left = round((columns.start + columns.stop - side) / 2)
    top = round((rows.start + rows.stop - side) / 2 + _RAISE * side)
    square = Image.fromarray(ink.levels).crop((left, top, left + side, top + side))
    levels = np.asarray(square.resize((pixels, pixels), Image.Resampling.BILINEAR))
    if thicken and stroke / side < _FINE_LINE:
        levels = thickened(levels, (_WIRE - stroke / side) * pixels / 2)
    elif side < pixels and np.median(ink.levels[marked]) > 0.95:  # Enlarging has blurred its solid edges.
        levels = 0.5 + (levels - 0.5) * pixels / side
    grey = np.rint(255 * (1 - levels.clip(0, 1))).astype(np.uint8)
    place = (ink.left + left * ink.scale, ink.top + top * ink.scale, side * ink.scale)
    return Framed(np.stack([grey] * 3, axis=-1), *place)
