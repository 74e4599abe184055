"""`sketchsmith ring new`, `edit` and `vary`: the commands that write a design."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sketchsmith.cli.parameters import ShopFile
from sketchsmith.cli.ring.output import require_output
from sketchsmith.cli.ring.parameters import Force
from sketchsmith.utils.outputs import write_output

if TYPE_CHECKING:
    from sketchsmith.rings import Ring


def new(
    *,
    out: Path,
    seed: int | None = None,
    size: str = "US 7",
    strands: int = 3,
    wire: float = 1.5,
    height: float = 10.0,
    points: int = 7,
    degree: int = 3,
    metal: str = "silver",
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Draw a random ring that can be cast.

    Parameters
    ----------
    out
        The design file to write, RING.json.
    seed
        The same seed and settings give the same ring.
    size
        Such as "US 7", "UK N½", "ISO 54", "JP 13" or "17.3 mm".
    strands
        Closed wires, 1 to 5.
    wire
        The wire's thickness in millimetres.
    height
        The ring's length along the finger in millimetres.
    points
        Control points of each strand, 5 to 21. More is wavier.
    degree
        Of the splines, 2 to 5. Higher is smoother.
    metal
        Such as silver, yellow-gold, rose-gold, white-gold, platinum or brass.
    """
    from sketchsmith.rings import Ring, Shop

    ring = Ring.random(
        seed,
        size=size,
        height=height,
        wire=wire,
        strands=strands,
        points=points,
        degree=degree,
        metal=metal,
        shop=Shop.load(shop),
    )
    _save_design(ring, out, force)


def edit(
    design: Path,
    /,
    *,
    out: Path,
    size: str | None = None,
    strands: int | None = None,
    wire: float | None = None,
    height: float | None = None,
    points: int | None = None,
    metal: str | None = None,
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Resize a design or change its metal, and repair it if need be. The options are those of `new`."""
    from sketchsmith.rings import Ring, Shop

    ring = Ring.load(design).resized(
        size, height=height, wire=wire, strands=strands, points=points, metal=metal, shop=Shop.load(shop)
    )
    _save_design(ring, out, force)


def vary(
    design: Path,
    /,
    *,
    out: Path,
    seed: int | None = None,
    amount: float = 0.3,
    lock: Annotated[list[int] | None, Parameter(consume_multiple=True, negative=())] = None,
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Make another ring like this one.

    Parameters
    ----------
    amount
        From 0, the same ring, to 1, a new one.
    lock
        Strands to keep as they are, counted from 1. Otherwise the design's own locks hold.
    """
    from sketchsmith.rings import Ring, Shop

    ring = Ring.load(design)
    if lock is not None:
        ring = ring.with_locks(number - 1 for number in lock)
    _save_design(ring.varied(seed, amount, shop=Shop.load(shop)), out, force)


def _save_design(ring: "Ring", out: Path, force: bool) -> None:
    from sketchsmith.rings import describe_size

    require_output(out, (".json",))
    design = ring.to_json()
    write_output(out, design, force=force, subject=design)
    print(
        f"Wrote {out}: size {describe_size(ring.bore)}, {ring.height:g} mm high, "
        f"{ring.wire:g} mm {ring.metal} wire."
    )
