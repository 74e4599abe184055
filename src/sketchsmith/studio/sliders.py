"""What the page's controls may offer for a design, so that every position gives a ring that can be made."""

import math
from typing import Any

from pydantic import BaseModel

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Ring, Shop
from sketchsmith.rings.geometry.pad import PAD_HEIGHT
from sketchsmith.rings.options import OutOfRange

_STRONGER = 1.06  # Strength goes with the fourth power of the wire.
_HALVINGS = 4
_NAMES = {"bore": "the size", "points": "the Waviness"}


class Slider(BaseModel):
    value: float
    least: float
    most: float


def _values(ring: Ring) -> dict[str, float]:
    values = {"strands": len(ring.strands), "points": ring.points, "repeats": ring.repeats}
    lengths = {"bore": ring.bore, "height": ring.height, "wire": ring.wire}
    return {name: value for name, value in (values | lengths).items() if value is not None}


def sliders_of(ring: Ring, shop: Shop) -> dict[str, Slider]:
    """The shop's ranges, narrowed by the design's metal, pattern, locks and other lengths."""
    room = PAD_HEIGHT * ring.pad
    floors = {
        "strands": max(rings.PATTERNS[ring.pattern].min_strands, len(ring.locks)),
        "height": ring.wire + room,
        "wire": shop.metal(ring.metal).min_wire,
    }
    return {
        name: Slider(
            value=value,
            least=max(shop.ranges[name][0], floors.get(name, 0)),
            most=min(shop.ranges[name][1], ring.height - room if name == "wire" else math.inf),
        )
        for name, value in _values(ring).items()
        if name != "bore"
    }


def nearest_edit(ring: Ring, asked: dict[str, Any], shop: Shop) -> rings.Edit:
    """As `Ring.edited`, but what cannot be made gives way to the nearest that can, and the notice says so."""
    present = _values(ring)
    numbers = {name: value for name, value in asked.items() if name in present}
    settings = _offered(ring, asked, shop)
    for tries_left in range(_HALVINGS, -1, -1):
        try:
            edit = _strong_enough(ring, settings, shop)
            break
        except SketchsmithError as error:
            if isinstance(error, OutOfRange) or len(asked) != 1 or not numbers or not tries_left:
                raise
            [name] = numbers
            halfway = (settings[name] + present[name]) / 2
            towards = math.floor if halfway > present[name] else math.ceil
            settings[name] = towards(halfway) if isinstance(present[name], int) else round(halfway, 2)

    made = _values(edit.ring)
    changes = [
        f"{_NAMES.get(name, f'the {name}')} is {made[name]:g}{' mm' * isinstance(made[name], float)}"
        for name, value in (present | numbers).items()
        if name in made and (made[name] if name == "wire" else settings.get(name, value)) != value
    ]
    notice = f"So that this ring can be made, {' and '.join(changes)}." if changes else ""
    return rings.Edit(edit.ring, f"{notice} {edit.notice}".strip())


def _offered(ring: Ring, asked: dict[str, Any], shop: Shop) -> dict[str, Any]:
    """The settings, with whatever else must change for the shop, the metal or the pad."""
    settings = dict(asked)
    if ring.pattern not in shop.patterns:
        settings.setdefault("pattern", shop.patterns[0])
    if ring.engraving and not shop.choices.engraving:
        settings.setdefault("engraving", "")
    values = _values(ring) | settings
    has_pad = settings.get("pad", ring.pad or bool(settings.get("engraving")))
    wire = max(values["wire"], shop.metal(settings.get("metal", ring.metal)).min_wire)
    floors = {"wire": wire, "height": math.ceil(round(100 * (wire + PAD_HEIGHT * has_pad), 6)) / 100}
    for name in _values(ring):
        least, most = shop.ranges[name]
        nearest = min(max(values[name], least, floors.get(name, 0)), most)
        is_redrawn = name in ("points", "repeats") and settings.get("pattern", ring.pattern) != ring.pattern
        if nearest != values[name] and not is_redrawn:
            if name == "bore":
                settings.setdefault("size", f"{nearest} mm")
            else:
                settings[name] = nearest
    return settings


def _strong_enough(ring: Ring, settings: dict[str, Any], shop: Shop) -> rings.Edit:
    wire = settings.get("wire", ring.wire)
    while True:
        try:
            return ring.edited(**settings | {"wire": wire}, shop=shop)
        except rings.TooWeak:
            wire = math.ceil(20 * wire * _STRONGER) / 20
            if wire > min(shop.ranges["wire"][1], settings.get("height", ring.height)):
                raise
