"""The app that `studio` runs."""

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing
from functools import partial

from fastapi import FastAPI

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture, Samples
from sketchsmith.inference.conditions import Condition, Value
from sketchsmith.inference.translator import Translator, load
from sketchsmith.rings.rendering.pictures import MODEL_PATH
from sketchsmith.server.translate_routes import Direction, Limits, Uploads, translate_routes
from sketchsmith.server.web_app import web_app
from sketchsmith.server.work_queue import CORES_A_PICTURE
from sketchsmith.studio.design_routes import design_routes
from sketchsmith.studio.live_shop import LiveShop
from sketchsmith.studio.orders.book import OrderBook
from sketchsmith.studio.orders.notices import Notifier, channels_of
from sketchsmith.studio.orders.routes import order_routes
from sketchsmith.studio.picture_routes import picture_routes
from sketchsmith.studio.solid_builder import SolidBuilder
from sketchsmith.studio.solid_routes import solid_routes
from sketchsmith.utils.files import PathLike

_METAL = Condition(name="metal", default="yellow-gold", choices=rings.LOOKS)
_LIGHT = Condition(name="light", default=rings.LIGHT, low=rings.LIGHT_RANGE[0], high=rings.LIGHT_RANGE[1])


# Room for a phone's photo at full resolution.
_UPLOAD_LIMITS = Limits(upload_bytes=50_000_000, pixels=65_000_000)

_log = logging.getLogger(__name__)


def ring_app(source: rings.Shop | PathLike | None = None) -> FastAPI:
    """`source` is a shop, or a shop file to follow."""
    shop = LiveShop(source)
    if shop().orders.enabled:
        OrderBook.of(shop(), shop.folder).create()
    model = load(MODEL_PATH, threads=CORES_A_PICTURE)
    builder, notifier, uploads = SolidBuilder(), Notifier(shop), Uploads(_UPLOAD_LIMITS)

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
    app.include_router(picture_routes(shop, model))
    app.include_router(solid_routes(shop, builder))
    app.include_router(order_routes(shop, builder, notifier))
    drawing = Direction("Sketch to ring", (_METAL, _LIGHT), partial(_render_drawing, model))
    app.include_router(translate_routes(uploads, drawing))
    return app


def _render_drawing(
    model: Translator, drawing: Samples, conditions: Mapping[str, Value], native: bool
) -> Picture:
    if native:
        raise SketchsmithError("A ring is always rendered at the model's own scale. Leave out 'native'.")
    metal, light = (conditions.get(each.name, each.default) for each in (_METAL, _LIGHT))
    return rings.render_sketch(drawing, metal=str(metal), light=float(light), model=model)
