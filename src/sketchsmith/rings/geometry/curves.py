"""Closed B-splines on a cylinder: the centre lines of a ring's wires.

A strand is an array of control points (angle in degrees, level), with angles that rise once round the
ring. Level 0 puts the wire on the ring's lower edge and level 1 on its upper edge.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Span = tuple[float, float]

# In degrees. A ring that is not turned has its front to the camera.
FRONT, BACK = 270.0, 90.0


@lru_cache(maxsize=256)
def _basis(points: int, degree: int, samples: int) -> tuple[Floats, Floats]:
    """Each sample's weights on the control points, and the whole turns it picks up across the seam."""
    position = np.arange(samples) * points / samples
    span = position.astype(int)
    offset = (position - span)[:, None]
    weights = np.ones((samples, 1))
    for order in range(1, degree + 1):  # The Cox-de Boor recursion, for uniform knots.
        index = np.arange(order + 1)
        rising, falling = np.pad(weights, ((0, 0), (1, 0))), np.pad(weights, ((0, 0), (0, 1)))
        weights = ((offset + order - index) * rising + (index + 1 - offset) * falling) / order
    turns, columns = np.divmod(span[:, None] + np.arange(degree + 1) - degree // 2, points)
    matrix = np.zeros((samples, points))
    np.add.at(matrix, (np.arange(samples)[:, None], columns), weights)
    return matrix, (weights * turns).sum(axis=1)


def ahead(loop: np.ndarray) -> np.ndarray:
    """Each row's successor round a closed loop. Several times quicker than `np.roll`."""
    return np.concatenate((loop[1:], loop[:1]))


def behind(loop: np.ndarray) -> np.ndarray:
    return np.concatenate((loop[-1:], loop[:-1]))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def curvature(line: Floats) -> Floats:
    """One over the bend's radius, at each point of a closed line."""
    steps = ahead(line) - line
    lengths = np.sqrt((steps**2).sum(axis=1))
    directions = steps / lengths[:, None]
    turn = np.sqrt(((directions - behind(directions)) ** 2).sum(axis=1))
    return 2 * turn / (lengths + behind(lengths))


def samples_for(strand: Floats, least: int) -> int:
    """Enough samples to follow a strand with many control points."""
    return max(least, 12 * len(strand))


@dataclass(frozen=True)
class Band:
    """The cylinder that strands are wrapped on, in millimetres. Its axis is z, and it stands on z = 0."""

    bore: float
    height: float
    wire: float
    degree: int

    @property
    def radius(self) -> float:
        """Of the wires' centres."""
        return (self.bore + self.wire) / 2

    @property
    def circumference(self) -> float:
        return 2 * np.pi * self.radius

    def spline(self, strand: Floats, samples: int) -> Floats:
        """(angle, level) at even steps of the spline's parameter."""
        matrix, turns = _basis(len(strand), self.degree, samples)
        curve = matrix @ strand
        curve[:, 0] += 360 * turns
        return curve

    def unrolled(self, strand: Floats, samples: int) -> Floats:
        """(distance round the ring, z)."""
        scale = (self.circumference / 360, self.height - self.wire)
        return self.spline(strand, samples) * scale + (0, self.wire / 2)

    def heights(self, strand: Floats, angles: Floats) -> Floats:
        """The centre line's z at these angles."""
        along, up = self.unrolled(strand, samples_for(strand, 256)).T
        return np.interp(np.radians(angles) * self.radius, along, up, period=self.circumference)

    def wrap(self, unrolled: Floats) -> Floats:
        angle = unrolled[:, 0] / self.radius
        return np.column_stack((self.radius * np.cos(angle), self.radius * np.sin(angle), unrolled[:, 1]))

    def centre_line(self, strand: Floats, step: float) -> Floats:
        """(x, y, z) about `step` millimetres apart, and closer in the bends."""
        return self.wrap(self.unrolled_line(strand, step))

    def unrolled_line(self, strand: Floats, step: float) -> Floats:
        """The same points, as (distance round the ring, z)."""
        dense = self.unrolled(strand, samples_for(strand, 512 if step > 0.2 else 2048))
        line = self.wrap(dense)
        lengths = np.linalg.norm(ahead(line) - line, axis=1)
        effort = np.concatenate(([0], np.cumsum(lengths * (0.8 + 2 * curvature(line)))))
        stops = np.linspace(0, effort[-1], round(effort[-1] / step), endpoint=False)
        closed = np.vstack((dense, dense[0] + (self.circumference, 0)))
        return np.column_stack([np.interp(stops, effort, axis) for axis in closed.T])


def span_of(band: Band, strand: Floats) -> Span:
    """The lowest and highest level that the strand's curve reaches."""
    levels = band.spline(strand, samples_for(strand, 256))[:, 1]
    return float(levels.min()), float(levels.max())


def stretched(band: Band, strand: Floats, span: Span) -> Floats:
    """The strand with its curve scaled to `span`, rounded as a design file stores it."""
    low, high = span_of(band, strand)
    levels = span[0] + (strand[:, 1] - low) * (span[1] - span[0]) / max(high - low, 1e-9)
    return np.column_stack((strand[:, 0], levels)).round(4)
