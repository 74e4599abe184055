"""Path-traced pictures of a design, with Mitsuba.

Polished metal is a mirror, and the table's shadow has a closed form, so no path is left to chance:
samples only smooth the edges, and there is no noise to remove.
"""

import io
import math
import threading
from collections.abc import Callable
from contextlib import redirect_stderr
from typing import Any

import numpy as np

from sketchsmith.errors import require_extra
from sketchsmith.images import Picture
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.curves import Floats
from sketchsmith.rings.geometry.solids import Solid, solid
from sketchsmith.rings.metals import Colour
from sketchsmith.rings.rendering import backgrounds, lighting
from sketchsmith.rings.rendering.backgrounds import Background
from sketchsmith.rings.rendering.camera import FRONT, PIXELS, Camera, View, require_within
from sketchsmith.rings.shop import STANDARD_SHOP, Shop

Progress = Callable[[float], object]

SAMPLES = 64
SAMPLE_RANGE = (1, 1024)

# Mitsuba renders from any thread, but neither its import nor its first scene survives a race.
_SET_UP_LOCK = threading.Lock()
# Each render swaps in Mitsuba's own SIGINT handler. Two at once would lose Python's, or crash on Ctrl-C.
_RENDER_LOCK = threading.Lock()
_BOUNCES = 7
_ROUGHNESS = 1e-4  # The least that Mitsuba takes.
_STRIP_ROWS = 64
_TABLE_TEXELS = 128


def trace(
    ring: Ring,
    *,
    metal: str | None = None,
    light: float = lighting.LIGHT,
    view: View = FRONT,
    pixels: int = PIXELS,
    samples: int = SAMPLES,
    background: Background = "table",
    shop: Shop = STANDARD_SHOP,
    progress: Progress | None = None,
) -> Picture:
    """The ring in `metal`, or its own. `progress` is called with the share done, and may raise to stop."""
    require_within("light", light, lighting.LIGHT_RANGE)
    require_within("samples", samples, SAMPLE_RANGE)
    backgrounds.require_known_background(background)
    camera = Camera(ring, view, pixels)
    body = solid(ring, limits=shop.limits)
    reflectance = shop.metal(metal or ring.metal).reflectance
    with _SET_UP_LOCK:
        require_extra("trace", "Path tracing")
        with redirect_stderr(io.StringIO()):  # It complains of an old LLVM, which this variant does not use.
            import mitsuba as mi

        mi.set_variant("scalar_rgb")
        mi.set_log_level(mi.LogLevel.Error)  # Or that handler logs, which is not safe inside a signal.
        integrator = {"type": "path", "max_depth": _BOUNCES, "rr_depth": _BOUNCES, "hide_emitters": True}
        studio = {"lamps": _lamps(mi, camera, light), "table": _table(mi, ring, camera)}
        studio["ring"] = _ring(mi, body, camera, reflectance)
        scene = _load(mi, {"type": "scene", "integrator": integrator, **studio})

    traced = np.zeros((pixels, pixels, 4), np.float32)
    on_screen, margin = camera.project(body.vertices.astype(float))[:, :2], 2
    left, top = np.clip(on_screen.min(axis=0) - margin, 0, pixels - 1).astype(int).tolist()
    right, bottom = np.clip(on_screen.max(axis=0) + margin + 1, 1, pixels).astype(int).tolist()
    for row in range(top, bottom, _STRIP_ROWS):
        window = traced[row : min(row + _STRIP_ROWS, bottom), left:right]
        sensor = _sensor(mi, camera, (left, row), window.shape[:2], samples)
        window[:] = _render(mi, scene, sensor)
        if progress:
            progress((row + len(window) - top) / (bottom - top))
    cover = traced[..., 3:].astype(float).clip(0, 1)
    colour = lighting.roll_off(traced[..., :3] / np.maximum(cover, 1e-6))
    return backgrounds.compose(colour, cover, backgrounds.shadow(ring, camera), background)


def _load(mi: Any, description: dict[str, Any]) -> Any:
    """Loading in parallel never returns where there is only one core."""
    return mi.load_dict(description, parallel=False)


