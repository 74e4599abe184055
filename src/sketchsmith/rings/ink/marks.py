"""Telling a ring from the other marks on a sheet. It is a large outline that encloses paper."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

Box = tuple[slice, slice]

RIVAL = 0.75  # A closed mark with this share of the best score could as well be the ring.

_NEIGHBOURS = np.ones((3, 3))
_OPEN_OUTLINE = 0.08  # What a mark that encloses nothing scores, against one that is closed.
_BLOT = 5  # In strokes.
_HOLLOW = 0.25  # A closed outline has at least this share of its area as bare paper.


@dataclass(frozen=True)
class Mark:
    """Strokes that touch or nearly touch. `mask` covers `box`."""

    box: Box
    mask: np.ndarray
    area: int  # With what it encloses.
    enclosed: float  # The share of that area that is bare.
    at_edge: bool

    @property
    def closure(self) -> float:
        """Broad strokes can fill most of a ring's openings, so a bold mark counts as partly closed."""
        return max(min(self.enclosed / _HOLLOW, 1), _OPEN_OUTLINE + min(float(self.mask.mean()), 0.35))

    @property
    def score(self) -> float:
        return float(max(self.area, self.mask.size / 4) ** 0.5 * self.closure)

    def frames(self, other: Mark) -> bool:
        """As the edge of a sheet frames the ring on it."""
        sides = self._by(other)
        is_inside = all(outer.start < inner.start and inner.stop < outer.stop for outer, inner in sides)
        share = other.mask.shape[1] / self.mask.shape[1]
        return is_inside and other.closure > 0.5 and 0.15 < share < 0.85 and self.area > 0.8 * self.mask.size

    def overlaps(self, other: Mark) -> bool:
        return all(one.start < two.stop and two.start < one.stop for one, two in self._by(other))

    def is_in_line_with(self, other: Mark) -> bool:
        """As two strands of one ring are, even if they were drawn apart."""
        (_, mine), (_, theirs) = self.box, other.box
        offset = max(abs(mine.start - theirs.start), abs(mine.stop - theirs.stop))
        is_tall = other.mask.shape[0] > 0.3 * self.mask.shape[0]
        return offset < 0.15 * self.mask.shape[1] and is_tall and not other.at_edge

    def is_apart_from(self, other: Mark) -> bool:
        return not self.overlaps(other) and not self.is_in_line_with(other)

    def _by(self, other: Mark) -> list[tuple[slice, slice]]:
        return list(zip(self.box, other.box, strict=True))


def find_marks(marked: np.ndarray, gap: int, most: int) -> list[Mark]:
    """The largest marks, the most like a ring first. Strokes less than `gap` pixels apart are one mark."""
    labels, _ = ndimage.label(ndimage.maximum_filter(marked, gap | 1), _NEIGHBOURS)
    boxes = sorted(enumerate(ndimage.find_objects(labels), start=1), key=lambda each: -labels[each[1]].size)[
        :most
    ]
    marks = []
    for label, box in boxes:
        joined = labels[box] == label
        at_edge = any(
            side.start == 0 or side.stop == end for side, end in zip(box, marked.shape, strict=True)
        )
        area = int(filled(joined).sum())
        marks.append(Mark(box, joined & marked[box], area, 1 - joined.sum() / area, at_edge))
    inner = [mark for mark in marks if not any(mark.frames(other) for other in marks)]
    return sorted(inner, key=lambda mark: -mark.score)


def filled(mask: np.ndarray) -> np.ndarray:
    """With its holes filled. Labelling is many times faster than `binary_fill_holes`."""
    labels, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    return labels[1:-1, 1:-1] != labels[0, 0]


def line_width(marked: np.ndarray) -> float:
    """Twice the area over the perimeter. Counting pixel sides overstates a perimeter by 4 / pi."""
    padded = np.pad(marked, 1)
    sides = np.count_nonzero(padded[1:] != padded[:-1]) + np.count_nonzero(padded[:, 1:] != padded[:, :-1])
    return float(2 * np.count_nonzero(marked) / (sides * np.pi / 4))


def narrowest_radius(inside: np.ndarray, least: float = 1.5) -> float:
    """Of the narrowest common stroke, from each pixel's distance inside the ink."""
    ridge = inside[(inside >= ndimage.maximum_filter(inside, 5) - 0.3) & (inside > least)]
    return float(np.percentile(ridge, 15)) + 0.3 if ridge.size else 2.0


def blot_share(marked: np.ndarray) -> float:
    """How much of a mark is far broader than its strokes, as a shadow across them is."""
    inside = ndimage.distance_transform_cdt(np.pad(marked, 1))
    size = round(2 * _BLOT * narrowest_radius(inside, 0))
    return float(ndimage.maximum_filter(inside > size / 2, size).sum() / marked.sum())


def box_of(marked: np.ndarray) -> Box:
    [box] = ndimage.find_objects(marked.astype(np.uint8))
    return box


def thickened(ink: np.ndarray, reach: float) -> np.ndarray:
    distances = ndimage.distance_transform_edt(ink < 0.25 * ink.max())
    return (reach + 0.5 - ndimage.gaussian_filter(distances, 1.5)).clip(0, 1)
