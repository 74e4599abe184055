"""The ring in a photograph or a scan, without the table, the light, the ruling or the notes.

What is paper depends on how broad the strokes are, and what is ink on how dark they are. Neither is known,
so a small copy is searched over both for the mark that is most like a ring.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy import ndimage

from sketchsmith.rings.ink.marks import RIVAL, Box, Mark, blot_share, box_of, filled, find_marks, line_width
from sketchsmith.rings.ink.ruling import find_ruling
from sketchsmith.rings.rendering.lighting import smoothstep

# A dark patch wider than this share of the sheet is taken for shadow or table.
_BREADTHS = (0.025, 0.06, 0.13, 0.28)
_BREADTH_IN_STROKES = 5.0
_THRESHOLDS = (0.5, 0.32, 0.2, 0.12, 0.07)
_GAP = 0.008  # Of the sheet.
_FINE_STROKE = 5  # Pixels.
_SMALLEST_RING = 0.05
_AT_THE_EDGE = 0.1  # What is left of the score of a mark that runs out of the picture, as a table does.
_WEAKEST = 0.0015  # The least score that is a ring, as a share of the sheet.


@dataclass(frozen=True)
class _Sighting:
    mark: Mark  # At half the sheet's size.
    score: float
    has_rival: bool = False


def ring_in_photo(grey: np.ndarray) -> tuple[np.ndarray, bool]:
    """0 for paper and 1 for the ring's ink, and whether another mark looks as much like a ring."""
    best, darkness = _search(grey)
    if best is None or best.mark.closure < 0.5 or best.mark.at_edge or np.median(grey) < 110:
        light = _search(255 - grey)  # Chalk, or a white pen.
        if light[0] and (best is None or light[0].score > 2 * best.score):
            best, darkness = light
    return (_ink_of(best, darkness), best.has_rival) if best else (0 * darkness, False)


def _darkness(grey: np.ndarray, breadth: float) -> np.ndarray:
    """The share of light that each pixel lacks, against the paper round it."""
    size = round(breadth * max(grey.shape) / 2) | 1
    small = ndimage.uniform_filter(grey, 4)[::2, ::2]
    # A closing paints out what is narrower than its size, and keeps the edges of tables and shadows.
    closed = ndimage.grey_closing(np.pad(small, size, "edge"), size=size)[size:-size, size:-size]
    paper = np.asarray(Image.fromarray(closed).resize(grey.shape[::-1], Image.Resampling.BILINEAR))
    # At such an edge the blur would leave a line, so take the darker side's paper there.
    paper = ndimage.minimum_filter(paper, 7)
    # On a dark ground, noise is a large share of the light.
    return (paper - grey) / np.maximum(paper, 90)


def _halved(darkness: np.ndarray) -> np.ndarray:
    even = np.pad(darkness, [(0, side % 2) for side in darkness.shape])
    return np.maximum.reduce([even[row::2, column::2] for row in (0, 1) for column in (0, 1)])


def _search(levels: np.ndarray) -> tuple[_Sighting | None, np.ndarray]:
    """The best sighting, and the sheet's darkness at the breadth that suits its strokes."""
    grey = ndimage.gaussian_filter(levels.astype(np.float32), 0.6)
    maps = [_darkness(grey, breadth) for breadth in _BREADTHS]
    ruling, side = find_ruling(maps[0]), max(grey.shape)
    if ruling.any():
        # Where a stroke crosses a line, it keeps its darkness.
        maps = [each * smoothstep(1.2, 1.7, each / np.maximum(ruling, 1e-3)) for each in maps]
    sightings = [sighting for darkness in maps for sighting in _sightings(_halved(darkness))]
    sightings = [
        one
        for one in sightings
        if not any(one.mark.frames(two.mark) and two.score > 0.1 * one.score for two in sightings)
    ]
    best = max(sightings, key=lambda each: each.score, default=None)
    if best is None or best.score < _WEAKEST * side:
        return None, maps[0]
    rivals = (each.mark for each in sightings if each.score > RIVAL * best.score and each.mark.closure == 1)
    has_rival = any(map(best.mark.is_apart_from, rivals))
    needed = _BREADTH_IN_STROKES * 2 * (line_width(best.mark.mask) - 1) / side
    return replace(best, has_rival=has_rival), maps[
        min(int(np.searchsorted(_BREADTHS, needed)), len(maps) - 1)
    ]


