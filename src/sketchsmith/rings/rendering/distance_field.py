"""Where rays meet the ring, by sphere tracing.

All centre lines lie on one cylinder, so a map of the unrolled band gives the distance to them from anywhere.
Vectors are (3, rays), in millimetres along the camera's level axes.
"""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from sketchsmith.rings.design import Ring
from sketchsmith.rings.rendering.camera import Camera
from sketchsmith.rings.rendering.surface import dot

# Lengths are in radii of the wire.
_COARSE_TEXEL = 0.45
_ENLARGEMENT = 6
_REACH = 4.0  # Further off, a distance is only known to be at least this.
_MARGIN = 0.6
_STRIDE = 0.6  # Added to each step, so that rays leave their own wire quickly.
_STEPS = 9
_COLUMNS_AT_ONCE = 16


class Hits(NamedTuple):
    rays: np.ndarray  # Indices.
    points: np.ndarray
    normals: np.ndarray
    cover: np.ndarray  # The share of each ray's cone that the wire takes.
    widths: np.ndarray  # Of the cones, in radii of the wire.


class DistanceField:
    def __init__(self, ring: Ring, camera: Camera) -> None:
        self._band, self._radius = ring.band, ring.wire / 2
        texel, self._margin = _COARSE_TEXEL * self._radius, _MARGIN * self._radius
        columns = math.ceil(ring.band.circumference / texel)
        rows = math.ceil((ring.height + 2 * self._margin) / texel)
        # Columns are even in `_bearing`, which spares an arctangent at every step of every ray.
        bearings = (np.arange(columns) + 0.5) / columns * 4 - 2
        angles = np.copysign(np.pi / 2 - 2 * np.arctan(1 - np.abs(bearings)), bearings)
        away = math.atan2(camera.level_axes[1, 1], camera.level_axes[1, 0])
        around, heights = (away - angles) * ring.band.radius, (np.arange(rows) + 0.5) * texel - self._margin
        squared = _squared_distances(ring, around, heights)
        self._size = columns * _ENLARGEMENT, rows * _ENLARGEMENT
        self._rows_per_mm = _ENLARGEMENT / texel

        def enlarged(values: np.ndarray, resampling: Image.Resampling) -> np.ndarray:
            return np.asarray(
                Image.fromarray(values.astype(np.float32)).resize(self._size, resampling)
            ).ravel()

        self._squared = enlarged(squared, Image.Resampling.BICUBIC).clip(0, np.inf)
        # Half the gradient of a squared distance is the way from the nearest point.
        self._aside = [
            enlarged(slope / 2, Image.Resampling.BILINEAR) for slope in np.gradient(squared, heights, around)
        ]

    def _cells(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's place on the map, and its distance from the ring's axis."""
        x, y, z = points
        axial = np.sqrt(x * x + y * y + 1e-9)
        columns = (_bearing(x, y, axial) + 2) * (self._size[0] / 4.0001)
        rows = (z + self._margin) * self._rows_per_mm
        return rows.astype(np.int32) * self._size[0] + columns.astype(np.int32), axial

    def _clearance(self, points: np.ndarray) -> np.ndarray:
        cells, axial = self._cells(points)
        axial -= self._band.radius
        return np.sqrt(self._squared.take(cells, mode="clip") + axial * axial) - self._radius

    def _from_centre_line(self, points: np.ndarray) -> np.ndarray:
        cells, axial = self._cells(points)
        up, around = (each.take(cells, mode="clip") for each in self._aside)
        outwards, around = 1 - self._band.radius / axial, around / axial
        x, y, _ = points
        return np.stack((outwards * x - around * y, outwards * y + around * x, up))

    def cast(self, origins: np.ndarray, directions: np.ndarray, spreads: np.ndarray) -> Hits:
        """For cones that leave the ring's surface, and widen by `spreads` for each millimetre."""
        rays, travelled = self._march(origins, directions, spreads)
        origins, directions = origins.take(rays, axis=1), directions.take(rays, axis=1)
        # Near the hit, the wire is a ball about the nearest point of its centre line.
        for _ in range(2):
            offsets = self._from_centre_line(origins + travelled * directions)
            past = dot(offsets, directions)
            miss = (dot(offsets, offsets) - past * past).clip(0, np.inf)
            advance = -past - np.sqrt((self._radius**2 - miss).clip(0, np.inf))
            travelled += advance
        width = spreads.take(rays) * np.abs(travelled) + 0.05 * self._radius
        cover = (0.5 + (self._radius - np.sqrt(miss)) / width).clip(0, 1) * (travelled > 0)
        cover = np.minimum(cover, 2 * self._radius / width)
        offsets += advance * directions
        offsets /= np.sqrt(dot(offsets, offsets) + 1e-9)
        return Hits(rays, origins + travelled * directions, offsets, cover, width / self._radius)

    def _march(
        self, origins: np.ndarray, directions: np.ndarray, spreads: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rays that come to a wire, and how far they have gone."""
        stride = _STRIDE * self._radius
        ends = self._exits(origins, directions)
        rays = np.flatnonzero(ends > stride)
        state = np.vstack((origins, directions, ends, np.full_like(ends, stride), spreads / 2)).take(
            rays, axis=1
        )
        found = []
        for step in range(_STEPS):
            travelled = state[7]
            clearance = self._clearance(state[:3] + travelled * state[3:6])
            # The map is not exact, so at first a ray must be well inside a wire, or it might be its own.
            hit = clearance < state[8] * travelled - (0.1 * self._radius if step < 2 else 0)
            found.append((rays.compress(hit), travelled.compress(hit)))
            travelled += clearance + stride
            going = np.flatnonzero((travelled < state[6]) & ~hit)
            rays, state = rays.take(going), state.take(going, axis=1)
        rays, travelled = map(np.concatenate, zip(*found, strict=True))
        return rays, travelled

    def _exits(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """How far each ray runs inside the ring's bounding cylinder."""
        (x, y, z), (dx, dy, dz) = origins, directions
        level, lead = 1.000001 - dz * dz, x * dx + y * dy
        inside = ((self._band.radius + self._radius) ** 2 - x * x - y * y).clip(0, np.inf)
        half = self._band.height / 2
        through_ends = (half - np.sign(dz) * (z - half)) / (np.abs(dz) + 1e-6)
        return np.minimum((np.sqrt(lead * lead + level * inside) - lead) / level, through_ends)


def _bearing(x: np.ndarray, y: np.ndarray, length: np.ndarray) -> np.ndarray:
    """From -2 to 2, nearly in step with the angle from the y axis towards the x axis."""
    return np.copysign(1 - y / (length + np.abs(x)), x)


def _squared_distances(ring: Ring, around: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """From a grid on the unrolled band to the nearest centre line, or to the pad's face."""
    band, reach = ring.band, _REACH * ring.wire / 2
    beads = np.vstack([band.unrolled_line(strand, ring.wire / 6) for strand in ring.control_points()])
    rises = np.square(heights[:, None] - beads[:, 1], dtype=np.float32)
    squared = np.empty((len(heights), len(around)), np.float32)
    for start in range(0, len(around), _COLUMNS_AT_ONCE):
        block = around[start : start + _COLUMNS_AT_ONCE]
        runs = (beads[:, 0] - block[0] + band.circumference / 2) % band.circumference - band.circumference / 2
        near = np.flatnonzero((runs < reach) & (runs > block[-1] - block[0] - reach))
        across = np.square(runs[near, None] + block[0] - block, dtype=np.float32)
        sums = across[:, None] + rises.T[near, :, None]
        squared[:, start : start + _COLUMNS_AT_ONCE] = sums.min(axis=0, initial=reach**2)
    if pad := ring.placed_pad():
        plan = np.stack(np.meshgrid(around % band.circumference, heights), axis=-1).reshape(-1, 2)
        np.minimum(squared, np.minimum(pad.depth(plan), 0).reshape(squared.shape) ** 2, out=squared)
    return squared
