"""An order: the design, its dated quote and the customer."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from sketchsmith.rings import Ring
from sketchsmith.rings.casting.orders import MAX_NOTE_LENGTH
from sketchsmith.rings.metals import Metal
from sketchsmith.rings.storefront import EmailAddress
from sketchsmith.utils.validation import Schema

# Control characters could steer a terminal, and direction overrides could disguise the text round them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA_SIGNS = ("=", "+", "-", "@")


def _as_lines(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", "\n".join(text.splitlines()))).strip()


def _as_one_line(text: Any) -> Any:
    return " ".join(_as_lines(text).split()) if isinstance(text, str) else text


_OneLine = BeforeValidator(_as_one_line)


class Customer(Schema):
    name: Annotated[str, Field(min_length=1, max_length=100), _OneLine]
    email: Annotated[EmailAddress, _OneLine] = ""
    phone: Annotated[str, Field(max_length=40), _OneLine] = ""
    note: Annotated[str, Field(max_length=MAX_NOTE_LENGTH), BeforeValidator(_as_lines)] = ""

    @model_validator(mode="after")
    def _require_a_way_to_answer(self) -> Self:
        if not self.email and sum(map(str.isdigit, self.phone)) < 5:
            raise ValueError("give an email address or a phone number, so that the jeweller can answer")
        return self


class Quote(BaseModel):
    """What the server worked out when the order came in. Later rates do not change it."""

    price: float | None
    currency: str
    metal: Metal = Field(description="With its rate on that day.")
    rows: dict[str, str] = Field(description="Size, metal, weight and price, as the customer read them.")


class Notice(BaseModel):
    channel: str
    attempts: int
    sent: bool
    error: str

    def __str__(self) -> str:
        failure = f" after {self.attempts} tries ({self.error})" if self.error else ""
        return "sent" if self.sent else f"not sent yet{failure}"


class Order(BaseModel):
    reference: str
    placed: datetime
    design: Ring
    quote: Quote
    customer: Customer | None = Field(description="None once the details are deleted.")
    notices: list[Notice]

    def summary(self) -> dict[str, str]:
        """The order as a person reads it."""
        details = self.customer.model_dump() if self.customer else {"name": "(deleted)"}
        return {
            "Reference": self.reference,
            "Placed": f"{self.placed:%Y-%m-%d %H:%M} UTC",
            **self.quote.rows,
            **{name.capitalize(): value for name, value in details.items() if value},
        }

    def as_text(self, more: dict[str, str] | None = None) -> str:
        """A note's later lines are indented, so that none can pass for a row of the order."""
        rows = self.summary() | (more or {})
        width = max(map(len, rows)) + 2
        return "\n".join(f"{name:<{width}}" + rows[name].replace("\n", "\n" + " " * width) for name in rows)


def as_csv(orders: Iterable[Order]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(("reference", "placed", "size", "metal", "price", "currency", *Customer.model_fields))
    for order in orders:
        quote, details = order.quote, order.customer.model_dump() if order.customer else {}
        cells = (
            *(order.reference, order.placed.isoformat(), quote.rows["Size"], quote.rows["Metal"]),
            *(quote.price, quote.currency, *(details.get(name, "") for name in Customer.model_fields)),
        )
        writer.writerow(f"'{cell}" if str(cell).startswith(_FORMULA_SIGNS) else cell for cell in cells)
    return sheet.getvalue()
