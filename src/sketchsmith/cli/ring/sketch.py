"""`sketchsmith ring sketch`."""

from pathlib import Path

from sketchsmith import images, rings
from sketchsmith.cli.ring.output import require_output, save
from sketchsmith.cli.ring.parameters import Force, Pixels, Tilt, Turn
from sketchsmith.cli.ring.sources import load_design
from sketchsmith.rings.rendering.camera import FRONT, PIXELS
from sketchsmith.rings.rendering.sketches import Style


def sketch(
    design: str,
    /,
    *,
    out: Path,
    style: Style = "depth",
    turn: Turn = FRONT.turn,
    tilt: Tilt = FRONT.tilt,
    pixels: Pixels = PIXELS,
    force: Force = False,
) -> None:
    """Draw a design in ink, as PNG or SVG.

    Parameters
    ----------
    style
        flat is solid black; knot leaves a gap where a strand passes behind; depth also shades by distance.
    """
    require_output(out, (".svg", *images.FORMATS), design)
    ring, view = load_design(design), rings.View(turn, tilt)
    if out.suffix.lower() == ".svg":
        save(out, rings.sketch_svg(ring, style, view=view, pixels=pixels), force)
    else:
        save(out, images.encode_image(rings.sketch(ring, style, view=view, pixels=pixels), out.suffix), force)
