"""`sketchsmith ring new`, `edit` and `vary`: the commands that write a design."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sketchsmith.cli.parameters import ShopFile
from sketchsmith.cli.ring.output import require_output
from sketchsmith.cli.ring.parameters import Force
from sketchsmith.cli.ring.sources import load_design
from sketchsmith.rings import PATTERNS, RANGES, Ring, Shop, describe_size
from sketchsmith.rings.options import DEFAULT_AMOUNT, DEFAULT_DEGREE, DEFAULT_POINTS, DEFAULT_SIZE
from sketchsmith.utils.outputs import write_output


def _within(meaning: str, name: str, usual: float | None = None) -> Parameter:
    least, most = RANGES[name]
    default = "" if usual is None else f" A new random ring has {usual:g}."
    return Parameter(help=f"{meaning}, {least:g} to {most:g}.{default}")


_RANDOM = PATTERNS["random"]
_SIZE = f'Such as "UK N½", "ISO 54", "JP 13" or "17.3 mm". A new ring is "{DEFAULT_SIZE}".'
_METAL = 'Such as silver, 925, "14k yellow gold", "18ct rose" or platinum. A new ring has the shop\'s first.'


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Settings:
    """What `new` and `edit` both take. The library decides those that are left out."""

    size: Annotated[str | None, Parameter(help=_SIZE)] = None
    metal: Annotated[str | None, Parameter(help=_METAL)] = None
    pattern: Annotated[str | None, Parameter(help=f"One of {', '.join(PATTERNS)}.")] = None
    strands: Annotated[int | None, _within("Closed wires", "strands", _RANDOM.strands)] = None
    wire: Annotated[float | None, _within("The wire's thickness in millimetres", "wire", _RANDOM.wire)] = None
    height: Annotated[float | None, _within("Millimetres along the finger", "height", _RANDOM.height)] = None
    points: Annotated[int | None, _within("How wavy a random ring is", "points", DEFAULT_POINTS)] = None
    repeats: Annotated[int | None, _within("A pattern's waves round the ring", "repeats")] = None
    pad: Annotated[
        bool | None, Parameter(negative="--no-pad", help="A flat place inside the back, for the hallmark.")
    ] = None
    engraving: Annotated[str | None, Parameter(help="Text for the laser. It adds the pad.")] = None


_UNSTATED = Settings()


def new(
    *,
    out: Path,
    seed: int | None = None,
    settings: Settings = _UNSTATED,
    degree: Annotated[int, _within("Of the splines. Higher is smoother", "degree")] = DEFAULT_DEGREE,
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Draw a ring that can be cast, at random or in a pattern.

    Parameters
    ----------
    out
        The design file to write, RING.json.
    seed
        The same seed and settings give the same ring.
    """
    save_design(Ring.random(seed, degree=degree, shop=Shop.load(shop), **vars(settings)), out, force)


def edit(
    design: str, /, *, out: Path, settings: Settings = _UNSTATED, shop: ShopFile = None, force: Force = False
) -> None:
    """Change a design's settings, and repair it if need be."""
    edited = load_design(design).edited(shop=Shop.load(shop), **vars(settings))
    save_design(edited.ring, out, force)
    if edited.notice:
        print(edited.notice)


def vary(
    design: str,
    /,
    *,
    out: Path,
    seed: int | None = None,
    amount: float = DEFAULT_AMOUNT,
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
    ring = load_design(design)
    if lock is not None:
        ring = ring.with_locks(number - 1 for number in lock)
    save_design(ring.varied(seed, amount, shop=Shop.load(shop)), out, force)


def save_design(ring: Ring, out: Path, force: bool) -> None:
    require_output(out, (".json",))
    design = ring.to_json()
    write_output(out, design, force=force, subject=design)
    print(
        f"Wrote {out}: size {describe_size(ring.bore)}, {ring.height:g} mm high, "
        f"{ring.wire:g} mm {ring.metal} wire."
    )
