"""From a drawing or a photo of one: its clean ink, its render and the design that it shows."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Raster, read_image
from sketchsmith.inference.conditions import Condition, Value
from sketchsmith.inference.translator import Translator
from sketchsmith.rings.ink.marks import line_width
from sketchsmith.rings.rendering.drawings import clean_drawing
from sketchsmith.server.bodies import gives, picture_response
from sketchsmith.server.translate_routes import TAKES_PICTURE, Direction, Limits, Uploads, translate_routes
from sketchsmith.studio.described import Described, describe_offered
from sketchsmith.studio.design_body import within
from sketchsmith.studio.picture_routes import MAX_SIDE
from sketchsmith.studio.shop_source import ShopSource
from sketchsmith.utils.validation import Schema

# Room for a phone's photo at full resolution.
_LIMITS = Limits(upload_bytes=50_000_000, pixels=65_000_000)
_LIGHT = Condition(name="light", default=rings.LIGHT, low=rings.LIGHT_RANGE[0], high=rings.LIGHT_RANGE[1])


class Hints(Schema):
    size: str | None = Field(None, description="Such as `US 7`.")
    metal: str | None = Field(None, description="One in the catalogue.")
    strands: int | None = within(rings.RANGES["strands"], "Otherwise they are counted.")
    tilt: float | None = within(rings.TILT_RANGE, "Of the eye above the table. Otherwise it is estimated.")
    wire: float | None = within(rings.RANGES["wire"], "Otherwise as drawn, or as thick as it must be.")


class Fitted(Described):
    tilt: float
    turn: float
    roll: float = Field(description="Of the page, clockwise.")
    overlap: float = Field(description="Of the design's sketch with the ink, from 0 to 1.")
    lines: list[list[tuple[float, float]]] = Field(description="Each strand, in the drawing's pixels.")


def drawing_routes(source: ShopSource, model: Translator) -> APIRouter:
    router, uploads = APIRouter(), Uploads(_LIMITS)
    choices = tuple(rings.STANDARD_SHOP.metals | source().metals)
    metals = Condition(name="metal", default="yellow-gold", choices=choices)

    def render(drawing: Raster, conditions: Mapping[str, Value], scale: float | None) -> Raster:
        if scale:
            raise SketchsmithError(
                "A ring is rendered at the model's own size. Leave out 'native' and 'scale'."
            )
        metal = metals.choose(conditions.get(metals.name, metals.default))
        light = float(conditions.get(_LIGHT.name, _LIGHT.default))
        shop = source() if metal in source().metals else rings.STANDARD_SHOP
        return Raster(rings.render_sketch(drawing, metal=metal, light=light, model=model, shop=shop))

    router.include_router(translate_routes(uploads, Direction("Sketch to ring", (metals, _LIGHT), render)))

    @router.post("/api/drawing/clean", openapi_extra=TAKES_PICTURE, **gives("The ink.", "image/png"))
    async def clean(
        request: Request, pixels: Annotated[int, Query(ge=rings.PIXEL_RANGE[0], le=MAX_SIDE)] = 640
    ) -> Response:
        """The ring alone, in black on a white square. The header `X-Line-Width` has its strokes' width."""

        def cleaned(drawing: Raster) -> Response:
            sheet = clean_drawing(read_image(drawing), pixels)
            response = picture_response(sheet)
            response.headers["X-Line-Width"] = f"{line_width(sheet[..., 0] < 200):.1f}"
            return response

        return await uploads.run(request, cleaned)

    @router.post("/api/ring/fit", openapi_extra=TAKES_PICTURE)
    async def fit(request: Request, hints: Annotated[Hints, Query()]) -> Fitted:
        """The castable ring that a drawing shows. A poor match is refused."""

        def fitted(drawing: Raster) -> Fitted:
            shop = source()
            found = rings.fit(drawing, **dict(hints), shop=shop)
            lines = [line[::2].round(1).tolist() for line in found.lines]
            view = {"tilt": found.tilt, "turn": found.turn, "roll": found.roll}
            described = dict(describe_offered(found.ring, shop, found.notice))
            return Fitted.model_validate(described | view | {"overlap": found.overlap, "lines": lines})

        return await uploads.run(request, fitted)

    return router
