"""The app that `studio` runs."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from fastapi import FastAPI

from sketchsmith import rings
from sketchsmith.inference.translator import load
from sketchsmith.rings.rendering.pictures import DESIGN_MODEL, SKETCH_MODEL
from sketchsmith.server.web_app import web_app
from sketchsmith.studio.design_routes import design_routes
from sketchsmith.studio.drawing_routes import drawing_routes
from sketchsmith.studio.orders.book import OrderBook
from sketchsmith.studio.orders.notices import Notifier, channels_of
from sketchsmith.studio.orders.routes import order_routes
from sketchsmith.studio.picture_routes import picture_routes
from sketchsmith.studio.shop_source import ShopSource
from sketchsmith.studio.solid_builder import SolidBuilder
from sketchsmith.studio.solid_routes import solid_routes
from sketchsmith.utils.files import PathLike

_log = logging.getLogger(__name__)


def ring_app(source: rings.Shop | PathLike | None = None) -> FastAPI:
    """`source` is a shop, or a shop file to follow."""
    shop = ShopSource(source)
    if shop().orders.enabled:
        OrderBook.of(shop(), shop.folder).create()
    for_designs, for_sketches = load(DESIGN_MODEL), load(SKETCH_MODEL)
    builder, notifier = SolidBuilder(), Notifier(shop)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        if shop().orders.enabled and not channels_of(shop()):
            _log.warning(
                "[orders] has no email or webhook, so only 'sketchsmith orders list' shows new ones."
            )
        notifier.start()
        with closing(builder), closing(notifier):
            yield

    summary = "Design a ring, see it, check it and export it. Lengths are in millimetres, angles in degrees."
    app = web_app(
        __package__,
        "studio",
        lambda: shop().name or "Sketchsmith",
        summary,
        lifespan,
        embed_in=lambda: shop().site.embed_in,
    )
    app.include_router(design_routes(shop))
    app.include_router(picture_routes(shop, for_designs))
    app.include_router(solid_routes(shop, builder))
    app.include_router(order_routes(shop, builder, notifier))
    app.include_router(drawing_routes(shop, for_sketches))
    return app
