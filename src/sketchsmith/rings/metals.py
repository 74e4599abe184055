"""Metals, and their names as people type them."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import Field

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.validation import Schema, suggest

Look = Literal["silver", "yellow-gold", "rose-gold", "platinum"]
LOOKS: tuple[Look, ...] = get_args(Look)

Colour = tuple[float, float, float]
_Share = Annotated[float, Field(gt=0, le=1)]

# Each look's linear reflectance, face on.
REFLECTANCE: dict[Look, Colour] = {
    "silver": (0.90, 0.91, 0.93),
    "yellow-gold": (1.0, 0.69, 0.28),
    "rose-gold": (0.97, 0.58, 0.42),
    "platinum": (0.66, 0.64, 0.62),
}


class Metal(Schema):
    label: str
    look: Look
    colour: tuple[_Share, _Share, _Share] | None = Field(default=None, description="linear RGB reflectance")
    density: float = Field(gt=0, le=25, description="g/cm3")
    min_wire: float = Field(default=1.2, gt=0, description="mm")
    price_per_gram: float | None = Field(default=None, ge=0)
    labour: float | None = Field(default=None, ge=0, description="in place of the shop's")
    fees: float = Field(default=0.0, ge=0, description="once a ring, such as casting and hallmarking")

    @property
    def reflectance(self) -> Colour:
        return self.colour or REFLECTANCE[self.look]


# Densities are JewelCraft's. Other tables differ by a few percent. Colours are chosen by eye.
STANDARD_METALS = {
    name: {"label": label, "look": look, "colour": colour, "density": density, "min_wire": min_wire}
    for name, label, look, colour, density, min_wire in (
        ("silver", "Sterling silver", "silver", None, 10.36, 1.2),
        ("yellow-gold", "18k yellow gold", "yellow-gold", None, 15.53, 1.0),
        ("yellow-gold-14k", "14k yellow gold", "yellow-gold", (0.97, 0.76, 0.44), 13.05, 1.0),
        ("rose-gold", "18k rose gold", "rose-gold", None, 15.02, 1.0),
        ("rose-gold-14k", "14k rose gold", "rose-gold", (0.96, 0.62, 0.51), 13.03, 1.0),
        ("white-gold", "18k palladium white gold", "platinum", (0.78, 0.73, 0.63), 15.66, 1.0),
        ("white-gold-14k", "14k palladium white gold", "platinum", (0.78, 0.76, 0.72), 14.60, 1.0),
        ("platinum", "Platinum 950", "platinum", None, 20.7, 1.0),
        ("brass", "Brass", "yellow-gold", (0.78, 0.58, 0.22), 8.75, 1.2),
    )
}

_LONGEST_NAME = 80
_CARATS = {"333": 8, "375": 9, "416": 10, "417": 10, "583": 14, "585": 14, "750": 18, "916": 22, "917": 22}
_CARAT = re.compile(r"(?<!\d)(\d\d?) ?(?:[ck]arats?|kt|ct|k|c)(?:([ywr])g?)?(?![a-z])")
_HUES = {"y": "yellow", "w": "white", "r": "rose"}
_SYNONYMS = {
    "sterling": "silver 925",
    "ag": "silver",
    "au": "gold",
    "pt": "platinum",
    "plat": "platinum",
    "red": "rose",
    "pink": "rose",
    "solid": "",
} | {f"{letter}g": f"{hue} gold" for letter, hue in _HUES.items()}


class _Name(NamedTuple):
    words: frozenset[str]
    carat: int | None


def _read(text: str) -> _Name:
    text = re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text).casefold())
    stated = _CARAT.search(text)
    carats = {int(stated[1])} if stated else set()
    text = _CARAT.sub(lambda match: f" {_HUES.get(match[2], '')} ", text, count=1)
    words: set[str] = set()
    for word in re.findall(r"\d+|[^\W\d]+", text):
        # A fineness that contradicts the carat stays as a word, which then matches nothing.
        if word in _CARATS and carats <= {_CARATS[word]}:
            carats.add(_CARATS[word])
        else:
            words.update(_SYNONYMS.get(word, word).split())
    return _Name(frozenset(words | {"gold"} if carats else words), min(carats, default=None))


def find_metal(typed: str, metals: Mapping[str, Metal]) -> str:
    """The key in `metals` for a name such as "sterling", "925", "14k yellow gold", "18ct" or "750"."""
    if typed in metals:
        return typed
    wanted = _read(typed[:_LONGEST_NAME])
    for key, standard in STANDARD_METALS.items():
        if key in metals and wanted == _read(key):
            return key
        if typed == key:  # A design's own metal keeps its carat, even where the shop does not sell it.
            wanted = _read(str(standard["label"]))
    names = {key: _read(f"{key} {metal.label}") for key, metal in metals.items()}
    same_carat = {key: name for key, name in names.items() if wanted.carat in (None, name.carat)}
    matches = [key for key, name in same_carat.items() if wanted.words and wanted.words <= name.words]
    for narrower in (
        [key for key in matches if wanted in (_read(key), _read(metals[key].label))],
        matches,
        [key for key in matches if "yellow" in names[key].words],  # As the trade reads "18ct gold".
    ):
        if len(narrower) == 1:
            return narrower[0]
    if matches:
        raise SketchsmithError(f"Which metal is {typed!r:.40}? Choose from: {', '.join(matches)}.")
    raise SketchsmithError(f"Unknown metal {typed!r:.40}. {_advice(typed, wanted, same_carat)}")


def _advice(typed: str, wanted: _Name, same_carat: Mapping[str, _Name]) -> str:
    if not same_carat:
        return f"This shop has no {wanted.carat}k gold."
    if wanted.carat is not None or any(letter.isdigit() for letter in typed):
        return f"Choose from: {', '.join(same_carat)}."  # A guess could be of another fineness.
    return suggest(typed[:_LONGEST_NAME], same_carat)
