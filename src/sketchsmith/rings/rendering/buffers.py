"""What the network is told about a design: a draft picture, and the geometry behind it."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.solids import BLEND_RADIUS
from sketchsmith.rings.rendering.camera import Camera
from sketchsmith.rings.rendering.shading import Shader
from sketchsmith.rings.rendering.surface import Surface

# After the draft's colours: the share of a pixel that is metal, its normal, its depth, and the share of
# its reflection that meets the ring again. Each has its value where there is only the table.
GEOMETRY = {"cover": 0, "right": 128, "down": 128, "depth": 255, "mirrored": 0}
CHANNELS = ("red", "green", "blue", *GEOMETRY)

_MOST_THREADS = 2  # More would only wait for the interpreter.
_BEYOND = 1.5  # Pixels from a wire's last faint pixel to one that it does not touch.


class Buffers:
    """`planes` are the `CHANNELS`, in 8 bits. Blended joints reach `blend` pixels beyond `is_metal`."""

    def __init__(self, ring: Ring, camera: Camera, light: float, threads: int = 1) -> None:
        planes = np.empty((len(CHANNELS), camera.pixels**2), np.uint8)

        def draw(number: int) -> tuple[np.ndarray, ...]:
            """Returns the pixels that the patch covers only in part, with their normals and shares."""
            patch = surface.patch(number)
            colours, mirrored = shader.shade(patch)
            depth = (patch.points[2] * (255 / camera.ring_diameter / camera.pixels_per_mm) + 128).clip(0, 255)
            layers = (*colours, 255, *(127 * patch.normals[:2] + 128.5), depth, 255 * mirrored)
            for plane, values in zip(planes, layers, strict=True):
                plane[patch.cells] = np.asarray(values).astype(np.uint8, copy=False)
            edge = np.flatnonzero(patch.cover < 1)
            return patch.cells[edge], patch.normals[:2, edge], patch.cover[edge]

        with ThreadPoolExecutor(min(threads, _MOST_THREADS)) as pool:
            coming = pool.submit(Shader, ring, camera, light)
            surface, shader = pool.submit(Surface, ring, camera).result(), coming.result()
            self.table = shader.shadow.ground("table")
            planes[:3] = self.table.reshape(3, -1)
            planes[3:] = np.array([*GEOMETRY.values()], np.uint8)[:, None]
            edges = list(pool.map(draw, range(surface.patch_count)))

        # What lies behind a wire's edge is much like the pixel beyond it.
        cells, normals, cover = (np.concatenate(each, axis=-1) for each in zip(*edges, strict=True))
        right, down = np.rint((_BEYOND + cover) * normals).astype(np.intp)
        beyond = planes[:4].take(cells + down * camera.pixels + right, axis=1, mode="clip")
        planes[:4, cells] = cover * planes[:4, cells] + (1 - cover) * beyond + 0.5

        self.planes = planes.reshape(-1, camera.pixels, camera.pixels)
        self.is_metal, self.shadow = surface.is_metal, shader.shadow
        self.blend = math.ceil(BLEND_RADIUS * camera.pixels_per_mm)
