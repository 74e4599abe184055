"""The photographer's studio that rings are traced in: soft boxes, dark cards and a pale table."""

import numpy as np

from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.curves import Floats, ahead
from sketchsmith.rings.metals import Colour
from sketchsmith.rings.rendering.camera import LYING, Pose

LIGHT = -30.0
LIGHT_RANGE = (-60.0, 60.0)
BACKDROP = (243, 241, 238)
SHADOW_REACH = 5.5  # Millimetres from the wire, past which the table is exactly the backdrop.
POOL_REACH = 2.0  # In ring diameters.

_SHADOW_DEPTH = 0.66
_SHADED_AT_ONCE = 128  # This many points stay in the processor's cache.
_TABLE_IN_REFLECTIONS = 0.56  # Dimmer than it looks, or the wire's edges would melt into it.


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
    lines = [pose.place(line) for line in ring.centre_lines(0.6)]
    # Level wire shows its whole length to the table; upright wire is seen nearly end on.
    lengths = np.linalg.norm(np.vstack([ahead(line) - line for line in lines]) * (1, 1, 0.5), axis=1)
    x, y, z = np.vstack(lines).T
    # A piece hides (cosine squared * fade) ** 2, and one matrix product gives all the squared distances.
    pieces = np.array((np.ones_like(x), -2 * x, -2 * y, x**2 + y**2 + z**2)) / (SHADOW_REACH**2 + z**2)
    weights = ring.wire * lengths * z**2 / (np.pi * SHADOW_REACH**4)
    pieces, weights, flat = pieces.astype(np.float32), weights.astype(np.float32), points.reshape(-1, 2)
    places = np.column_stack(((flat**2).sum(axis=1), flat, np.ones(len(flat)))).astype(np.float32)
    hidden = np.empty(len(places))
    for start in range(0, len(places), _SHADED_AT_ONCE):
        shares = places[start : start + _SHADED_AT_ONCE] @ pieces
        np.reciprocal(shares.clip(0, 1, out=shares), out=shares)
        shares -= 1
        hidden[start : start + _SHADED_AT_ONCE] = np.square(shares, out=shares) @ weights
    return (1 - _SHADOW_DEPTH * (1 - np.exp(-1.7 * hidden))).reshape(points.shape[:-1])


def pool(distances: Floats, ring_diameter: float) -> Floats:
    """The table's radiance as the metal sees it: a pool of light that fades into the dark room."""
    reach = POOL_REACH * ring_diameter
    return 0.025 + _TABLE_IN_REFLECTIONS * smoothstep(reach, 0.25 * reach, distances)


def roll_off(radiance: Floats) -> Floats:
    """Ease highlights into white, as film does."""
    knee = 0.6
    return np.where(radiance < knee, radiance, knee + (1 - knee) * np.tanh((radiance - knee) / (1 - knee)))


def extinction(reflectance: Colour) -> Floats:
    """With an index of 1, this gives a metal its colour face on, and white at a glance."""
    return 2 * np.sqrt(np.divide(reflectance, 1.001 - np.array(reflectance)))


def mirror_ball(texels: int, light: float) -> Floats:
    """The radiance that a ball shows to the camera, from its left and its bottom."""
    right, up = np.meshgrid(*[(np.arange(texels) + 0.5) / texels * 2 - 1] * 2)
    facing = np.sqrt(np.maximum(1 - right**2 - up**2, 0))
    return surroundings(2 * facing[..., None] * np.stack((right, up, facing), axis=-1) - (0, 0, 1), light)
