"""Strands as a picture shows them, and moving them onto the ink.

From any height above the table, a strand at angle a is at column `middle + radius * cos(a)`. Only its row
is free, and that is a Fourier series in a.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sketchsmith.rings.fitting.outline import GRID, Outline
from sketchsmith.rings.geometry.curves import Floats, behind, unit

SAMPLES = 384
ANGLES = np.arange(SAMPLES) * 2 * np.pi / SAMPLES

_HARMONICS = 14
_WAVES = np.concatenate(([0], np.arange(1, _HARMONICS + 1).repeat(2)))
# A level circle is an ellipse in the picture, so the first harmonic costs nothing.
ROUGHNESS = (_WAVES * (_WAVES**2 - 1.0)) ** 2
_STIFFNESS = 4e-6
_ON_THE_WIRE = 0.4  # In radii of the wire: how far off an edge may be and still belong to it.
_ALIGNED = np.sin(np.radians(22))


@cache
def basis(samples: int = SAMPLES) -> Floats:
    angles = np.arange(samples)[:, None] * 2 * np.pi / samples
    return np.cos(angles * _WAVES - (np.arange(len(_WAVES)) % 2 == 0) * (_WAVES > 0) * np.pi / 2)


def series_of(rows: Floats) -> Floats:
    """The coefficients nearest to rows at even angles."""
    waves = basis(rows.shape[-1])
    return rows @ waves / (waves**2).sum(axis=0)


def mirrored(rows: Floats) -> Floats:
    """Front for back. The picture is the same."""
    return behind(rows[..., ::-1].T).T


@dataclass(frozen=True)
class Loops:
    """All in pixels of the outline."""

    middle: float
    radius: float
    wire_radius: float
    series: Floats  # One row of coefficients a strand.

    @classmethod
    def none_on(cls, outline: Outline) -> Loops:
        left, right = outline.points[:, 0].min(), outline.points[:, 0].max()
        radius = (right - left) / 2 - outline.radius
        return cls((left + right) / 2, radius, outline.radius, np.zeros((0, len(_WAVES))))

    def __len__(self) -> int:
        return len(self.series)

    @property
    def rows(self) -> Floats:
        return self.series @ basis().T

    def points(self) -> Floats:
        """(strand, sample, column and row)."""
        rows = self.rows
        return np.stack((np.broadcast_to(self.middle + self.radius * np.cos(ANGLES), rows.shape), rows), -1)

    def with_rows(self, rows: Floats) -> Loops:
        return replace(self, series=series_of(rows))

    def plus(self, rows: Floats) -> Loops:
        return replace(self, series=np.vstack((self.series, series_of(rows))))

    def without(self, index: int) -> Loops:
        return replace(self, series=np.delete(self.series, index, axis=0))


@dataclass(frozen=True)
class Matches:
    """For each edge point: the nearest sample that runs its way, and how far the wire's edge is from it."""

    sample: np.ndarray
    error: Floats
    is_near: np.ndarray


def match(loops: Loops, outline: Outline, only: np.ndarray | slice = slice(None)) -> Matches:
    """`only` picks the samples of each strand that count."""
    points = loops.points()
    steps = (np.roll(points, -1, axis=1) - np.roll(points, 1, axis=1)) / 2
    samples = np.arange(len(loops) * SAMPLES).reshape(-1, SAMPLES)[:, only].ravel()
    points, steps = points.reshape(-1, 2), steps.reshape(-1, 2)
    tangents, wire, inward = unit(steps), loops.wire_radius, outline.inward
    centres = outline.points + wire * inward

    def keys(places: Floats, directions: Floats) -> Floats:
        doubled = (directions[:, 0] + 1j * directions[:, 1]) ** 2
        return np.column_stack((places, 0.7 * wire * doubled.real, 0.7 * wire * doubled.imag))

    tree = KDTree(keys(points[samples], tangents[samples]), balanced_tree=False)
    reach = 2 * wire + 3
    distances, nearest = tree.query(keys(centres, inward[:, ::-1] * (1, -1)), distance_upper_bound=reach)
    sample = samples[np.minimum(nearest, len(samples) - 1)]
    offsets, tangents = points[sample] - centres, tangents[sample]
    along = np.abs((offsets * tangents).sum(axis=1))
    is_near = (
        (distances < reach)
        & (np.abs((tangents * inward).sum(axis=1)) < _ALIGNED)
        & (along < np.linalg.norm(steps[sample], axis=1) + 0.5 * wire)
    )
    return Matches(sample, (offsets * inward).sum(axis=1), is_near)


def unexplained(loops: Loops, outline: Outline, only: np.ndarray | slice = slice(None)) -> Floats:
    """For each edge point, 0 if it is on a wire's edge, rising to 1 if it is on none."""
    if not len(loops):
        return np.ones(len(outline.points))
    matches = match(loops, outline, only)
    return np.where(matches.is_near, _beyond(np.abs(matches.error) / loops.wire_radius), 1)


