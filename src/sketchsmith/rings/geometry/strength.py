"""How well a ring keeps its shape when squeezed, with its centre lines as a frame of round beams.

Strength here is stiffness: how far a plain band of 1 mm wire gives when squeezed across its diameter,
over how far this ring gives under the same force. The band has the same bore and the same metal, so
the metal's modulus cancels. Blends and the pad are left out, which errs on the safe side.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sketchsmith.rings.geometry.curves import Band, Floats, unit

_COLUMNS = 96
_PLACES = 24  # Where the ring is squeezed.
_FINGERTIP = 8  # Columns to each side of a place that a squeeze along the finger can touch.
_SHEAR_MODULUS = 1 / 2.8  # Of Young's, for a Poisson's ratio of 0.4.


@dataclass(frozen=True)
class Strength:
    """Each is 1 for a ring that gives as much as the plain band."""

    across: float
    along: float

    @property
    def least(self) -> float:
        return min(self.across, self.along)


def strength(band: Band, strands: Sequence[Floats]) -> Strength:
    from scipy import sparse  # Pictures of a stored design do not pay for SciPy.
    from scipy.sparse.linalg import splu

    angles = np.arange(_COLUMNS) * 360 / _COLUMNS
    heights = np.array([band.heights(strand, angles) for strand in strands])
    along = np.tile(np.radians(angles) * band.radius, len(strands))
    nodes = band.wrap(np.column_stack((along, heights.ravel())))
    numbers = np.arange(len(nodes)).reshape(heights.shape)
    wires = np.column_stack((numbers.ravel(), np.roll(numbers, -1, axis=1).ravel()))
    beams = np.vstack((wires, *_joints(band, heights, numbers)))

    matrices = _beam_matrices(nodes[beams[:, 1]] - nodes[beams[:, 0]], band.wire)
    freedoms = (6 * beams[:, :, None] + np.arange(6)).reshape(-1, 12)
    rows, columns = np.repeat(freedoms, 12, axis=1).ravel(), np.tile(freedoms, 12).ravel()
    frame = sparse.csc_array((matrices.ravel(), (rows, columns)))
    # The loads are balanced, so these faint springs to the ground only make the matrix invertible.
    frame += 1e-10 * sparse.eye_array(frame.shape[0], format="csc")
    loads = _balanced(nodes, _squeezes(nodes, heights, numbers))
    factors = splu(frame, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)
    gives = (loads * factors.solve(loads)).sum(axis=0)

    # The closed form for a thin ring under two opposite forces.
    plain = (math.pi / 4 - 2 / math.pi) * ((band.bore + 1) / 2) ** 3 / (math.pi / 64)
    return Strength(*(plain / max(float(part.max()), 1e-9) for part in np.split(gives, 2)))


def _joints(band: Band, heights: Floats, numbers: np.ndarray) -> list[np.ndarray]:
    """Pairs of nodes in one column where two wires are fused, or cross before the next column."""
    rises = np.roll(heights, -1, axis=1) - np.roll(heights, 1, axis=1)
    flatness = np.cos(np.arctan2(rises, 2 * band.circumference / _COLUMNS))
    joints = []
    for first, second in zip(*np.triu_indices(len(heights), 1), strict=True):
        apart = heights[first] - heights[second]
        fused = np.abs(apart) * np.maximum(flatness[first], flatness[second]) < band.wire
        for side in (-1, 1):
            beside = np.roll(apart, side)
            fused |= (apart * beside < 0) & (np.abs(apart) <= np.abs(beside))
        joints.append(np.column_stack((numbers[first, fused], numbers[second, fused])))
    return joints


def _beam_matrices(spans: Floats, wire: float) -> Floats:
    """The 12 x 12 stiffness of each Euler-Bernoulli beam, in global axes, for a modulus of 1."""
    spans = np.where(np.linalg.norm(spans, axis=1, keepdims=True) < 0.05, (0, 0, 0.05), spans)
    length = np.linalg.norm(spans, axis=1)[:, None, None]
    axis = unit(spans)
    axial = axis[:, :, None] * axis[:, None]
    lateral = np.eye(3) - axial
    cross = np.cross(axis[:, None], np.eye(3))
    area, inertia = math.pi * wire**2 / 4, math.pi * wire**4 / 64
    push = area / length * axial + 12 * inertia / length**3 * lateral
    lever = 6 * inertia / length**2 * cross
    twist, bend = 2 * _SHEAR_MODULUS * inertia / length * axial, 2 * inertia / length * lateral
    return np.block(
        [
            [push, lever, -push, lever],
            [-lever, 2 * bend + twist, lever, bend - twist],
            [-push, -lever, push, -lever],
            [-lever, bend - twist, lever, 2 * bend + twist],
        ]
    )


def _squeezes(nodes: Floats, heights: Floats, numbers: np.ndarray) -> Floats:
    """Unit forces as (squeeze, node, xyz): first across each diameter, then along the finger."""
    forces = np.zeros((2, _PLACES, len(nodes), 3))
    inward = -unit(nodes * (1, 1, 0))
    for place in range(_PLACES):
        column = place * _COLUMNS // _PLACES
        pressed = numbers[:, (column // 2, column // 2 + _COLUMNS // 2)].ravel()
        forces[0, place, pressed] = inward[pressed] / len(heights)
        touched = np.arange(column - _FINGERTIP, column + _FINGERTIP + 1) % _COLUMNS
        near, levels = numbers[:, touched].ravel(), heights[:, touched].ravel()
        forces[1, place, near[levels.argmax()], 2] -= 1
        forces[1, place, near[levels.argmin()], 2] += 1
    return forces.reshape(-1, len(nodes), 3)


def _balanced(nodes: Floats, forces: Floats) -> Floats:
    """Loads as (freedom, squeeze), with what would only spin the ring taken out (inertia relief)."""
    spins = np.cross(np.eye(3)[:, None], nodes - nodes.mean(axis=0)).reshape(3, -1)
    flat = forces.reshape(len(forces), -1)
    flat = flat - np.linalg.solve(spins @ spins.T, spins @ flat.T).T @ spins
    moments = np.zeros_like(forces)
    return np.concatenate((flat.reshape(forces.shape), moments), axis=2).reshape(len(forces), -1).T
