"""`sketchsmith ring fit`."""

import sys
from contextlib import redirect_stdout
from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sketchsmith import rings
from sketchsmith.cli.parameters import ShopFile
from sketchsmith.cli.ring.design import save_design
from sketchsmith.cli.ring.output import require_output
from sketchsmith.cli.ring.parameters import Force


def fit(
    drawing: Path,
    /,
    *,
    out: Path,
    size: str | None = None,
    metal: str | None = None,
    strands: int | None = None,
    tilt: float | None = None,
    wire: float | None = None,
    json: Annotated[bool, Parameter(negative=())] = False,
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Turn a drawing of a ring, or a photo of one, into a design that can be cast.

    Parameters
    ----------
    out
        The design file to write, RING.json.
    size
        As for `new`.
    metal
        As for `new`.
    strands
        How many closed wires are drawn. Otherwise they are counted.
    tilt
        Degrees that the eye was above the table, 15 to 60. Otherwise the tilt that gives the lowest band.
    wire
        Its thickness in millimetres. Otherwise as drawn, or as thick as it must be.
    json
        Print one JSON object, with the tilt, the turn and the overlap with the ink.
    """
    require_output(out, (".json",), str(drawing))
    found = rings.fit(
        drawing, size=size, metal=metal, strands=strands, tilt=tilt, wire=wire, shop=rings.Shop.load(shop)
    )
    ring = found.ring
    if json:
        with redirect_stdout(sys.stderr):
            save_design(ring, out, force)
        figures = {name: getattr(found, name) for name in ("tilt", "turn", "roll", "overlap", "notice")}
        sizes = {"strands": len(ring.strands), "bore": ring.bore, "height": ring.height, "wire": ring.wire}
        print(dumps(figures | sizes, indent=2))
    else:
        save_design(ring, out, force)
        match = f"From a tilt of {found.tilt:g} degrees, it matches {found.overlap:.0%} of the drawing."
        print(f"{match} {found.notice}".strip())
