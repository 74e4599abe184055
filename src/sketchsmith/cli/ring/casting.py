"""`sketchsmith ring export` and `pack`: the files for the jeweller."""

from pathlib import Path

from sketchsmith import rings
from sketchsmith.cli.parameters import ShopFile
from sketchsmith.cli.ring.output import require_output, save
from sketchsmith.cli.ring.parameters import Force
from sketchsmith.cli.ring.sources import load_design
from sketchsmith.rings.rendering.pictures import Engine


def export(design: str, /, *, out: Path, shop: ShopFile = None, force: Force = False) -> None:
    """Write the solid as STL, OBJ or 3MF in millimetres or GLB in metres, or its centre curves as DXF."""
    require_output(out, tuple(f".{kind}" for kind in rings.EXPORT_FORMATS), design)
    ring = load_design(design)
    save(out, rings.export(ring, out.suffix, rings.Shop.load(shop)), force, _subject(ring))


def pack(
    design: str,
    /,
    *,
    out: Path,
    note: str = "",
    engine: Engine = "neural",
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Write the order for the jeweller: a ZIP of STL, 3MF, curves, design, picture and job sheet.

    Parameters
    ----------
    note
        Printed on the job sheet.
    engine
        Which one makes the picture.
    """
    require_output(out, (".zip",), design)
    ring = load_design(design)
    save(out, rings.pack(ring, rings.Shop.load(shop), note=note, engine=engine), force, _subject(ring))


def _subject(ring: rings.Ring) -> str:
    """What makes an order or a casting file that of another design. Locks do not change the ring."""
    return ring.with_locks(()).to_json()
