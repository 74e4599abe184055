"""The jeweller's side of the order book. `shop` is the shop file, which says where the book is."""

import builtins
from pathlib import Path

from sketchsmith import rings
from sketchsmith.studio.orders.book import OrderBook
from sketchsmith.studio.orders.order import Order, as_csv
from sketchsmith.utils.files import PathLike

__all__ = ["Order", "as_csv", "forget", "list", "pack", "show"]


def list(shop: PathLike) -> builtins.list[Order]:
    """Every order, oldest first."""
    return _book_of(shop).orders()


def show(reference: str, shop: PathLike) -> Order:
    return _book_of(shop).order(reference)


def pack(reference: str, shop: PathLike) -> bytes:
    """The order pack, as `rings.pack` makes it, with the shop's present allowances."""
    order = show(reference, shop)
    note, workshop = order.customer.note if order.customer else "", rings.Shop.load(shop)
    # An order stands even if the shop has since stopped selling its metal.
    workshop = workshop.model_copy(
        update={"metals": {order.design.metal: order.quote.metal} | workshop.metals}
    )
    return rings.pack(order.design, workshop, note=note, reference=order.reference)


def forget(who: str, shop: PathLike) -> builtins.list[str]:
    """Delete the name, contact details and note of one order, or of every order from an email address.

    The designs and quotes stay. Returns the references.
    """
    book = _book_of(shop)
    if "@" in who:
        address = who.strip().casefold()
        orders = [
            each for each in book.orders() if each.customer and each.customer.email.casefold() == address
        ]
    else:
        orders = [book.order(who)]
    for order in orders:
        book.forget(order.reference)
    return [order.reference for order in orders]


def _book_of(shop: PathLike) -> OrderBook:
    return OrderBook.of(rings.Shop.load(shop), Path(shop).parent)
