"""What differs from one workshop to the next: metals, rates, labour and casting limits."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.storefront import Orders, Site
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.validation import Schema, read_toml, require_known_version, suggest, validate

Look = Literal["silver", "yellow-gold", "rose-gold", "platinum"]
LOOKS: tuple[Look, ...] = get_args(Look)

_VERSION = 1


class Metal(Schema):
    label: str
    look: Look
    density: float = Field(gt=0, le=25, description="g/cm3")
    min_wire: float = Field(default=1.2, gt=0, description="mm")
    price_per_gram: float | None = Field(default=None, ge=0)


class Limits(Schema):
    """What the caster can fill and the polisher can reach. Lengths are in millimetres."""

    min_gap: float = Field(default=0.2, ge=0, le=1)
    max_slit_length: float = Field(default=4.0, gt=0)
    joint_overlap: float = Field(default=0.5, gt=0, le=0.9, description="as a share of the wire")


class Allowances(Schema):
    """Metal added to the casting files. Zero by default, because some bureaus add their own."""

    shrinkage_percent: float = Field(default=0.0, ge=0, le=10)
    polish: float = Field(default=0.0, ge=0, le=0.15, description="mm a side")


# Densities are JewelCraft's. Other tables differ by a few percent.
_METALS = {
    name: {"label": label, "look": look, "density": density, "min_wire": min_wire}
    for name, label, look, density, min_wire in (
        ("silver", "Sterling silver", "silver", 10.36, 1.2),
        ("yellow-gold", "18k yellow gold", "yellow-gold", 15.53, 1.0),
        ("yellow-gold-14k", "14k yellow gold", "yellow-gold", 13.05, 1.0),
        ("rose-gold", "18k rose gold", "rose-gold", 15.02, 1.0),
        ("rose-gold-14k", "14k rose gold", "rose-gold", 13.03, 1.0),
        ("white-gold", "18k palladium white gold", "platinum", 15.66, 1.0),
        ("white-gold-14k", "14k palladium white gold", "platinum", 14.60, 1.0),
        ("platinum", "Platinum 950", "platinum", 20.7, 1.0),
        ("brass", "Brass", "yellow-gold", 8.75, 1.2),
    )
}


class Shop(Schema):
    """A workshop's settings. It has no prices until it states them, since metal rates change daily."""

    version: int = _VERSION
    name: str = ""
    currency: str = ""
    labour: float = Field(default=0.0, ge=0, description="charged once a ring")
    markup_percent: float = Field(default=0.0, ge=0)
    metals: dict[str, Metal]
    limits: Limits = Limits()
    allowances: Allowances = Allowances()
    orders: Orders = Orders()
    site: Site = Site()

    @model_validator(mode="before")
    @classmethod
    def _lay_over_standard_metals(cls, values: Any) -> Any:
        stated = values.get("metals", {}) if isinstance(values, dict) else None
        if not isinstance(stated, dict):
            return values
        metals: dict[str, Any] = dict(_METALS)
        for name, metal in stated.items():
            if isinstance(metal, dict) and name not in _METALS and "density" not in metal:
                raise ValueError(f"metals.{name}: a new metal needs a density. {suggest(name, _METALS)}")
            metals[name] = _METALS.get(name, {"label": name}) | metal if isinstance(metal, dict) else metal
        return values | {"metals": metals}

    @classmethod
    def load(cls, path: PathLike | None = None) -> Self:
        """The shop in a TOML file, or the standard one."""
        values = {} if path is None else read_toml(path)
        require_known_version(values.get("version", _VERSION), _VERSION, str(path))
        return validate(cls, values, str(path))

    def metal(self, name: str) -> Metal:
        if name not in self.metals:
            raise SketchsmithError(f"Unknown metal {name!r:.40}. {suggest(name, self.metals)}")
        return self.metals[name]

    def price(self, metal: str, grams: float) -> float | None:
        """Metal and labour, marked up. None when the shop has no rate for the metal."""
        rate = self.metal(metal).price_per_gram
        if rate is None:
            return None
        return round((grams * rate + self.labour) * (1 + self.markup_percent / 100), 2)


STANDARD_SHOP = Shop.load()
