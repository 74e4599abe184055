"""Pictures of a ring: at once from a trained model, or exactly from the path tracer."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture, PictureSource, read_image, resize
from sketchsmith.inference.conditions import Value
from sketchsmith.rings.design import Ring
from sketchsmith.rings.rendering.camera import FRONT, PIXEL_RANGE, PIXELS, View, require_within
from sketchsmith.rings.rendering.lighting import BACKDROP, LIGHT, LIGHT_RANGE
from sketchsmith.rings.rendering.sketches import sketch
from sketchsmith.rings.rendering.tracing import SAMPLES, Progress, trace
from sketchsmith.rings.shop import STANDARD_SHOP, Shop
from sketchsmith.utils.validation import suggest

if TYPE_CHECKING:
    from sketchsmith.inference.translator import Translator

Engine = Literal["neural", "traced"]

MODEL_PATH = Path(__file__).parent / "model" / "ring.onnx"
FRAME_RANGE = (2, 360)
MAX_TURNTABLE_PIXELS = 200_000_000


@cache
def shipped_model() -> "Translator":
    from sketchsmith.inference.translator import load  # Only the neural engine pays for ONNX Runtime.

    return load(MODEL_PATH)


def render(
    ring: Ring,
    *,
    engine: Engine = "neural",
    metal: str | None = None,
    light: float = LIGHT,
    view: View = FRONT,
    pixels: int = PIXELS,
    samples: int = SAMPLES,
    model: "Translator | None" = None,
    shop: Shop = STANDARD_SHOP,
    progress: Progress | None = None,
) -> Picture:
    """The ring in `metal`, or its own.

    `model` replaces the shipped one. `samples` and `progress` are for tracing.
    """
    if engine not in get_args(Engine):
        raise SketchsmithError(f"Unknown engine '{engine}'. {suggest(engine, get_args(Engine))}")
    if engine == "traced":
        return trace(
            ring,
            metal=metal,
            light=light,
            view=view,
            pixels=pixels,
            samples=samples,
            shop=shop,
            progress=progress,
        )
    require_within("pixels", pixels, PIXEL_RANGE)
    model = model or shipped_model()
    conditions = _conditions(model, metal or ring.metal, light, shop)
    return resize(
        model.translate(sketch(ring, view=view, pixels=model.info.size), conditions), pixels, pixels
    )


def render_sketch(
    drawing: PictureSource,
    *,
    metal: str = "silver",
    light: float = LIGHT,
    model: "Translator | None" = None,
    shop: Shop = STANDARD_SHOP,
) -> Picture:
    """Any drawing of a ring, as metal. It keeps the drawing's size, with the ring where it was drawn."""
    from sketchsmith.rings.rendering.drawings import frame_drawing  # Only drawings pay for SciPy.

    picture = read_image(drawing)
    model = model or shipped_model()
    conditions = _conditions(model, metal, light, shop)
    framed = frame_drawing(picture, model.info.size)
    if framed is None:
        return np.full(picture.shape, BACKDROP, np.uint8)
    return framed.place(model.translate(framed.sketch, conditions), picture.shape[1], picture.shape[0])


def turntable(
    ring: Ring,
    frames: int = 60,
    *,
    view: View = FRONT,
    pixels: int = PIXELS,
    progress: Progress | None = None,
    **options: Any,
) -> list[Picture]:
    """One full turn in even steps, starting from `view`. `options` are those of `render`."""
    require_within("A turntable's frames", frames, FRAME_RANGE)
    if frames * pixels**2 > MAX_TURNTABLE_PIXELS:
        raise SketchsmithError(
            f"A turntable holds at most {MAX_TURNTABLE_PIXELS:,} pixels in all. Use fewer or smaller frames."
        )
    pictures = []
    for frame in range(frames):
        turned = replace(view, turn=view.turn + 360 * frame / frames)
        pictures.append(render(ring, view=turned, pixels=pixels, **options))
        if progress:
            progress(len(pictures) / frames)
    return pictures


def _conditions(model: "Translator", metal: str, light: float, shop: Shop) -> dict[str, Value]:
    """A model trained with a fixed metal or light does not take that setting."""
    require_within("light", light, LIGHT_RANGE)
    wanted: dict[str, Value] = {"metal": shop.metal(metal).look, "light": light}
    return {
        condition.name: wanted[condition.name] for condition in model.conditions if condition.name in wanted
    }
