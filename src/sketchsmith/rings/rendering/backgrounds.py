"""Setting the picture of a ring, and its shadow, on a ground."""

from typing import Literal, get_args

import numpy as np
from PIL import Image

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.curves import Floats
from sketchsmith.rings.rendering import lighting
from sketchsmith.rings.rendering.camera import Camera
from sketchsmith.utils.validation import suggest

Background = Literal["table", "white", "transparent"]
BACKGROUNDS: tuple[Background, ...] = get_args(Background)

_SHADOW_TEXELS = 128


def require_known_background(background: str) -> None:
    if background not in BACKGROUNDS:
        raise SketchsmithError(f"Unknown background '{background}'. {suggest(background, BACKGROUNDS)}")


def shadow(ring: Ring, camera: Camera) -> Floats:
    """The table's shade at each pixel. It is smooth, so it is worked out coarsely and enlarged."""
    if not camera.sees_table:
        return np.ones((camera.pixels, camera.pixels, 1))
    coarse = lighting.shade(ring, camera.table_points(_SHADOW_TEXELS), camera.pose).astype(np.float32)
    enlarged = Image.fromarray(coarse).resize((camera.pixels,) * 2, Image.Resampling.BICUBIC)
    return np.minimum(np.asarray(enlarged), 1)[..., None]


def table(shade: Floats) -> Floats:
    return to_linear(np.array(lighting.BACKDROP)) * shade


def compose(metal: Floats, cover: Floats, shade: Floats, background: Background) -> Picture:
    """`metal` is in linear light, and hides the share `cover` of each pixel. `transparent` gives RGBA."""
    if background != "transparent":
        return to_srgb(metal * cover + (table(shade) if background == "table" else shade) * (1 - cover))
    # Viewers blend in sRGB, so the shadow is the black that darkens white by as much there.
    alpha = cover + (1 - cover) * (1 - to_srgb(shade) / 255)
    colour = to_srgb(metal) * cover / np.maximum(alpha, 1e-6)
    return np.rint(np.dstack((colour, 255 * alpha))).astype(np.uint8)


def to_linear(levels: np.ndarray) -> Floats:
    srgb = levels / 255
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: Floats) -> Picture:
    linear = np.clip(linear, 0, 1)
    srgb = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(255 * srgb).astype(np.uint8)
