"""`sketchsmith ring export` and `pack`: the files for the jeweller."""

from pathlib import Path
from typing import TYPE_CHECKING

from sketchsmith.cli.parameters import ShopFile
from sketchsmith.cli.ring.output import require_output, save
from sketchsmith.cli.ring.parameters import Engine, Force

if TYPE_CHECKING:
    from sketchsmith.rings import Ring


def export(design: Path, /, *, out: Path, shop: ShopFile = None, force: Force = False) -> None:
    """Write the solid as STL, OBJ or 3MF in millimetres, or as GLB in metres."""
    from sketchsmith import rings

    require_output(out, tuple(f".{kind}" for kind in rings.MEDIA_TYPES), design)
    ring = rings.Ring.load(design)
    save(out, rings.export(ring, out.suffix, rings.Shop.load(shop)), force, _subject(ring))


def pack(
    design: Path,
    /,
    *,
    out: Path,
    note: str = "",
    engine: Engine = "neural",
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Write the order for the jeweller: a ZIP of STL, 3MF, design, picture and job sheet.

    Parameters
    ----------
    note
        Printed on the job sheet.
    engine
        Which one makes the picture.
    """
    from sketchsmith import rings

    require_output(out, (".zip",), design)
    ring = rings.Ring.load(design)
    save(out, rings.pack(ring, rings.Shop.load(shop), note=note, engine=engine), force, _subject(ring))


def _subject(ring: "Ring") -> str:
    """What makes an order or a casting file that of another design. Locks do not change the ring."""
    return ring.with_locks(()).to_json()