def _beyond(radii: Floats) -> Floats:
    return np.minimum((radii / _ON_THE_WIRE) ** 2, 1)


def bare_ink(loops: Loops, outline: Outline) -> Floats:
    """For each point inside the ink, 0 if a wire covers it, rising to 1 if none is near."""
    if not len(loops):
        return np.ones(len(outline.inside))
    return (_nearest_wire(loops, outline)[2] / (0.2 * loops.wire_radius)).clip(0, 1)


def _nearest_wire(loops: Loops, outline: Outline) -> tuple[np.ndarray, Floats, Floats]:
    """For each point inside the ink: the nearest sample, the way to it, and the distance to its wire."""
    points = loops.points().reshape(-1, 2)
    tree = KDTree(points, balanced_tree=False)
    distances, sample = tree.query(outline.inside, distance_upper_bound=2 * loops.wire_radius)
    sample = np.minimum(sample, len(points) - 1)
    return sample, unit(points[sample] - outline.inside), distances - loops.wire_radius


def _shortfall(loops: Loops, outline: Outline) -> tuple[Floats, Floats, Floats]:
    """Each sample's place, how far its wire sticks out of the ink, and the length that it stands for."""
    points = loops.points()
    lengths = np.linalg.norm(np.roll(points, -1, axis=1) - points, axis=2).ravel()
    places = points.reshape(-1, 2)
    return places, np.maximum(loops.wire_radius - 0.7 - _depth_at(outline, places), 0), lengths


def _depth_at(outline: Outline, places: Floats) -> Floats:
    return ndimage.map_coordinates(outline.depth, places.T[::-1], order=1, mode="nearest")


def misfit(loops: Loops, outline: Outline) -> float:
    """Edge and ink that no wire explains, and wire outside the ink, as a length in radii of the ring."""
    _, shortfall, lengths = _shortfall(loops, outline)
    outside = (np.minimum(shortfall / loops.wire_radius, 1.5) * 2 * lengths).sum()
    # The far side of a gap, where one wire passes behind another, is the edge of no wire.
    is_in_gap = _depth_at(outline, outline.points) > 1.5
    edges = unexplained(loops, outline) @ np.where(is_in_gap, 0.5, 1)
    bare = bare_ink(loops, outline).sum() * GRID**2 / loops.wire_radius
    return float((edges + outside + 3 * bare) / loops.radius)


def refined(loops: Loops, outline: Outline, steps: int, finest: float = 0.15, smoothing: float = 1) -> Loops:
    """Robust Gauss-Newton steps on every strand, the axis and both radii.

    The tolerance narrows to `finest` radii of the wire.
    """
    count, terms = loops.series.shape
    stiffness = np.concatenate((np.tile(smoothing * _STIFFNESS * ROUGHNESS, count), np.zeros(3)))
    for tolerance in np.geomspace(0.6, finest, steps) * loops.wire_radius:
        matches = match(loops, outline)
        near = np.flatnonzero(matches.is_near)
        places, shortfall, lengths = _shortfall(loops, outline)
        out = np.flatnonzero(shortfall)
        downhill = np.column_stack(
            [
                _depth_at(outline, places[out] - nudge) - _depth_at(outline, places[out] + nudge)
                for nudge in np.eye(2) / 2
            ]
        )
        nearest, towards, distances = _nearest_wire(loops, outline)
        bare = np.flatnonzero((distances > 0) & (distances < loops.wire_radius))
        strand, sample = np.divmod(np.concatenate((matches.sample[near], out, nearest[bare])), SAMPLES)
        normals = np.vstack((outline.inward[near], downhill, towards[bare]))
        errors = np.concatenate((matches.error[near], shortfall[out], distances[bare]))
        weights = np.concatenate(
            (
                1 / (1 + (matches.error[near] / tolerance) ** 2) ** 2,
                lengths[out] / (1 + shortfall[out] / tolerance),
                0.5 / (1 + (distances[bare] / tolerance) ** 2),
            )
        )

        jacobian = np.zeros((len(errors), count * terms + 3))
        columns = strand[:, None] * terms + np.arange(terms)
        jacobian[np.arange(len(errors))[:, None], columns] = normals[:, 1:] * basis()[sample]
        jacobian[:, -3], jacobian[:, -2] = normals[:, 0], normals[:, 0] * np.cos(ANGLES[sample])
        jacobian[: len(near), -1] = -1
        state = np.concatenate((loops.series.ravel(), (loops.middle, loops.radius, loops.wire_radius)))
        weighted = jacobian.T * weights
        # Damping holds the parts that the ink hides, and the three shared values while strands are missing.
        damping = np.concatenate((np.full(count * terms, 2.0), (100, 100, 300)))
        normal = weighted @ jacobian + np.diag(stiffness + damping)
        state -= np.linalg.solve(normal, weighted @ errors + stiffness * state)
        wire = float(np.clip(state[-1], 0.7 * outline.radius, 1.35 * outline.radius))
        loops = Loops(state[-3], state[-2], wire, state[:-3].reshape(count, terms))
    return loops
