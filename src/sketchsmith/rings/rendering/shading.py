"""A draft of the metal: it is a mirror in a known studio, so two reflections give most of the picture.

Rays are (3, rays), in millimetres along the camera's level axes.
"""

from functools import cache, lru_cache

import numpy as np
from PIL import Image

from sketchsmith.rings.design import Ring
from sketchsmith.rings.metals import REFLECTANCE, Look
from sketchsmith.rings.rendering import backgrounds, lighting
from sketchsmith.rings.rendering.camera import Camera
from sketchsmith.rings.rendering.distance_field import DistanceField
from sketchsmith.rings.rendering.shadows import Shadow
from sketchsmith.rings.rendering.surface import Patch, dot

DRAFT_LOOK: Look = "yellow-gold"  # Its three reflectances span those of all the others.

_SPREAD = 1.4  # The width of a pixel's reflected cone, for each radian that its normal turns.
_MEAN_RADIANCE = 0.48  # Of all that a wire mirrors.
_EDGE = 0.75  # Where a wire faces the camera less than this, a pixel gets three rays,
_RAY_SPACING = 0.35  # this many pixels apart.

_LAMP_TEXELS, _FINE_TEXELS = 80, 400
_TONE_STEPS, _BRIGHTEST = 2048, 3
_FRESNEL_STEPS = 256


class Shader:
    def __init__(self, ring: Ring, camera: Camera, light: float) -> None:
        self.shadow, self._field = Shadow(ring, camera), DistanceField(ring, camera)
        self._lamps = _lamps(light)
        axes = np.column_stack((camera.right, -camera.up, camera.forward))
        self._to_level = (camera.level_axes @ axes).astype(np.float32)
        self._origin = camera.project(np.zeros(3)).astype(np.float32)[:, None]
        self._scale, self._diameter = camera.pixels_per_mm, camera.ring_diameter

    def shade(self, patch: Patch) -> tuple[list[np.ndarray], np.ndarray]:
        """Red, green and blue in sRGB, and the share of each pixel's reflection that meets the ring again."""
        facing = -patch.normals[2]
        points = (self._to_level / self._scale) @ (patch.points - self._origin)
        directions = self._reflected(patch.normals)
        once = self._radiance(points, directions)
        # Towards a wire's edge the whole studio passes in a few pixels, and one ray each would draw dashes.
        edge = np.flatnonzero(facing < _EDGE)
        starts, normals, total = points.take(edge, axis=1), patch.normals.take(edge, axis=1), once.take(edge)
        for shift in (-_RAY_SPACING, _RAY_SPACING):
            total += self._radiance(starts, self._reflected(_outwards(normals, shift * patch.curvature)))
        once[edge] = total / 3

        hits = self._field.cast(points, directions, _SPREAD * patch.curvature / facing.clip(0.5, 1))
        onward = directions.take(hits.rays, axis=1)
        onward -= 2 * dot(onward, hits.normals) * hits.normals
        seen = self._radiance(hits.points, onward)
        # A wide cone sees many reflections in a wire at once, and a single one of them would sparkle.
        seen += (_MEAN_RADIANCE - seen) * hits.widths.clip(0, 1)
        twice, mirrored = np.zeros((2, len(once)), np.float32)
        twice[hits.rays], mirrored[hits.rays] = seen * hits.cover, hits.cover
        once *= 1 - mirrored

        angles, colours = (facing * _FRESNEL_STEPS).astype(np.intp), []
        for face_on, shares in zip(REFLECTANCE[DRAFT_LOOK], _fresnel() * _TONE_STEPS, strict=True):
            steps = (once + face_on * twice) * shares.take(angles, mode="clip")
            colours.append(_tones().take(steps.astype(np.intp), mode="clip"))
        return colours, mirrored

    def _reflected(self, normals: np.ndarray) -> np.ndarray:
        directions = -2 * normals[2] * normals
        directions[2] += 1
        return self._to_level @ directions

    def _radiance(self, points: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """Of the lamps or the table, along rays that nothing stops."""
        right, down, away = self._to_level.T @ directions
        scale = (_FINE_TEXELS / 2 - 0.5) / np.sqrt(2.0001 - 2 * away.clip(-1, 1))
        rows, columns = ((each * scale + _FINE_TEXELS / 2).astype(np.int32) for each in (-down, right))
        radiance = self._lamps.take(rows * _FINE_TEXELS + columns, mode="clip")

        x, y = points[:2] - points[2] / directions[2].clip(-1, -1e-6) * directions[:2]
        # The tracer's table is square, and this round one is as large.
        on_table = x * x + y * y < 4 / np.pi * (lighting.POOL_REACH * self._diameter) ** 2
        lands = np.flatnonzero(on_table & (directions[2] < 0))
        x, y = x.take(lands), y.take(lands)
        radiance[lands] = lighting.pool(np.sqrt(x * x + y * y), self._diameter) * self.shadow.at(x, y)
        return radiance


def _outwards(normals: np.ndarray, share: float) -> np.ndarray:
    """The normals a little nearer to the wire's outline, or on it."""
    squared = 1 - normals[2] ** 2
    moved = (squared * (1 + share) ** 2).clip(0, 1)
    return np.vstack((normals[:2] * np.sqrt(moved / squared), -np.sqrt(1 - moved)))


@lru_cache(maxsize=4)
def _lamps(light: float) -> np.ndarray:
    ball = Image.fromarray(lighting.mirror_ball(_LAMP_TEXELS, light).astype(np.float32))
    return np.asarray(ball.resize((_FINE_TEXELS,) * 2, Image.Resampling.BILINEAR))


@cache
def _tones() -> np.ndarray:
    return backgrounds.to_srgb(lighting.roll_off((np.arange(_BRIGHTEST * _TONE_STEPS) + 0.5) / _TONE_STEPS))


@cache
def _fresnel() -> np.ndarray:
    """The share of red, green and blue that is reflected, from a glance to face on."""
    cosine = (np.arange(_FRESNEL_STEPS) + 0.5) / _FRESNEL_STEPS
    squared = (1 + 1j * lighting.extinction(REFLECTANCE[DRAFT_LOOK])[:, None]) ** 2
    root = np.sqrt(squared - 1 + cosine**2)
    polarised = [np.abs((each - root) / (each + root)) ** 2 for each in (cosine, squared * cosine)]
    return np.mean(polarised, axis=0).astype(np.float32)
