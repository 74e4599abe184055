"""Pictures of a design: the live preview, its sketch, the traced picture and the 3D view's textures."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from sketchsmith import rings
from sketchsmith.errors import require_extra
from sketchsmith.images import Picture
from sketchsmith.inference.translator import Translator
from sketchsmith.rings.rendering.camera import FRONT, PIXELS
from sketchsmith.rings.rendering.sketches import Style
from sketchsmith.server.bodies import PictureFormat, gives, picture_response
from sketchsmith.server.work_queue import PICTURES_AT_ONCE, WorkQueue
from sketchsmith.studio import textures
from sketchsmith.studio.design_body import TAKES_DESIGN, Design, within
from sketchsmith.studio.progress_stream import MEDIA_TYPE, progress_stream
from sketchsmith.studio.shop_source import ShopSource
from sketchsmith.utils.validation import Schema

MAX_SIDE = 1024

_TRACED_SAMPLES = 16
_GIVES_PICTURE = gives("The picture.", "image/png", "image/jpeg", "image/webp")


class Framing(Schema):
    turn: float = Field(FRONT.turn, description="About the ring's axis.")
    tilt: float = within((0, 90), "Of the camera above the table. The preview takes 15 to 60.", FRONT.tilt)
    pixels: int = Field(PIXELS, ge=rings.PIXEL_RANGE[0], le=MAX_SIDE, description="Width and height.")
    format: PictureFormat = "png"

    def view(self) -> rings.View:
        return rings.View(self.turn, self.tilt)


class Lamp(Schema):
    light: float = Field(
        rings.LIGHT,
        ge=rings.LIGHT_RANGE[0],
        le=rings.LIGHT_RANGE[1],
        description="Of the key lamp, to the camera's right.",
    )


class Shot(Lamp, Framing):
    pass


class Drawing(Framing):
    style: Style = "depth"


def picture_routes(shop: ShopSource, model: Translator) -> APIRouter:
    router = APIRouter(prefix="/api/ring")
    live = WorkQueue("pictures", threads=PICTURES_AT_ONCE, places=64)
    tracing = WorkQueue("traced pictures", threads=1, places=4)

    async def answer(draw: Callable[[], Picture], kind: PictureFormat = "png") -> Response:
        return await live.run(lambda: picture_response(draw(), kind))

    @router.post("/render", openapi_extra=TAKES_DESIGN, **_GIVES_PICTURE)
    async def render(ring: Design, shot: Annotated[Shot, Query()]) -> Response:
        """The neural network's preview."""
        draw = partial(
            rings.render, ring, light=shot.light, view=shot.view(), pixels=shot.pixels, shop=shop()
        )
        return await answer(partial(draw, model=model), shot.format)

    @router.post("/sketch", openapi_extra=TAKES_DESIGN, **_GIVES_PICTURE)
    async def sketch(ring: Design, drawing: Annotated[Drawing, Query()]) -> Response:
        """The design in ink."""
        draw = partial(rings.sketch, ring, drawing.style, view=drawing.view(), pixels=drawing.pixels)
        return await answer(draw, drawing.format)

    @router.post(
        "/trace",
        openapi_extra=TAKES_DESIGN,
        **gives("Lines of JSON: `progress` from 0 to 1, then `picture` in base64.", MEDIA_TYPE),
    )
    async def trace(ring: Design, shot: Annotated[Shot, Query()]) -> Response:
        """The path-traced picture, which takes seconds. Closing the connection stops the work."""
        require_extra("trace", "Path tracing")
        shop().metal(ring.metal)  # Once the stream has begun, it is too late to refuse.
        draw = partial(rings.trace, ring, light=shot.light, view=shot.view(), pixels=shot.pixels, shop=shop())
        return progress_stream(tracing, partial(draw, samples=_TRACED_SAMPLES), shot.format)

    @router.get("/lamps", include_in_schema=False)
    async def lamps(lamp: Annotated[Lamp, Query()]) -> Response:
        return await answer(partial(textures.lamps, lamp.light))

    @router.post("/shadow", include_in_schema=False)
    async def shadow(ring: Design) -> Response:
        return await answer(partial(textures.shadow, ring))

    return router
