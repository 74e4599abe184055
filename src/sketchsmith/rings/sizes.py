"""Ring sizes as people type them. Charts disagree by half a size, so all is kept as a bore in millimetres."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from sketchsmith.errors import SketchsmithError

SizeSystem = Literal["mm", "US", "UK", "ISO", "JP"]

MIN_BORE, MAX_BORE = 11.0, 26.0

_BORE_OF: dict[str, Callable[[float], float]] = {
    "mm": lambda size: size,
    "US": lambda size: 11.63 + 0.8128 * size,
    "UK": lambda steps_from_a: (37.5 + 1.25 * steps_from_a) / math.pi,
    "ISO": lambda circumference: circumference / math.pi,
    "JP": lambda size: (size + 38) / 3,
}
_SYSTEM_WORDS = {"mm": "mm", "us": "US", "usa": "US", "uk": "UK", "au": "UK"}
_SYSTEM_WORDS |= {"iso": "ISO", "eu": "ISO", "jp": "JP", "japan": "JP"}
_SYSTEM = re.compile("|".join(sorted(_SYSTEM_WORDS, key=len, reverse=True)))
_FRACTIONS = {"¼": 0.25, "1/4": 0.25, "½": 0.5, "1/2": 0.5, "¾": 0.75, "3/4": 0.75}
_FRACTION = rf"[\s-]*(?P<fraction>{'|'.join(_FRACTIONS)}|\.5)?"
_NUMBER = re.compile(rf"(?P<whole>\d+(?:\.\d+)?){_FRACTION}")
_LETTER = re.compile(rf"(?P<letter>[a-z])(?:\s*\+\s*(?P<beyond>\d))?{_FRACTION}")
_Z = 25
_LONGEST_SIZE = 40


def parse_size(size: str | float) -> float:
    """The bore in millimetres for "US 7", "7 1/2 US", "UK N½", "ISO 54", "JP 13" or "17,3 mm".

    A bare number is taken only when a single system makes a ring of it.
    """
    return read_size(size)[0]


def read_size(size: str | float) -> tuple[float, str]:
    """The bore in millimetres, and the system that it was written in."""
    typed = str(size).strip()
    text = typed.lower().replace(",", ".").replace("size", "")
    word = _SYSTEM.search(text)
    system = _SYSTEM_WORDS[word[0]] if word else None
    text = _SYSTEM.sub("", text, count=1).strip(" :#")
    match = _LETTER.fullmatch(text) or _NUMBER.fullmatch(text) if len(typed) <= _LONGEST_SIZE else None
    is_letter = match is not None and match.re is _LETTER
    if match is None or (system is not None and is_letter != (system == "UK")):
        raise SketchsmithError(
            f"Cannot read the size {typed!r:.40}. "
            "Write it like 'US 7', 'UK N½', 'ISO 54', 'JP 13' or '17.3 mm'."
        )
    amount = _FRACTIONS.get(match["fraction"], 0.5) if match["fraction"] else 0.0
    if is_letter:
        system = "UK"
        amount += ord(match["letter"]) - ord("a") + int(match["beyond"] or 0)
    else:
        amount += float(match["whole"])
    system = system or _only_system_for(amount)
    bore = _BORE_OF[system](amount)
    if not MIN_BORE <= bore <= MAX_BORE:
        raise SketchsmithError(
            f"Size '{typed}' is a bore of {bore:.2f} mm. "
            f"Rings run from {MIN_BORE:g} to {MAX_BORE:g} mm across. "
            "For a circumference, write it like 'ISO 54'."
        )
    return round(bore, 3), system


def _only_system_for(amount: float) -> str:
    bores = {system: _BORE_OF[system](amount) for system in ("US", "ISO", "JP", "mm")}
    possible = [system for system, bore in bores.items() if MIN_BORE <= bore <= MAX_BORE]
    if len(possible) > 1:
        readings = " or ".join(
            f"'{amount:g} mm'" if system == "mm" else f"'{system} {amount:g}' ({bores[system]:.2f} mm)"
            for system in possible
        )
        raise SketchsmithError(f"Which size is {amount:g}? Write {readings}.")
    return possible[0] if possible else "mm"


def nearest_sizes(bore: float) -> dict[str, str]:
    """The nearest size in each system that has one: {"US": "7", "UK": "N½", "ISO": "54", "JP": "14"}."""

    def nearest(system: str, step: float) -> float:
        bore_of = _BORE_OF[system]
        return round((bore - bore_of(0)) / (bore_of(step) - bore_of(0))) * step

    us, uk, jp = nearest("US", 0.25), nearest("UK", 0.5), nearest("JP", 1)
    letter = chr(ord("A") + int(uk)) if uk < _Z + 1 else f"Z+{int(uk) - _Z}"
    sizes = {
        "US": f"{us:g}" if us >= 0 else "",
        "UK": letter + ("½" if uk % 1 else "") if 0 <= uk < _Z + 10 else "",
        "ISO": f"{nearest('ISO', 1):g}",
        "JP": f"{jp:g}" if jp >= 1 else "",
    }
    return {system: size for system, size in sizes.items() if size}


def describe_size(bore: float) -> str:
    """Such as "17.32 mm (US 7, UK N½, ISO 54, JP 14)"."""
    return f"{bore:.2f} mm ({', '.join(f'{system} {size}' for system, size in nearest_sizes(bore).items())})"


def size_as_ordered(bore: float, system: str) -> str:
    """Such as "UK N½". A bore that lies between that system's sizes is given in millimetres too."""
    size = nearest_sizes(bore).get(system)
    if size is None:
        return f"{bore:.2f} mm"
    with suppress(SketchsmithError):  # The nearest size may lie past the end of the range.
        if abs(parse_size(f"{system} {size}") - bore) < 0.005:
            return f"{system} {size}"
    return f"{bore:.2f} mm, nearest to {system} {size}"
