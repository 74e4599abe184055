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
from sketchsmith.rings.geometry.curves import Floats
from sketchsmith.rings.metals import REFLECTANCE, Look, Metal
from sketchsmith.rings.rendering import backgrounds
from sketchsmith.rings.rendering.backgrounds import Background
from sketchsmith.rings.rendering.buffers import CHANNELS, Buffers
from sketchsmith.rings.rendering.camera import (
    FRONT,
    PIXEL_RANGE,
    PIXELS,
    TILT_RANGE,
    Camera,
    View,
    require_within,
)
from sketchsmith.rings.rendering.finishing import finish
from sketchsmith.rings.rendering.lighting import BACKDROP, LIGHT, LIGHT_RANGE
from sketchsmith.rings.rendering.shading import DRAFT_LOOK
from sketchsmith.rings.rendering.sketches import sketch
from sketchsmith.rings.rendering.tracing import SAMPLES, Progress, trace
from sketchsmith.rings.shop import STANDARD_SHOP, Shop
from sketchsmith.utils.validation import suggest

if TYPE_CHECKING:
    from sketchsmith.inference.translator import Translator

Engine = Literal["neural", "traced"]

SKETCH_MODEL = Path(__file__).parent / "model" / "ring.onnx"
DESIGN_MODEL = SKETCH_MODEL.with_name("design.onnx")
FRAME_RANGE = (2, 360)
MAX_TURNTABLE_PIXELS = 200_000_000

_LEAST_DRAFT = 400  # Pixels. Smaller pictures are reduced from this.
_PALEST_INK = 60  # Grey levels below white, in a depth sketch.


def shipped_model() -> Translator:
    """The network that turns a sketch into metal."""
    return _loaded(SKETCH_MODEL)


@cache
def _loaded(path: Path) -> Translator:
    from sketchsmith.inference.translator import load  # Only the neural engine pays for ONNX Runtime.

    return load(path)


def render(
    ring: Ring,
    *,
    engine: Engine | None = "neural",
    metal: str | None = None,
    light: float = LIGHT,
    view: View = FRONT,
    pixels: int = PIXELS,
    samples: int = SAMPLES,
    background: Background = "table",
    model: Translator | None = None,
    shop: Shop = STANDARD_SHOP,
    progress: Progress | None = None,
) -> Picture:
    """The ring in `metal`, or its own. With a transparent `background` the picture is RGBA.

    An `engine` of None is neural for the views that the model knows, and traced for the others.
    `model` replaces the shipped one, and may take sketches or buffers.
    `samples` and `progress` are for tracing.
    """
    engine = engine or engine_for(view)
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
            background=background,
            shop=shop,
            progress=progress,
        )
    if engine_for(view) != "neural":
        raise SketchsmithError(
            f"The neural render needs a ring that lies flat, and a tilt from {TILT_RANGE[0]:g} to "
            f"{TILT_RANGE[1]:g}. Trace other views."
        )
    require_within("pixels", pixels, PIXEL_RANGE)
    require_within("light", light, LIGHT_RANGE)
    backgrounds.require_known_background(background)
    model, alloy = model or _loaded(DESIGN_MODEL), shop.metal(metal or ring.metal)
    if not _takes_buffers(model):
        return _from_sketch(ring, model, alloy, light, view, pixels, background)
    buffers = Buffers(
        ring, Camera(ring, view, max(pixels, _LEAST_DRAFT)), light, model.session.placement.cores
    )
    return finish(
        buffers, model, _conditions(model, DRAFT_LOOK, light), alloy.reflectance, background, pixels
    )


def _takes_buffers(model: Translator) -> bool:
    return model.info.input.channels == len(CHANNELS)


def _from_sketch(
    ring: Ring,
    model: Translator,
    alloy: Metal,
    light: float,
    view: View,
    pixels: int,
    background: Background,
) -> Picture:
    drawn = sketch(ring, view=view, pixels=model.info.size)
    picture = resize(model.translate(drawn, _conditions(model, alloy.look, light)).samples, pixels, pixels)
    if background == "table" and alloy.colour is None:
        return picture
    cover = 1 - sketch(ring, "flat", view=view, pixels=pixels)[..., :1] / 255
    picture = _tinted(picture, cover, alloy, model)
    if background == "table":
        return picture
    # The model paints its own table, which is taken out of the pixels at the wire's edge.
    shade = backgrounds.shadow(ring, Camera(ring, view, pixels))
    colour = (backgrounds.to_linear(picture) - (1 - cover) * backgrounds.table(shade)) / cover.clip(1e-3)
    return backgrounds.compose(colour.clip(0, 1), cover, shade, background)


def engine_for(view: View) -> Engine:
    return "neural" if not view.upright and TILT_RANGE[0] <= view.tilt <= TILT_RANGE[1] else "traced"


def render_sketch(
    drawing: PictureSource,
    *,
    metal: str | None = None,
    light: float = LIGHT,
    model: Translator | None = None,
    shop: Shop = STANDARD_SHOP,
) -> Picture:
    """Any drawing of a ring, as metal. It keeps the drawing's size, with the ring where it was drawn."""
    from sketchsmith.rings.rendering.drawings import frame_drawing  # Only drawings pay for SciPy.

    picture = read_image(drawing)
    model, alloy = model or shipped_model(), shop.metal(metal or shop.default_metal)
    if _takes_buffers(model):
        raise SketchsmithError("This model takes a design's buffers, so it cannot render a drawing.")
    require_within("light", light, LIGHT_RANGE)
    conditions = _conditions(model, alloy.look, light)
    framed = frame_drawing(picture, model.info.size)
    if framed is None:
        return np.full(picture.shape, BACKDROP, np.uint8)
    cover = np.minimum((255 - framed.sketch[..., :1]) / _PALEST_INK, 1)
    rendered = _tinted(model.translate(framed.sketch, conditions).samples, cover, alloy, model)
    return framed.place(rendered, picture.shape[1], picture.shape[0])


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


def _conditions(model: Translator, look: Look, light: float) -> dict[str, Value]:
    """A model trained with a fixed metal or light does not take that setting."""
    wanted: dict[str, Value] = {"metal": look, "light": light}
    return {
        condition.name: wanted[condition.name] for condition in model.conditions if condition.name in wanted
    }


def _tinted(picture: Picture, cover: Floats, alloy: Metal, model: Translator) -> Picture:
    """A model of sketches knows only the looks. An alloy's own colour is laid over that of its look."""
    if alloy.colour is None or all(condition.name != "metal" for condition in model.conditions):
        return picture
    inked = cover[..., 0] > 0
    linear, look = backgrounds.to_linear(picture[inked]) + 1e-4, np.array(REFLECTANCE[alloy.look])
    # Gold is paler at a glance, and deeper where it mirrors itself. So is the change of colour.
    warmth = np.log(look[0] / look[2])
    depth = (np.log(linear[:, :1] / linear[:, 2:]) / warmth).clip(0, 2) if warmth > 0.5 else 1
    tinted = picture.copy()
    tinted[inked] = backgrounds.to_srgb(linear * (alloy.colour / look) ** (depth * cover[inked]))
    return tinted
