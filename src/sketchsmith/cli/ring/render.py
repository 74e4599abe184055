"""`sketchsmith ring render`."""

from dataclasses import replace
from os.path import isdir
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from sketchsmith import images, rings
from sketchsmith.cli.parameters import ShopFile
from sketchsmith.cli.ring.output import progress_bar, require_output, save
from sketchsmith.cli.ring.parameters import Force, Pixels
from sketchsmith.cli.ring.sources import is_design, load_design
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.rendering.backgrounds import Background
from sketchsmith.rings.rendering.camera import FRONT, PIXELS
from sketchsmith.rings.rendering.folders import require_format
from sketchsmith.rings.rendering.pictures import Engine
from sketchsmith.rings.rendering.tracing import SAMPLES
from sketchsmith.utils.validation import suggest

_SECONDS_PER_TURN = 5.0
_SHORTEST_FRAME = 0.02  # Browsers slow down a GIF with shorter frames.
_ANIMATION_SUFFIXES = (".gif", ".webp", ".png")


def render(
    source: str,
    /,
    *,
    out: Path,
    engine: Engine | None = None,
    metal: str | None = None,
    view: Annotated[list[str] | None, Parameter(consume_multiple=True, negative=())] = None,
    background: Background = "table",
    light: float = rings.LIGHT,
    turntable: int | None = None,
    turn: float | None = None,
    tilt: float | None = None,
    pixels: Pixels = PIXELS,
    samples: int = SAMPLES,
    format: str | None = None,
    model: Path | None = None,
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Picture a design, a folder of designs, or any sketch of a ring, in metal.

    Parameters
    ----------
    source
        RING.json, a folder of them, or a picture of a sketch. A sketch's render has the sketch's size.
    out
        The picture to write, or for a folder of designs a folder.
    engine
        neural is an instant preview; traced is exact, and needs the 'trace' extra.
        Otherwise neural, for the views that it knows.
    metal
        Otherwise the design's own, or the shop's first for a sketch.
    view
        angled, upright, top or side. A folder can take several.
    light
        Degrees that the key light stands to the camera's right, -60 to 60.
    turntable
        Write a full turn in this many frames, as an animated GIF, WebP or PNG.
    turn
        Degrees that the ring is turned, in place of the view's own.
    tilt
        Degrees that the camera stands above the table, 0 to 90, in place of the view's own.
    samples
        Paths traced for each pixel.
    format
        Of a folder's pictures, such as jpg or webp. Otherwise png.
    model
        A run folder or ONNX file to use in place of the shipped model.
    """
    options: dict[str, Any] = {"metal": metal, "light": light, "shop": rings.Shop.load(shop)}
    if model is not None:
        from sketchsmith.inference.translator import load

        options["model"] = load(model)
    views = _views(view, turn, tilt)
    framing: dict[str, Any] = {
        "engine": engine,
        "pixels": pixels,
        "samples": samples,
        "background": background,
    }

    if isdir(source):  # noqa: PTH112  Path.is_dir raises on a name as long as a share link.
        if turntable is not None:
            raise SketchsmithError("A turntable takes one design, not a folder.")
        with progress_bar("Rendering") as progress:
            written = rings.render_folder(
                source,
                out,
                views=views,
                format=format or "png",
                force=force,
                progress=progress,
                **options | framing,
            )
        print(f"Wrote {len(written)} picture{'s' * (len(written) != 1)} to {out}")
        return

    if format is not None or len(views) > 1:
        raise SketchsmithError("--format and several views are for a folder of designs.")
    require_output(out, tuple(images.FORMATS) if turntable is None else _ANIMATION_SUFFIXES, source)
    require_format(out.suffix, background)
    if not is_design(source):
        if engine == "traced" or turntable is not None or views or (pixels, background) != (PIXELS, "table"):
            raise SketchsmithError(
                "A sketch has no solid, so --engine traced, --turntable, --view, --turn, --tilt, "
                "--background and --pixels need a design, RING.json."
            )
        save(out, images.encode_image(rings.render_sketch(source, **options), out.suffix), force)
        return

    ring = load_design(source)
    options |= framing | {"view": next(iter(views.values()), FRONT)}
    with progress_bar("Rendering") as progress:
        if turntable is None:
            content = images.encode_image(rings.render(ring, progress=progress, **options), out.suffix)
        else:
            frames = rings.turntable(ring, turntable, progress=progress, **options)
            seconds = max(_SECONDS_PER_TURN / turntable, _SHORTEST_FRAME)
            content = images.encode_animation(frames, seconds, out.suffix)
    save(out, content, force)


def _views(names: list[str] | None, turn: float | None, tilt: float | None) -> dict[str, rings.View]:
    """Those that were asked for, by name. It is empty if the camera was left alone."""
    angles: dict[str, Any] = {
        key: angle for key, angle in (("turn", turn), ("tilt", tilt)) if angle is not None
    }
    for name in names or ():
        if name not in rings.VIEWS:
            raise SketchsmithError(f"Unknown view {name!r:.40}. {suggest(name, rings.VIEWS)}")
    return {name: replace(rings.VIEWS[name], **angles) for name in names or ["angled"] * bool(angles)}
