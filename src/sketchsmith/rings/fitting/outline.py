"""What a drawing says about where wires run: the edges of its ink, and how deep in the ink each pixel is."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from sketchsmith.rings.geometry.curves import Floats
from sketchsmith.rings.ink import Ink
from sketchsmith.rings.ink.marks import box_of, filled, line_width, narrowest_radius, thickened

GRID = 4

_WIDTH = 300  # Pixels across the ring.
_MARGIN = 24
# Shares of the ring's width. A finer line stands for a wire, and does not show its thickness.
_FINE_LINE, _WIRE = 0.028, 0.06
_WIDEST_GAP = 0.12
_KNOT_GAP = 0.3  # In radii of the wire, half the widest gap that shows one wire behind another.


@dataclass(frozen=True)
class Outline:
    """The ink at a standard size. Points are (column, row), and a pixel's centre is at whole numbers."""

    mask: np.ndarray
    is_thickened: bool
    radius: float  # Of the wire.
    points: Floats
    inward: Floats
    inside: Floats  # Points in the ink, `GRID` pixels apart.
    depth: Floats  # The distance inside the ink's edge, and negative outside it.
    roll: float  # The degrees by which the ink was turned anticlockwise.
    to_drawing: Floats  # An affine map, 2 x 3.

    @property
    def has_holes(self) -> bool:
        """Whether the ink goes round some paper, but for the gaps that a hand leaves."""
        joined = self.depth > -_WIDEST_GAP * _WIDTH / 2
        return bool((filled(self.mask) & ~self.mask).any() or (filled(joined) & ~joined).any())

    def on_drawing(self, points: Floats) -> Floats:
        return points @ self.to_drawing[:, :2].T + self.to_drawing[:, 2]


def outline_of(ink: Ink, roll: float = 0.0) -> Outline:
    box = box_of(ink.marked)
    cut = Image.fromarray(ink.levels[box])
    turned = np.asarray(cut.rotate(roll, Image.Resampling.BILINEAR, expand=True))
    rows, columns = box_of(turned > 0.1)
    scale = max(columns.stop - columns.start, (rows.stop - rows.start) / 1.5) / _WIDTH
    room = round(_MARGIN * scale)
    levels = np.pad(turned[rows, columns], room)
    stroke = line_width(levels > 0.2) / scale
    is_fine = stroke < _FINE_LINE * _WIDTH
    if not is_fine:
        # An edge is where a pixel is half as dark as its neighbour, however pale the ink is there.
        inner = ndimage.minimum_filter(levels, 3) > 0.04
        levels = np.where(inner, 1, levels / np.maximum(ndimage.maximum_filter(levels, 3), 0.15))
    size = [round(side / scale) for side in levels.shape[::-1]]
    window = (0, 0, min(size[0] * scale, levels.shape[1]), min(size[1] * scale, levels.shape[0]))
    cover = np.asarray(Image.fromarray(np.float32(levels)).resize(size, Image.Resampling.BILINEAR, window))
    if is_fine:
        cover = thickened(cover, (_WIRE * _WIDTH - stroke) / 2)

    mask = cover > 0.5
    inside = ndimage.distance_transform_edt(mask) - 0.5
    radius = narrowest_radius(inside)
    reach = _KNOT_GAP * radius + 0.5
    outside = ndimage.distance_transform_edt(~mask)
    closed = ndimage.distance_transform_edt(outside <= reach) - reach
    depth = ndimage.gaussian_filter(np.where(outside <= reach, closed, 0.5 - outside), 0.8)
    grid = GRID * np.argwhere(inside[::GRID, ::GRID] > 1)[:, ::-1].astype(float)

    cos, sin = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    back = np.array(((cos, -sin), (sin, cos)))
    corner = back @ (np.array((columns.start, rows.start)) - room - np.divide(turned.shape[::-1], 2))
    corner += np.divide(cut.size, 2) + np.array((box[1].start, box[0].start))
    to_drawing = np.column_stack((back * scale, corner)) * ink.scale + ((0, 0, ink.left), (0, 0, ink.top))
    return Outline(mask, is_fine, radius, *_edges(cover), grid, depth, roll, to_drawing)


def likely_roll(outline: Outline) -> float:
    """Every strand touches both sides of the band, so those are the parallel lines with most ink on them."""
    rolls = np.arange(-89, 91)
    across = outline.points @ (np.cos(np.radians(rolls)), np.sin(np.radians(rolls)))
    sides = (across - across.min(axis=0), across.max(axis=0) - across)
    left, right = (np.exp(-((side / outline.radius) ** 2)).sum(axis=0) for side in sides)
    roll = rolls[(left * right).argmax()]
    return float(roll) if abs(roll) > 2 else 0.0


def _edges(cover: np.ndarray) -> tuple[Floats, Floats]:
    """Points about a pixel apart along the ink's edges, with unit normals that point into the ink."""
    smooth = ndimage.gaussian_filter(cover, 0.7)
    mask = smooth > 0.5
    at = np.nonzero(mask & ~ndimage.binary_erosion(mask))

    def gradient(blur: float) -> Floats:
        return np.column_stack(
            [ndimage.gaussian_filter(cover, blur, order)[at] for order in ((0, 1), (1, 0))]
        )

    steepness, normals = np.linalg.norm(gradient(0.7), axis=1), gradient(1.2)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)
    outward = np.minimum((smooth[at] - 0.5) / np.maximum(0.85 * steepness, 1e-3), 1)
    return np.column_stack(at[::-1]) - outward[:, None] * normals, normals
