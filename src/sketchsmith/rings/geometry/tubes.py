"""Sweeping a round wire along a centre line."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sketchsmith.rings.geometry.curves import Floats, ahead, behind, unit


class Tube(NamedTuple):
    vertices: Floats
    normals: Floats
    faces: NDArray[np.uint32]


def sweep(line: Floats, radius: float, sides: int, phase: float = 0.0) -> Tube:
    """A closed tube round a line that lies on the ring's cylinder. `phase` turns it by part of a side."""
    # The cylinder's radial direction gives a frame that closes without twist.
    outward = unit(line * (1, 1, 0))
    sideways = unit(np.cross(unit(ahead(line) - line) + unit(line - behind(line)), outward))
    angles = (np.arange(sides) + phase)[:, None] * 2 * np.pi / sides
    normals = outward[:, None] * np.cos(angles) + sideways[:, None] * np.sin(angles)

    here = np.arange(len(line) * sides, dtype=np.uint32).reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    faces = np.stack((here, beside, ahead(beside), here, ahead(beside), ahead(here)), axis=-1)
    return Tube(
        (line[:, None] + radius * normals).reshape(-1, 3), normals.reshape(-1, 3), faces.reshape(-1, 3)
    )
