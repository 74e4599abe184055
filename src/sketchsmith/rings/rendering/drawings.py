"""Making anyone's drawing look like the sketches that the model learned from.

Paper becomes white and ink black, the drawing is framed as a design would be, and fine lines
are thickened to wire.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from sketchsmith.images import Picture
from sketchsmith.rings.rendering.lighting import smoothstep

_WORKING_PIXELS = 800
_PAPER_CELLS = 48
_FAINTEST_INK = 0.1
_SPECK = 0.04  # A mark under this share of the largest one's length is dirt.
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
    sheet = Image.fromarray(drawing)
    shrink = -(-max(sheet.size) // _WORKING_PIXELS)
    red, green, blue = (np.asarray(channel) for channel in sheet.reduce(shrink).split())
    # Coloured ink is dark in at least one channel.
    ink = _without_specks(_ink(np.minimum(np.minimum(red, green), blue)))
    marked = ink > 0.2
    if not marked.any():
        return None

    rows, columns = np.flatnonzero(marked.any(axis=1)), np.flatnonzero(marked.any(axis=0))
    line_width = _line_width(marked)
    side = round(max((max(np.ptp(rows), np.ptp(columns)) + 1) / _FILL, line_width / _BROADEST_LINE))
    left = round((columns[0] + columns[-1] + 1 - side) / 2)
    top = round((rows[0] + rows[-1] + 1 - side) / 2 + _RAISE * side)
    square = Image.fromarray(ink).crop((left, top, left + side, top + side))
    is_solid = np.median(ink[marked]) > 0.95
    ink = np.asarray(square.resize((pixels, pixels), Image.Resampling.BILINEAR))
    if line_width / side < _FINE_LINE:
        ink = _thickened(ink, (_WIRE - line_width / side) * pixels / 2)
    elif is_solid and side < pixels:  # Enlarging has blurred its edges.
        ink = 0.5 + (ink - 0.5) * pixels / side
    grey = np.rint(255 * (1 - ink.clip(0, 1))).astype(np.uint8)
    return Framed(np.stack([grey] * 3, axis=-1), left * shrink, top * shrink, side * shrink)


def _ink(grey: np.ndarray) -> np.ndarray:
    """0 for paper and 1 for the darkest ink, however the paper is tinted or lit."""
    darkest, typical, lightest = int(grey.min()), np.median(grey[::3, ::3]), int(grey.max())
    border = np.median(np.concatenate((grey[0], grey[-1], grey[:, 0], grey[:, -1])))
    if max(typical, border) < darkest + (lightest - darkest) / 3:  # Chalk on a dark ground.
        grey, typical = 255 - grey, 255 - typical
    if typical == 255:  # Drawn on a screen, so its greys are meant: they may show depth.
        darkness = 1 - grey.astype(np.float32) / 255
        strength = float(darkness.max())
        return darkness / strength * (darkness > 0.04) if strength > _FAINTEST_INK else 0 * darkness

    photo = Image.fromarray(grey.astype(np.float32))
    cells = np.asarray(photo.resize((_PAPER_CELLS,) * 2, Image.Resampling.BOX))
    # A closing paints out anything narrower than a quarter of the sheet, which leaves the bare paper.
    # Odd reflection carries a slope of light on past the edges.
    reach = _PAPER_CELLS // 8
    extended = np.pad(cells, reach, "reflect", reflect_type="odd")
    bare = ndimage.grey_closing(extended, size=2 * reach + 1)[reach:-reach, reach:-reach]
    paper = np.asarray(Image.fromarray(bare).resize(photo.size, Image.Resampling.BILINEAR))
    darkness = 1 - ndimage.gaussian_filter(np.asarray(photo), 0.6) / np.maximum(paper, 1)
    grain = 1.5 * float(np.median(np.abs(darkness[::3, ::3])))
    faintest = max(_FAINTEST_INK, 5 * grain)
    if not (darkness > faintest).any():
        return 0 * darkness
    strength = float(np.percentile(darkness[darkness > faintest], 80))
    threshold = max(0.45 * strength, 4 * grain)
    return smoothstep(0.6 * threshold, 1.4 * threshold, darkness).astype(np.float32)


def _without_specks(ink: np.ndarray) -> np.ndarray:
    labels, count = ndimage.label(ink > 0, np.ones((3, 3)))
    if count < 2:
        return ink
    lengths = np.array(
        [0] + [max(axis.stop - axis.start for axis in box) for box in ndimage.find_objects(labels)]
    )
    return ink * (lengths >= _SPECK * lengths.max())[labels]


def _line_width(marked: np.ndarray) -> float:
    """Twice the area over the perimeter. Counting pixel sides overstates a perimeter by 4 / pi."""
    padded = np.pad(marked, 1)
    sides = np.count_nonzero(padded[1:] != padded[:-1]) + np.count_nonzero(padded[:, 1:] != padded[:, :-1])
    return float(2 * np.count_nonzero(marked) / (sides * np.pi / 4))


def _thickened(ink: np.ndarray, reach: float) -> np.ndarray:
    distances = ndimage.distance_transform_edt(ink < 0.25 * ink.max())
    return (reach + 0.5 - ndimage.gaussian_filter(distances, 1.5)).clip(0, 1)
