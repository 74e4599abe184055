"""From strands in a picture to heights on the band.

A picture does not say which half of a strand is in front, nor how high the eye was. The reading that gives
the lowest band in one piece is taken.
"""

from itertools import product

import numpy as np
from scipy.sparse.csgraph import connected_components

from sketchsmith.rings.fitting.loops import ANGLES, Loops, mirrored
from sketchsmith.rings.geometry.curves import Floats
from sketchsmith.rings.rendering.camera import TILT_RANGE

_LOOSE = 0.5  # What each further piece costs, as a height in radii of the ring.


def lift(loops: Loops, tilt: float | None) -> tuple[Floats, float]:
    """Each strand's height at `ANGLES`, in radii of the ring, and the tilt in degrees."""
    tilts = np.arange(TILT_RANGE[0], TILT_RANGE[1] + 0.1, 0.5) if tilt is None else np.array([tilt])
    slant = np.radians(tilts)[:, None, None]
    ups, best = -loops.rows / loops.radius, None
    for flips in product((False, True), repeat=len(loops)):
        flipped = np.where(np.array(flips)[:, None], mirrored(ups), ups)
        heights = (flipped - np.sin(slant) * np.sin(ANGLES)) / np.cos(slant)
        # The spread is steadier than the full height, which hangs on two points.
        costs = np.ptp(heights, axis=(1, 2)) + 2 * heights.std(axis=(1, 2))
        lowest = int(costs.argmin())
        meets = np.abs(flipped[:, None] - flipped).min(axis=2) < loops.wire_radius / loops.radius
        cost = costs[lowest] + _LOOSE * connected_components(meets)[0]
        if best is None or cost < best[0]:
            best = cost, heights[lowest], float(tilts[lowest])
    assert best
    return best[1] - best[1].min(), best[2]
