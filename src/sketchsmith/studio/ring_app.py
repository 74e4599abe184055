"""The app that `studio` runs."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing
from functools import partial

from fastapi import FastAPI

from sketchsmith import rings
from sketchsmith.conditions import Condition, Value
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture, Samples
from sketchsmith.rings.rendering import MODEL_PATH
from sketchsmith.studio.design_routes import design_routes
from sketchsmith.studio.lanes import CORES_A_PICTURE
from sketchsmith.studio.picture_routes import picture_routes
from sketchsmith.studio.side_process import SideProcess
from sketchsmith.studio.solid_routes import solid_routes
from sketchsmith.studio.translate_routes import Direction, translate_routes
from sketchsmith.studio.web_app import web_app
from sketchsmith.translator import Translator, load

_METAL = Condition(name="metal", default="yellow-gold", choices=rings.LOOKS)
_LIGHT = Condition(name="light", default=rings.LIGHT, low=rings.LIGHT_RANGE[0], high=rings.LIGHT_RANGE[1])


def ring_app(shop: rings.Shop = rings.STANDARD_SHOP) -> FastAPI:
    model = load(MODEL_PATH, threads=CORES_A_PICTURE)
    side_process = SideProcess()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with closing(side_process):
            yield

    summary = "Design a ring, see it, check it and export it. Lengths are in millimetres, angles in degrees."
    app = web_app("studio", shop.name or "Sketchsmith", summary, lifespan)
    app.include_router(design_routes(shop))
    app.include_router(picture_routes(shop, model))
    app.include_router(solid_routes(shop, side_process))
    drawing = Direction("Sketch to ring", (_METAL, _LIGHT), partial(_render_drawing, model))
    app.include_router(translate_routes(drawing))
    return app


def _render_drawing(
    model: Translator, drawing: Samples, settings: Mapping[str, Value], native: bool
) -> Picture:
    if native:
        raise SketchsmithError("A ring is always rendered at the model's own scale. Leave out 'native'.")
    metal, light = (settings.get(each.name, each.default) for each in (_METAL, _LIGHT))
    return rings.render_sketch(drawing, metal=str(metal), light=float(light), model=model)
