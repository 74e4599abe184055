"""The tracer's lamps and shadow as pictures, so that the 3D view stands in the same studio.

`static/solid-shaders.js` reads them back.
"""

import numpy as np

from sketchsmith.images import Picture
from sketchsmith.rings import Ring
from sketchsmith.rings.rendering import lighting

_LAMP_TEXELS = 160
_BRIGHTEST = 4.0
_SHADOW_TEXELS = 96


def lamps(light: float) -> Picture:
    """A mirror ball that faces the camera, stored as the square root of radiance to keep the darks."""
    return _grey(np.sqrt(lighting.mirror_ball(_LAMP_TEXELS, light) / _BRIGHTEST))


def shadow(ring: Ring) -> Picture:
    """The share of light on the table, out to one outer diameter from the ring's axis."""
    steps = (np.arange(_SHADOW_TEXELS) + 0.5) / _SHADOW_TEXELS * 2 - 1
    points = np.stack(np.meshgrid(steps, steps), axis=-1) * (ring.bore + 2 * ring.wire)
    return _grey(lighting.shade(ring, points))


def _grey(levels: np.ndarray) -> Picture:
    return np.stack([np.rint(255 * levels.clip(0, 1)).astype(np.uint8)] * 3, axis=-1)
