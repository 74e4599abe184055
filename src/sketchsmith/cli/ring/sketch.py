"""`sketchsmith ring sketch`."""

from pathlib import Path
from typing import Literal

from sketchsmith.cli.ring.output import require_output, save
from sketchsmith.cli.ring.parameters import Force, Pixels, Tilt, Turn


def sketch(
    design: Path,
    /,
    *,
    out: Path,
    style: Literal["flat", "knot", "depth"] = "depth",
    turn: Turn = 0.0,
    tilt: Tilt = 30.0,
    pixels: Pixels = 400,
    force: Force = False,
) -> None:
    """Draw a design in ink, as PNG or SVG.

    Parameters
    ----------
    style
        flat is solid black; knot leaves a gap where a strand passes behind; depth also shades by distance.
    """
    from sketchsmith import images, rings

    require_output(out, (".svg", *images.FORMATS), design)
    ring, view = rings.Ring.load(design), rings.View(turn, tilt)
    if out.suffix.lower() == ".svg":
        save(out, rings.sketch_svg(ring, style, view=view, pixels=pixels), force)
    else:
        save(out, images.encode_image(rings.sketch(ring, style, view=view, pixels=pixels), out.suffix), force)
