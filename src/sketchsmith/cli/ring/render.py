"""`sketchsmith ring render`."""

from pathlib import Path

from sketchsmith.cli.parameters import ShopFile
from sketchsmith.cli.ring.output import progress_bar, require_output, save
from sketchsmith.cli.ring.parameters import Engine, Force, Pixels, Tilt, Turn
from sketchsmith.errors import SketchsmithError

_SECONDS_PER_TURN = 5.0
_SHORTEST_FRAME = 0.02  # Browsers slow down a GIF with shorter frames.
_ANIMATION_SUFFIXES = (".gif", ".webp", ".png")


def render(
    source: Path,
    /,
    *,
    out: Path,
    engine: Engine = "neural",
    metal: str | None = None,
    light: float = -30.0,
    turntable: int | None = None,
    turn: Turn = 0.0,
    tilt: Tilt = 30.0,
    pixels: Pixels = 400,
    samples: int = 64,
    model: Path | None = None,
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Picture a design, or any sketch of a ring, in metal.

    Parameters
    ----------
    source
        A design, RING.json, or a picture of a sketch. A sketch's render has the sketch's size.
    engine
        neural is an instant preview; traced is exact, and needs the 'trace' extra.
    metal
        Otherwise the design's own, or silver for a sketch.
    light
        Degrees that the key light stands to the camera's right, -60 to 60.
    turntable
        Write a full turn in this many frames, as an animated GIF, WebP or PNG.
    samples
        Paths traced for each pixel.
    model
        A run folder or ONNX file to use in place of the shipped model.
    """
    from sketchsmith import images, rings

    require_output(out, tuple(images.FORMATS) if turntable is None else _ANIMATION_SUFFIXES, source)
    options: dict = {"light": light, "shop": rings.Shop.load(shop)}
    if model is not None:
        from sketchsmith.inference.translator import load

        options["model"] = load(model)
    view = rings.View(turn, tilt)
    if source.suffix.lower() != ".json":
        if engine == "traced" or turntable is not None or (view, pixels) != (rings.View(), 400):
            raise SketchsmithError(
                "A sketch has no solid, so --engine traced, --turntable, --turn, --tilt and --pixels "
                "need a design, RING.json."
            )
        picture = rings.render_sketch(source, metal=metal or "silver", **options)
        save(out, images.encode_image(picture, out.suffix), force)
        return
    ring = rings.Ring.load(source)
    options |= {"engine": engine, "metal": metal, "view": view, "pixels": pixels, "samples": samples}
    if turntable is not None:
        with progress_bar("Turning") as progress:
            frames = rings.turntable(ring, turntable, progress=progress, **options)
        seconds = max(_SECONDS_PER_TURN / turntable, _SHORTEST_FRAME)
        save(out, images.encode_animation(frames, seconds, out.suffix), force)
    elif engine == "traced":
        with progress_bar("Tracing") as progress:
            picture = rings.render(ring, progress=progress, **options)
        save(out, images.encode_image(picture, out.suffix), force)
    else:
        save(out, images.encode_image(rings.render(ring, **options), out.suffix), force)
