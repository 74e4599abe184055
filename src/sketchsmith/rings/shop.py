"""What differs from one workshop to the next: metals, prices, casting limits and customers' choices."""

import math
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.metals import STANDARD_METALS, Metal, find_metal
from sketchsmith.rings.options import PATTERNS, RANGES, PatternName, require_in_range
from sketchsmith.rings.sizes import parse_size
from sketchsmith.rings.storefront import Orders, Site
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.validation import Schema, read_toml, require_known_version, validate

_VERSION = 1


class Limits(Schema):
    """What the caster can fill and the polisher can reach. Lengths are in millimetres."""

    min_gap: float = Field(default=0.2, ge=0, le=1)
    max_slit_length: float = Field(default=4.0, gt=0)
    joint_overlap: float = Field(default=0.5, gt=0, le=0.9, description="as a share of the wire")
    min_strength: float = Field(default=0.5, ge=0, le=100, description="a plain band of 1 mm wire has 1")


class Allowances(Schema):
    """Metal added to the casting files. Zero by default, because some bureaus add their own."""

    shrinkage_percent: float = Field(default=0.0, ge=0, le=10)
    polish: float = Field(default=0.0, ge=0, le=0.25, description="mm a side")

    @property
    def growth(self) -> float:
        """The scale of the casting files."""
        return 1 / (1 - self.shrinkage_percent / 100)


def _bore_of(size: Any) -> float:
    try:
        return parse_size(size)
    except SketchsmithError as error:
        raise ValueError(str(error)) from error


_Bore = Annotated[float, BeforeValidator(_bore_of)]


class Choices(Schema):
    """What customers may choose in the studio. Each pair is the least and the most."""

    size: tuple[_Bore, _Bore] | None = None
    height: tuple[float, float] | None = None
    wire: tuple[float, float] | None = None
    strands: tuple[int, int] | None = None
    points: tuple[int, int] | None = None
    repeats: tuple[int, int] | None = None
    patterns: tuple[PatternName, ...] = Field(default=tuple(PATTERNS), min_length=1)
    engraving: bool = True

    def stated_ranges(self) -> dict[str, tuple[float, float]]:
        pairs = {"bore": self.size} | {name: pair for name, pair in self if name in RANGES}
        return {name: pair for name, pair in pairs.items() if pair is not None}

    @model_validator(mode="after")
    def _leave_something_to_choose(self) -> Self:
        for name, (least, most) in self.stated_ranges().items():
            require_in_range(**{name: least})
            require_in_range(**{name: most})
            if least > most:
                raise ValueError(f"{name}: give the least first, and then the most")
        if self.strands and all(PATTERNS[name].min_strands > self.strands[1] for name in self.patterns):
            raise ValueError(f"none of these patterns can be made with {self.strands[1]} strands")
        return self


class Contact(Schema):
    email: str = ""
    phone: str = ""
    address: str = ""
    website: str = ""


class CollectionEntry(Schema):
    name: str = Field(min_length=1)
    design: str = Field(description="a share link, or a design file's path from the shop file's folder")
    description: str = ""


