"""The photographer's studio that rings are traced in: soft boxes, dark cards and a pale table."""

import numpy as np

from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.curves import Floats, ahead
from sketchsmith.rings.rendering.camera import LYING, Pose

LIGHT = -30.0
LIGHT_RANGE = (-60.0, 60.0)
BACKDROP = (243, 241, 238)

_SHADOW_DEPTH = 0.66
_SHADOW_REACH = 5.5  # Millimetres from the wire, past which the table is exactly the backdrop.


def smoothstep(start: float, stop: float, values: Floats) -> Floats:
    share = np.clip((values - start) / (stop - start), 0, 1)
    return share * share * (3 - 2 * share)


def surroundings(directions: Floats, light: float) -> Floats:
    """The radiance from each direction, given as (right, up, towards the camera).

    The lamps ride with the camera. `light` swings the key lamp, in degrees to the camera's right.
    """

    def soft_box(azimuth: float, elevation: float, width: float, height: float, blur: float = 7) -> Floats:
        azimuth, elevation = np.radians(azimuth), np.radians(elevation)
        facing = np.array(
            (np.sin(azimuth) * np.cos(elevation), np.sin(elevation), np.cos(azimuth) * np.cos(elevation))
        )
        across = np.array((np.cos(azimuth), 0, -np.sin(azimuth)))
        along = np.degrees(np.abs(np.arctan2(directions @ across, directions @ facing)))
        above = np.degrees(np.abs(np.arcsin(np.clip(directions @ np.cross(facing, across), -1, 1))))
        return smoothstep(width / 2 + blur, width / 2 - blur, along) * smoothstep(
            height / 2 + blur, height / 2 - blur, above
        )

    key = soft_box(light, 38, 84, 50)
    canopy = soft_box(180, 58, 150, 46, blur=14)
    fill = soft_box(light / 3 + 88, 8, 34, 80, blur=10) + soft_box(light / 3 - 88, 8, 34, 80, blur=10)
    room = 0.02 + 0.16 * smoothstep(-0.1, 1, directions[..., 1])
    return room + 2.0 * key + 0.55 * canopy + 0.6 * fill


def shade(ring: Ring, points: Floats, pose: Pose = LYING) -> Floats:
    """The share of overhead light that reaches each (x, y) on the table.

    Each short piece of wire hides a solid angle that has a closed form, so the shadow has no noise.
    """
    places = points.reshape(-1, 2).astype(np.float32)
    hidden = np.zeros(len(places), np.float32)
    for line in map(pose.place, ring.centre_lines(0.6)):
        steps = ahead(line) - line
        # Level wire shows its whole length to the table; upright wire is seen nearly end on.
        lengths = np.linalg.norm(steps * (1, 1, 0.5), axis=1)
        x, y, z = line.astype(np.float32).T
        aside = (places[:, :1] - x) ** 2 + (places[:, 1:] - y) ** 2
        cosine_squared = z**2 / (aside + z**2)
        fade = np.maximum(1 - aside / np.float32(_SHADOW_REACH**2), 0)
        hidden += (cosine_squared * fade) ** 2 @ (ring.wire * lengths / (np.pi * z**2)).astype(np.float32)
    return (1 - _SHADOW_DEPTH * (1 - np.exp(-1.7 * hidden))).reshape(points.shape[:-1])
