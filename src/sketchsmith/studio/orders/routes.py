"""Placing an order. No route reads one: the jeweller does that with `sketchsmith orders`."""

import json
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from sketchsmith import rings
from sketchsmith.server.bodies import read_body, takes
from sketchsmith.server.work_queue import WorkQueue
from sketchsmith.studio.described import size_of
from sketchsmith.studio.design_body import parse_json
from sketchsmith.studio.orders.book import BookError, OrderBook
from sketchsmith.studio.orders.notices import Notifier, channels_of
from sketchsmith.studio.orders.order import Customer, Order, Quote
from sketchsmith.studio.orders.rate_limit import RateLimit
from sketchsmith.studio.shop_source import ShopSource
from sketchsmith.studio.solid_builder import SolidBuilder
from sketchsmith.utils.validation import Schema, validate

_MAX_BYTES = rings.MAX_DESIGN_BYTES + 30_000
_BODY = (
    "JSON with the `design` and a `customer`, who has a `name`, an `email` or a `phone`, and any `note`. "
    "It may add the `price` that the customer saw: if that has changed, "
    "the answer is 409."
)

_log = logging.getLogger(__name__)


class OrderRequest(Schema):
    design: dict[str, Any]
    customer: dict[str, Any]
    price: float | None = None


class Receipt(BaseModel):
    reference: str
    repeat: bool = Field(description="The same request had already arrived, and this is its reference.")


def _rows(design: rings.Ring, report: rings.Report) -> dict[str, str]:
    chosen = {"Size as chosen": size_of(design), "Engraving": design.engraving}
    return report.summary() | {name: text for name, text in chosen.items() if text}


def order_routes(shop_source: ShopSource, builder: SolidBuilder, notifier: Notifier) -> APIRouter:
    router = APIRouter(prefix="/api")
    queue = WorkQueue("orders", threads=1, places=32)
    rate = RateLimit()

    async def in_book[Result](job: Callable[[], Result]) -> Result:
        try:
            return await queue.run(job)
        except BookError as error:
            _log.error("An order was turned away. %s", error)
            raise HTTPException(503, "Your request could not be saved. Please send it again.") from error

    @router.post("/orders", openapi_extra=takes(_BODY, "application/json"))
    async def place_order(request: Request) -> Receipt:
        """Ask the jeweller to make a ring, in a shop that takes orders. It is safe to repeat."""
        shop = shop_source()
        if not shop.orders.enabled:
            raise HTTPException(403, "This studio does not take orders.")
        asked = validate(OrderRequest, parse_json(await read_body(request, _MAX_BYTES)), "The request")
        customer = validate(Customer, asked.customer, "Check your details")
        design = rings.Ring.from_json(json.dumps(asked.design))
        address = request.client.host if request.client else ""
        book = OrderBook.of(shop, shop_source.folder)

        def admit() -> Order | None:
            earlier = book.earlier(design, customer)
            if not earlier:
                rate.require_room(address, shop.orders)
            return earlier

        def store(quote: Quote) -> Receipt:
            # Again, because other requests have had their turn while this one was priced.
            if earlier := admit():
                return Receipt(reference=earlier.reference, repeat=True)
            order = book.add(design, quote, customer, channels_of(shop))
            rate.count(address)
            notifier.wake()
            return Receipt(reference=order.reference, repeat=False)

        if earlier := await in_book(admit):
            return Receipt(reference=earlier.reference, repeat=True)
        rings.require_offered(design, shop)
        report = await builder.run(partial(rings.check, design, shop))
        report.require_castable()
        if "price" in asked.model_fields_set and asked.price != report.price:
            raise HTTPException(409, "The price has just changed. Look at the new one, and send again.")
        quote = Quote(
            price=report.price,
            currency=report.currency,
            metal=shop.metal(design.metal),
            rows=_rows(design, report),
        )
        return await in_book(partial(store, quote))

    return router