class Shop(Schema):
    """A workshop's settings. It has no prices until it states them, since metal rates change daily."""

    version: int = _VERSION
    name: str = ""
    contact: Contact = Contact()
    currency: str = ""
    labour: float = Field(default=0.0, ge=0, description="charged once a ring")
    engraving_fee: float = Field(default=0.0, ge=0)
    markup_percent: float = Field(default=0.0, ge=0)
    tax_percent: float = Field(default=0.0, ge=0, le=100)
    round_up_to: float | None = Field(default=None, ge=0.001, description="prices are multiples of it")
    sell: tuple[str, ...] | None = Field(default=None, min_length=1, description="otherwise every metal")
    metals: dict[str, Metal] = Field(description="Those that are sold. New rings are made in the first.")
    choices: Choices = Choices()
    collection: tuple[CollectionEntry, ...] = ()
    limits: Limits = Limits()
    allowances: Allowances = Allowances()
    orders: Orders = Orders()
    site: Site = Site()
    _folder: Path = Path()

    @model_validator(mode="before")
    @classmethod
    def _lay_over_standard_metals(cls, values: Any) -> Any:
        stated = values.get("metals", {}) if isinstance(values, dict) else None
        if not isinstance(stated, dict):
            return values
        metals: dict[str, Any] = dict(STANDARD_METALS)
        for name, metal in stated.items():
            if isinstance(metal, dict):
                if name not in STANDARD_METALS and "density" not in metal:
                    raise ValueError(f"metals.{name}: a new metal needs a density. {_like(name)}")
                standard = STANDARD_METALS.get(name, {"label": name})
                metal = standard | ({"colour": None} if "look" in metal else {}) | metal
            metals[name] = metal
        return values | {"metals": metals}

    @model_validator(mode="after")
    def _keep_only_metals_sold(self) -> Self:
        if self.sell:
            try:
                sold = {name: self.metals[name] for name in map(self.metal_name, self.sell)}
            except SketchsmithError as error:
                raise ValueError(f"sell: {error}") from error
            self.metals.clear()
            self.metals.update(sold)
        return self

    @classmethod
    def load(cls, path: PathLike | None = None) -> Self:
        """The shop in a TOML file, or the standard one."""
        values = {} if path is None else read_toml(path)
        require_known_version(values.get("version", _VERSION), _VERSION, str(path))
        shop = validate(cls, values, str(path))
        if shop.collection:
            shop._folder = Path(path or "").absolute().parent
        return shop

    @property
    def folder(self) -> Path:
        """Where the collection's paths start."""
        return self._folder

    @property
    def default_metal(self) -> str:
        return next(iter(self.metals))

    def metal_name(self, typed: str) -> str:
        """The key in `metals` for a metal as people type it, such as "925" or "14k yellow gold"."""
        return find_metal(typed, self.metals)

    def metal(self, name: str) -> Metal:
        return self.metals[self.metal_name(name)]

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The least and the most of each setting that customers may choose."""
        return RANGES | self.choices.stated_ranges()

    def within_choices(self, name: str, default: Any) -> Any:
        """The value nearest to a setting's `default` that customers may choose."""
        least, most = self.ranges[name]
        return min(max(default, least), most)

    @property
    def patterns(self) -> tuple[PatternName, ...]:
        """Those that customers may choose. New rings have the first."""
        most = self.ranges["strands"][1]
        return tuple(name for name in self.choices.patterns if PATTERNS[name].min_strands <= most)

    @property
    def currency_digits(self) -> int:
        """Digits after the point: 0 for JPY, 3 for KWD, and 2 for most, or for a sign such as €."""
        if not self.currency:
            return 2
        from babel.numbers import get_currency_precision  # Its tables are slow to load.

        return get_currency_precision(self.currency.strip().upper())

    def price(self, metal: str, grams: float, *, engraved: bool = False) -> float | None:
        """Metal, labour and fees, marked up, taxed and rounded. None when the metal has no rate."""
        alloy = self.metal(metal)
        if alloy.price_per_gram is None:
            return None
        labour = self.labour if alloy.labour is None else alloy.labour
        cost = grams * alloy.price_per_gram + labour + alloy.fees + engraved * self.engraving_fee
        total = cost * (1 + self.markup_percent / 100) * (1 + self.tax_percent / 100)
        if self.round_up_to:
            total = math.ceil(round(total / self.round_up_to, 6)) * self.round_up_to
        return round(total, self.currency_digits)

    def format_price(self, price: float) -> str:
        """Such as "1,250.00 EUR" or "48,500 JPY"."""
        return f"{price:,.{self.currency_digits}f} {self.currency}".strip()


STANDARD_SHOP = Shop.load()


def _like(name: str) -> str:
    """Advice on a table of `[metals]` that is not a standard metal's."""
    try:
        return f"Did you mean '{STANDARD_SHOP.metal_name(name)}'?"
    except SketchsmithError as error:
        return str(error)