def _render(mi: Any, scene: Any, sensor: Any) -> Floats:
    """Mitsuba returns a half-traced picture after Ctrl-C. Whether to stop is for Python's handler to say."""
    while True:
        with _RENDER_LOCK:
            traced = np.array(mi.render(scene, sensor=sensor))
        if not scene.integrator().should_stop():
            return traced


def _ring(mi: Any, body: Solid, camera: Camera, reflectance: Colour) -> Any:
    extinction = lighting.extinction(reflectance)
    places, normals = camera.pose.place(body.vertices.astype(float)), body.normals @ camera.pose.rotation
    mesh = mi.Mesh("ring")
    mesh.from_fields(
        mi.TensorXu(body.faces.copy()), *(mi.TensorXf(each.astype(np.float32)) for each in (places, normals))
    )
    # A perfect mirror would hide the lamps and the table, as they are hidden from the camera.
    polish = {"type": "roughconductor", "alpha": _ROUGHNESS, "sample_visible": False}
    mesh.set_bsdf(_load(mi, polish | {"eta": 1.0, "k": {"type": "rgb", "value": extinction.tolist()}}))
    return mesh


def _lamps(mi: Any, camera: Camera, light: float) -> dict[str, Any]:
    polar, around = np.meshgrid(np.linspace(0, np.pi, 96), np.arange(192) * 2 * np.pi / 192, indexing="ij")
    directions = np.stack(
        (np.sin(polar) * np.sin(around), np.cos(polar), -np.sin(polar) * np.cos(around)), axis=-1
    )
    to_world = np.eye(4)
    to_world[:3, :3] = np.column_stack((camera.right, camera.up, -camera.forward))
    radiance = lighting.surroundings(directions, light)
    return {
        "type": "envmap",
        "bitmap": _bitmap(mi, radiance),
        "to_world": mi.ScalarTransform4f(to_world.tolist()),
    }


def _table(mi: Any, ring: Ring, camera: Camera) -> dict[str, Any]:
    half_width = lighting.POOL_REACH * camera.ring_diameter
    steps = ((np.arange(_TABLE_TEXELS) + 0.5) / _TABLE_TEXELS * 2 - 1) * half_width
    points = np.stack(np.meshgrid(steps, steps), axis=-1)
    distances = np.linalg.norm(points, axis=-1)
    radiance = lighting.pool(distances, camera.ring_diameter)
    near = distances < camera.ring_diameter
    radiance[near] *= lighting.shade(ring, points[near], camera.pose)
    texture = {"type": "bitmap", "bitmap": _bitmap(mi, radiance), "raw": True}
    return {
        "type": "rectangle",
        "to_world": mi.ScalarTransform4f().scale(half_width),
        "bsdf": {"type": "conductor", "specular_reflectance": 0.0},
        "emitter": {"type": "area", "radiance": texture},
    }


def _bitmap(mi: Any, grey: Floats) -> Any:
    return mi.Bitmap(np.repeat(grey[..., None], 3, axis=2).astype(np.float32))


def _sensor(mi: Any, camera: Camera, corner: tuple[int, int], shape: tuple[int, ...], samples: int) -> Any:
    origin = camera.target - 1.5 * camera.ring_diameter * camera.forward
    placement = mi.ScalarTransform4f().look_at(origin.tolist(), camera.target.tolist(), camera.up.tolist())
    columns = math.isqrt(samples)  # The sampler wants a full grid.
    film = {
        "type": "hdrfilm",
        "pixel_format": "rgba",
        "rfilter": {"type": "tent", "radius": 0.85},
        "sample_border": True,
        "width": camera.pixels,
        "height": camera.pixels,
        "crop_offset_x": corner[0],
        "crop_offset_y": corner[1],
        "crop_width": shape[1],
        "crop_height": shape[0],
    }
    return _load(
        mi,
        {
            "type": "orthographic",
            "to_world": placement.scale([camera.width / 2, camera.width / 2, 1]),
            "film": film,
            "sampler": {"type": "multijitter", "sample_count": columns * math.ceil(samples / columns)},
        },
    )
