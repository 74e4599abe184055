"""Make the ring pictures in the docs.

python -m benchmarks.rings.pictures [--out docs/images]
"""

from pathlib import Path

import cyclopts
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sketchsmith import rings
from sketchsmith.images import Picture, grid, resize, write_image
from sketchsmith.rings.geometry.curves import unit
from sketchsmith.rings.rendering.camera import FRONT, PIXELS, Camera

SEED = 6
SAMPLES = 36
CAPTION_HEIGHT = 30


def captioned(picture: Picture, text: str) -> Picture:
    image = Image.fromarray(np.pad(picture, ((0, CAPTION_HEIGHT), (0, 0), (0, 0)), constant_values=255))
    middle = (image.width / 2, image.height - CAPTION_HEIGHT / 2)
    ImageDraw.Draw(image).text(middle, text, "#333333", ImageFont.load_default(16), anchor="mm")
    return np.array(image)


def casting_wax(ring: rings.Ring) -> Picture:
    """The exported solid's own triangles, painted from back to front."""
    body, camera = rings.solid(ring), Camera(ring, FRONT, 4 * PIXELS)
    triangles = camera.project(body.vertices.astype(float))[body.faces]
    normals = -unit(np.cross(*np.diff(triangles, axis=1).swapaxes(0, 1)))
    lit = np.clip(normals @ unit(np.array((0.4, 0.6, 0.7))), 0, 1)
    colours = ((28, 74, 120) + lit[:, None] * (92, 116, 120)).astype(int)
    image = Image.new("RGB", (camera.pixels,) * 2, "white")
    draw = ImageDraw.Draw(image)
    for index in np.argsort(-triangles[..., 2].mean(axis=1)):
        if normals[index, 2] > 0:
            draw.polygon(triangles[index, :, :2].ravel().tolist(), tuple(colours[index].tolist()))
    return resize(np.array(image), PIXELS, PIXELS)


def main(*, out: Path = Path("docs/images")) -> None:
    ring = rings.Ring.random(SEED, metal="yellow-gold")
    low = rings.View(tilt=18)  # From here, near strands cross far ones.
    styles = [captioned(rings.sketch(ring, style, view=low), style) for style in rings.STYLES]
    write_image(out / "ring-styles.png", grid([styles]))
    twist = rings.Ring.random(4, pattern="twist")
    metals = [
        captioned(rings.trace(twist, metal=name, pixels=320, samples=SAMPLES)[50:280], metal.label)
        for name, metal in rings.STANDARD_SHOP.metals.items()
    ]
    write_image(out / "ring-metals.jpg", grid([metals[:3], metals[3:6], metals[6:]]))
    patterns = [
        captioned(rings.trace(rings.Ring.random(SEED, pattern=name, metal=ring.metal), samples=SAMPLES), name)
        for name in rings.PATTERNS
    ]
    write_image(out / "ring-patterns.jpg", grid([patterns[:3], patterns[3:]]))
    plait = rings.Ring.random(4, pattern="plait", metal="rose-gold", pad=True)
    views = [
        captioned(rings.trace(plait, view=view, background="white", samples=SAMPLES), name)
        for name, view in rings.VIEWS.items()
    ]
    write_image(out / "ring-views.jpg", grid([views]))
    strip = {
        "sketch": rings.sketch(ring),
        "neural render": rings.render(ring),
        "traced render": rings.trace(ring),
        "solid to cast": casting_wax(ring),
    }
    write_image(out / "ring-strip.jpg", grid([[captioned(picture, name) for name, picture in strip.items()]]))


if __name__ == "__main__":
    cyclopts.run(main)