def _sightings(darkness: np.ndarray) -> Iterator[_Sighting]:
    """A ring is large, closed and dark, and stands clear of other marks. Grain and texture do not."""
    side = max(darkness.shape)
    for threshold in _THRESHOLDS:
        for mark in find_marks(darkness > threshold, round(_GAP * side), most=5):
            if max(mark.mask.shape) < _SMALLEST_RING * side or mark.mask.mean() > 0.85:
                continue
            # The table round the sheet, or the sheet's own edge. No ring is so square.
            share = min(np.divide(mark.mask.shape, darkness.shape))
            if share > 0.95 or (share > 0.6 and mark.area > 0.83 * mark.mask.size and mark.enclosed > 0.85):
                continue
            within = darkness[mark.box]
            strength = float(np.median(within[mark.mask]))
            beside = ndimage.maximum_filter(mark.mask, 11) & ~ndimage.maximum_filter(mark.mask, 5)
            clearness = 1 - np.mean(within[beside] > 0.3 * strength) if beside.any() else 0
            score = mark.score * strength * clearness**2 * (_AT_THE_EDGE if mark.at_edge else 1)
            if mark.mask.mean() > 0.1 and not mark.at_edge:
                score *= max(1 - blot_share(mark.mask), 0)
            yield _Sighting(mark, float(score))


def _ink_of(sighting: _Sighting, darkness: np.ndarray) -> np.ndarray:
    mark = sighting.mark
    strength = float(np.percentile(_halved(darkness)[mark.box][mark.mask], 70))
    around = _around(mark.box, darkness.shape)
    nearby, stroke = darkness[around], 2 * (line_width(mark.mask) - 1)
    is_broad = stroke > _FINE_STROKE
    if is_broad:  # Whatever is much finer than the strokes is left over from the ruling.
        nearby = ndimage.grey_opening(nearby, size=min(round(stroke / 2), 5))
    grain = 1.5 * float(np.median(np.abs(nearby - np.median(nearby))))
    # A stroke's edge is at half its own darkness. A fine stroke's varies with the hand's pressure.
    own = ndimage.maximum_filter(nearby, 9).clip((1 if is_broad else 0.6) * strength, 1.1 * strength)
    threshold = np.maximum(own / 2, 4 * grain)
    inked = smoothstep(0.7, 1.3, nearby / threshold)

    seen = np.zeros(_halved(darkness).shape, bool)
    seen[mark.box] = mark.mask
    seen = seen.repeat(2, axis=0).repeat(2, axis=1)[around][: len(nearby), : nearby.shape[1]]
    marked = _without_crumbs(inked > 0.5, nearby > 0.85 * strength, 0.2 * max(mark.mask.shape))
    labels, _ = ndimage.label(ndimage.maximum_filter(marked, round(_GAP * max(darkness.shape)) | 1))
    kept = marked & np.isin(labels, labels[seen & marked])
    ink = np.zeros_like(darkness)
    if kept.any():
        [ring] = find_marks(kept, round(_GAP * max(darkness.shape)), most=1)
        for other in find_marks(marked & ~kept, 3, most=4):
            if ring.is_in_line_with(other) and other.closure > 0.5:
                kept[other.box] |= other.mask
        ink[around] = inked * ndimage.maximum_filter(kept if is_broad else _without_tails(kept), 3)
    return ink


def _without_crumbs(marked: np.ndarray, dark: np.ndarray, length: float) -> np.ndarray:
    """Drop pieces that are both short and pale, as are dots and what is left of the ruling."""
    labels, _ = ndimage.label(marked, np.ones((3, 3)))
    is_kept = np.array([False] + [max(marked[box].shape) > length for box in ndimage.find_objects(labels)])
    is_kept[labels[dark & marked]] = True
    return is_kept[labels]


def _around(box: Box, shape: tuple[int, ...]) -> Box:
    """From a box at half size, with room for strands that are fainter or stand apart."""
    margin = box[1].stop - box[1].start
    rows, columns = (
        slice(max(2 * side.start - room, 0), min(2 * side.stop + room, end))
        for side, end, room in zip(box, shape, (2 * margin, margin // 2), strict=True)
    )
    return rows, columns


def _without_tails(marked: np.ndarray) -> np.ndarray:
    """Drop what sticks out of a closed outline: a margin line, an arrow, or the pen's overshoot."""
    box = box_of(marked)
    gap, stroke = round(0.025 * max(marked[box].shape)), line_width(marked)
    room = gap + round(2 * stroke) + 4
    strokes = np.pad(marked[box], room)
    shape = filled(ndimage.distance_transform_edt(~strokes) <= gap)
    core = ndimage.distance_transform_edt(shape) > gap + stroke + 2
    if not core.any():
        return marked
    body = strokes & (ndimage.distance_transform_edt(~core) <= 2 * stroke + 4)
    kept = np.zeros_like(marked)
    kept[box] = body[room:-room, room:-room]
    return kept if kept.sum() > 0.7 * marked.sum() else marked
