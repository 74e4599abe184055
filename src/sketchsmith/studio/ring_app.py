"""The app that `studio` runs."""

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
from sketchsmith.server.translate_routes import Direction, translate_routes
from sketchsmith.server.web_app import web_app
from sketchsmith.server.work_queue import CORES_A_PICTURE
from sketchsmith.studio.design_routes import design_routes
from sketchsmith.studio.picture_routes import picture_routes
from sketchsmith.studio.solid_routes import solid_routes
from sketchsmith.studio.worker_process import WorkerProcess

_METAL = Condition(name="metal", default="yellow-gold", choices=rings.LOOKS)
_LIGHT = Condition(name="light", default=rings.LIGHT, low=rings.LIGHT_RANGE[0], high=rings.LIGHT_RANGE[1])


def ring_app(shop: rings.Shop = rings.STANDARD_SHOP) -> FastAPI:
    model = load(MODEL_PATH, threads=CORES_A_PICTURE)
    worker = WorkerProcess()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with closing(worker):
            yield

    summary = "Design a ring, see it, check it and export it. Lengths are in millimetres, angles in degrees."
    app = web_app(__package__, "studio", shop.name or "Sketchsmith", summary, lifespan)
    app.include_router(design_routes(shop))
    app.include_router(picture_routes(shop, model))
    app.include_router(solid_routes(shop, worker))
    drawing = Direction("Sketch to ring", (_METAL, _LIGHT), partial(_render_drawing, model))
    app.include_router(translate_routes(drawing))
    return app


def _render_drawing(
    model: Translator, drawing: Samples, conditions: Mapping[str, Value], native: bool
) -> Picture:
    if native:
        raise SketchsmithError("A ring is always rendered at the model's own scale. Leave out 'native'.")
    metal, light = (conditions.get(each.name, each.default) for each in (_METAL, _LIGHT))
    return rings.render_sketch(drawing, metal=str(metal), light=float(light), model=model)
