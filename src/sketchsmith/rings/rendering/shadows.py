"""The shadow of a lying ring, in a tenth of the time that the tracer spends on it."""

import math

import numpy as np
from PIL import Image

from sketchsmith.rings.design import Ring
from sketchsmith.rings.rendering import backgrounds, lighting
from sketchsmith.rings.rendering.camera import Camera

_TEXEL = 0.33  # In wires. No detail of a shadow is finer than the wire's height above the table.
_FINE_TEXELS = 320


class Shadow:
    """One map of the table, square to the camera, serves both the picture and the reflections in it."""

    def __init__(self, ring: Ring, camera: Camera) -> None:
        self._reach = ring.band.radius + lighting.SHADOW_REACH + ring.wire
        texels = math.ceil(2 * self._reach / (_TEXEL * max(ring.wire, 1)))
        steps = ((np.arange(texels) + 0.5) / texels * 2 - 1) * self._reach
        points = np.stack(np.meshgrid(steps, -steps), axis=-1) @ camera.level_axes[:2, :2]
        near = np.abs(np.hypot(steps, steps[:, None]) - ring.band.radius) < lighting.SHADOW_REACH
        coarse = np.ones(near.shape, np.float32)
        coarse[near] = lighting.shade(ring, points[near])
        fine = Image.fromarray(coarse).resize((_FINE_TEXELS,) * 2, Image.Resampling.BICUBIC)
        self._shades = np.asarray(fine).clip(0, 1)
        self._levels = self._as_seen(camera)

    def _as_seen(self, camera: Camera) -> Image.Image:
        diagonal = np.array(((-1, 1, 0), (1, -1, 0))) @ camera.level_axes
        first, last = camera.project(self._reach * diagonal)[:, :2]
        inside = np.array((np.ceil(first), np.floor(last))).clip(0, camera.pixels).astype(int)
        box = ((inside - first) / (last - first)).clip(0, 1) * _FINE_TEXELS
        part = Image.fromarray((255 * self._shades + 0.5).astype(np.uint8)).resize(
            tuple(inside[1] - inside[0]), Image.Resampling.BILINEAR, tuple(box.ravel())
        )
        frame = Image.new("L", (camera.pixels,) * 2, 255)
        frame.paste(part, tuple(inside[0]))
        return frame

    def at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The share of light on the table, in millimetres along the camera's level axes."""
        half = _FINE_TEXELS / 2
        rows, columns = (
            (each * (half / self._reach) + half).clip(0, _FINE_TEXELS - 1).astype(np.int32)
            for each in (-y, x)
        )
        return self._shades.take(rows * _FINE_TEXELS + columns, mode="clip")

    def ground(self, background: backgrounds.Background) -> np.ndarray:
        """The frame without the ring, as planes of red, green and blue."""
        levels, shades = self._levels.tobytes(), np.arange(256)[:, None] / 255
        colours = backgrounds.compose(np.zeros(3), 0 * shades, shades, background)
        return np.stack(
            [np.frombuffer(levels.translate(table.tobytes()), np.uint8) for table in colours.T]
        ).reshape(3, *self._levels.size)
