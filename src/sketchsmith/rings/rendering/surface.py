"""Where the camera's ray through each pixel meets the ring, before its joints are blended."""

from typing import NamedTuple

import numpy as np

from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.curves import Floats, ahead, behind, unit
from sketchsmith.rings.geometry.pad import Pad
from sketchsmith.rings.rendering.beads import EMPTY, Beads, bead_spacing
from sketchsmith.rings.rendering.camera import Camera

_SCALLOP = 0.3  # Wider than a sketch's, since the outline is then worked out exactly.
_WIDEST_SPACING = 0.2  # Millimetres. Coarser centre lines have corners in tight bends.
_RIM = 0.8  # Pixels past the outline that a wire may partly cover.
_PATCH_PIXELS = 26_000  # This many stay in the processor's cache.
_PAD_LEAD = 0.5  # Pixels. Wires run flush with the pad's face, and must not show through it.


class Patch(NamedTuple):
    """Pixels of metal. Vectors are (3, pixels), as right, down and away from the camera."""

    cells: np.ndarray  # Row * frame width + column.
    points: np.ndarray  # In pixels, as `Camera.project` gives them.
    normals: np.ndarray
    cover: np.ndarray
    curvature: float  # How far the normal turns in one pixel, face on.


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", first, second)


class Surface:
    """It knows which pixels show metal, and works out any part of them on demand."""

    def __init__(self, ring: Ring, camera: Camera) -> None:
        self._pixels, self._radius = camera.pixels, ring.wire * camera.pixels_per_mm / 2
        spacing = min(bead_spacing(self._radius, _SCALLOP) / camera.pixels_per_mm, _WIDEST_SPACING)
        pad = ring.placed_pad()
        lines = ring.centre_lines(spacing) + ([ring.band.wrap(pad.outline(spacing))] if pad else [])
        lines = [camera.project(line) for line in lines]
        self._beads = beads = Beads(lines, camera.pixels, self._radius + _RIM)
        self._bends = np.vstack([_bends(line) for line in lines]).T.astype(np.float32, "C")

        def depth(distances: Floats) -> Floats:
            """Past the rim, it is so far off that it does not count as metal."""
            bulge = np.sqrt(np.maximum(self._radius**2 - distances**2, 0))
            return np.where(distances < self._radius + _RIM, -bulge, 2 * camera.pixels)

        frame = slice(beads.border, beads.border + camera.pixels)
        self._entries = (
            beads.stamp(0, self._radius + _RIM, depth).reshape(beads.side, -1)[frame, frame].ravel()
        )
        self._pad = self._uncover(_face(pad, camera)) if pad else None
        self.is_metal = (self._entries < beads.entries(np.array(camera.pixels, float))).reshape(
            camera.pixels, -1
        )
        cells = np.flatnonzero(self.is_metal)
        self._parts = np.array_split(cells, 2 * (len(cells) // (2 * _PATCH_PIXELS) + 1))
        self.patch_count = len(self._parts) + bool(pad)
        if self._pad:
            self.is_metal.ravel()[self._pad.cells] = True

    def _uncover(self, face: Patch) -> Patch:
        """The part of a face that no wire hides. The wires lose those pixels."""
        shown = np.flatnonzero(face.points[2] - _PAD_LEAD < self._beads.depth(self._entries[face.cells]))
        self._entries[face.cells[shown]] = EMPTY
        return Patch(
            face.cells[shown],
            face.points[:, shown],
            face.normals[:, shown],
            face.cover[shown],
            face.curvature,
        )

    def patch(self, number: int) -> Patch:
        """No two share a pixel."""
        return self._pad if self._pad and number == len(self._parts) else self._wire(self._parts[number])

    def _wire(self, cells: np.ndarray) -> Patch:
        beads, radius = self._beads, self._radius
        on_page = cells + beads.border * (2 * (cells // self._pixels) + beads.side + 1)
        bead, right, down = beads.locate(on_page, self._entries.take(cells))
        centres, tangents, bends = (
            each.take(bead, axis=1, mode="clip") for each in (beads.centres, beads.tangents, self._bends)
        )
        offsets = np.stack((right, down, -np.sqrt((radius**2 - right**2 - down**2).clip(0, np.inf))))
        # Each bead slides along the curve to where it touches the tube, or the row of beads would show.
        rate = (1 - dot(offsets, bends)).clip(0.5, np.inf)
        slide = dot(offsets, tangents) / rate
        turned = slide * bends
        moved = slide * (tangents + turned / 2)
        tangents += turned
        centres += moved
        offsets[:2] -= moved[:2]
        squared = offsets[0] ** 2 + offsets[1] ** 2
        offsets[2] = -np.sqrt((radius**2 - squared).clip(0, np.inf))
        centres += offsets
        centres[:2] -= beads.border
        # Where a wire runs away from the camera, a bead further on covers more of a pixel at its outline.
        squared -= dot(offsets[:2], tangents[:2]) ** 2 / (rate - tangents[2] ** 2).clip(0.1, np.inf)
        cover = (radius + 0.5 - np.sqrt(squared.clip(0, np.inf))).clip(0, 1)
        offsets -= dot(offsets, tangents) * tangents
        offsets /= np.sqrt(dot(offsets, offsets) + 1e-6)
        return Patch(cells, centres, offsets, cover, 1 / radius)


def _bends(line: Floats) -> Floats:
    """The curvature vector at each point of a closed line."""
    chords = ahead(line) - behind(line)
    tangents, lengths = unit(chords), np.linalg.norm(chords, axis=1, keepdims=True)
    return (ahead(tangents) - behind(tangents)) / np.maximum(lengths, 1e-9)


def _face(pad: Pad, camera: Camera) -> Patch:
    """The pad's faces are parts of upright cylinders, so each column of pixels has one normal."""
    scale, band, origin = camera.pixels_per_mm, pad.band, camera.project(np.zeros(3))
    steps, rise = np.arange(camera.pixels) + 0.5, camera.project(np.array((0, 0, pad.half_size[1]))) - origin
    faces = []
    for side in (1, -1):
        radius = band.radius + side * band.wire / 2
        columns = np.flatnonzero(np.abs(steps - origin[0]) < radius * scale)
        across = (steps[columns] - origin[0]) / (radius * scale)
        outwards = np.column_stack((across, -side * np.sqrt(1 - across**2), 0 * across)) @ camera.level_axes
        angles = np.arctan2(outwards[:, 1], outwards[:, 0])
        on_pad = np.abs(angles * band.radius - pad.centre[0]) < pad.half_size[0]
        middles = camera.project(radius * outwards[on_pad] + (0, 0, pad.middle))
        shares = (steps[:, None] - middles[:, 1]) / rise[1]
        rows, chosen = np.nonzero(np.abs(shares) < 1)
        points = middles[chosen] + shares[rows, chosen, None] * rise
        normals = (camera.project(side * outwards[on_pad] / scale) - origin)[chosen]
        faces.append((rows * camera.pixels + columns[on_pad][chosen], points, normals))
    cells, points, normals = map(np.concatenate, zip(*faces, strict=True))
    cells, nearest = np.unique(cells, return_index=True)  # The outer face comes first, and hides the inner.
    shown = [each[nearest].T.astype(np.float32, "C") for each in (points, normals)]
    return Patch(cells, shown[0], shown[1], np.ones(len(cells), np.float32), 1 / (band.radius * scale))
