"""Catalogue pictures of a whole folder of designs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import FORMATS, encode_image
from sketchsmith.rings.design import Ring
from sketchsmith.rings.rendering.backgrounds import Background
from sketchsmith.rings.rendering.camera import FRONT, View
from sketchsmith.rings.rendering.pictures import Engine, render
from sketchsmith.rings.rendering.tracing import Progress
from sketchsmith.rings.shop import STANDARD_SHOP, Shop
from sketchsmith.utils.files import PathLike, is_clutter
from sketchsmith.utils.outputs import Outputs

_WITH_ALPHA = ("PNG", "WEBP", "TIFF")


def require_format(suffix: str, background: Background) -> None:
    if suffix.lower() not in FORMATS:
        raise SketchsmithError(f"Cannot write a picture as '{suffix}'. Use one of {', '.join(FORMATS)}.")
    if background == "transparent" and FORMATS[suffix.lower()] not in _WITH_ALPHA:
        raise SketchsmithError(f"A {suffix} file cannot hold a transparent ground. Use .png, .webp or .tif.")


def render_folder(
    folder: PathLike,
    out: PathLike,
    *,
    views: Mapping[str, View] | None = None,
    format: str = "png",
    engine: Engine | None = None,
    background: Background = "table",
    metal: str | None = None,
    shop: Shop = STANDARD_SHOP,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> list[Path]:
    """Write NAME.png for each design, or NAME-VIEW.png for each of `views`. `options` are `render`'s.

    Every design is read before the first picture is made, so a bad one wastes no time.
    """
    suffix = f".{format.removeprefix('.')}"
    require_format(suffix, background)
    files = [file for file in sorted(Path(folder).iterdir()) if not is_clutter(file.name)]
    designs = {file: Ring.load(file) for file in files if file.suffix.lower() == ".json"}
    if not designs:
        raise SketchsmithError(f"{folder} holds no ring designs (.json).")
    for file, ring in designs.items():
        try:
            shop.metal(metal or ring.metal)
        except SketchsmithError as error:
            raise SketchsmithError(f"{file}: {error}") from error
    endings = {f"-{name}": view for name, view in views.items()} if views else {"": FRONT}
    outputs, written = Outputs(force), []
    for file, ring in designs.items():
        for ending, view in endings.items():
            picture = render(
                ring, engine=engine, view=view, background=background, metal=metal, shop=shop, **options
            )
            written.append(
                outputs.write(Path(out, file.stem + ending + suffix), encode_image(picture, suffix))
            )
            if progress:
                progress(len(written) / (len(designs) * len(endings)))
    return written
