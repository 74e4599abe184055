"""POST a picture, get a picture: the API behind the drawing page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Samples, read_samples, resize
from sketchsmith.inference.conditions import Condition, Value, encode_conditions
from sketchsmith.server.bodies import PictureFormat, gives, picture_response, read_body, takes
from sketchsmith.server.work_queue import PICTURES_AT_ONCE, Result, WorkQueue

_OPTIONS = ("reverse", "native", "format")
TAKES_PICTURE = takes("A picture file: PNG, JPEG, WebP, AVIF, HEIC, TIFF, BMP, GIF or PPM.", "image/*")


class Limits(BaseModel):
    upload_bytes: int = 20_000_000
    pixels: int = 25_000_000
    native_pixels: int = 4_000_000
    side: int = 10_000


LIMITS = Limits()


@dataclass(frozen=True)
class Direction:
    """One way that a model translates. `translate` takes a picture, conditions and `native`."""

    name: str
    conditions: tuple[Condition, ...]
    translate: Callable[[Samples, Mapping[str, Value], bool], Samples]

    def parameters(self) -> dict[str, Condition]:
        """The conditions by their names in a query, which a data set's own names must not take over."""
        return {f"set.{each.name}" if each.name in _OPTIONS else each.name: each for each in self.conditions}


class DirectionInfo(BaseModel):
    name: str
    reverse: bool
    conditions: dict[str, Condition] = Field(description="By the name of each one's query parameter.")


class ModelSummary(BaseModel):
    directions: list[DirectionInfo]
    limits: Limits


class Uploads:
    """Reads the pictures that are sent, within `limits`, and works on them in a queue of their own."""

    def __init__(self, limits: Limits = LIMITS) -> None:
        self.limits = limits
        self._queue = WorkQueue("uploads", threads=PICTURES_AT_ONCE, places=32)

    async def run(self, request: Request, job: Callable[[Samples], Result], native: bool = False) -> Result:
        with self._queue.place_held():
            body = await read_body(request, self.limits.upload_bytes)
        return await self._queue.run(lambda: job(self._read(body, native)))

    def _read(self, body: bytes, native: bool) -> Samples:
        picture = read_samples(body, max_pixels=self.limits.native_pixels if native else self.limits.pixels)
        if max(picture.shape) > self.limits.side:
            raise SketchsmithError(f"The image is over the limit of {self.limits.side:,} pixels a side.")
        return picture


def translate_routes(uploads: Uploads, forward: Direction, backward: Direction | None = None) -> APIRouter:
    router = APIRouter(prefix="/api")
    directions = [forward, backward] if backward else [forward]
    conditions = {name: each for direction in directions for name, each in direction.parameters().items()}

    @router.post(
        "/translate",
        openapi_extra=TAKES_PICTURE | {"parameters": [_parameter(*each) for each in conditions.items()]},
        **gives("The translated picture, of the upload's size.", "image/png", "image/jpeg", "image/webp"),
    )
    async def translate(
        request: Request,
        reverse: Annotated[bool, Query(description="Use the model's other direction.")] = False,
        native: Annotated[
            bool, Query(description="Run at the picture's own resolution, not the one trained for.")
        ] = False,
        format: PictureFormat = "png",
    ) -> Response:
        """Translate the picture in the body."""
        direction = backward if reverse else forward
        if direction is None:
            raise SketchsmithError("This model translates in one direction only, so it cannot be reversed.")
        names = {parameter: condition.name for parameter, condition in direction.parameters().items()}
        conditions = {
            names.get(key, key): value for key, value in request.query_params.items() if key not in _OPTIONS
        }
        encode_conditions(direction.conditions, conditions)  # Refuse a bad one before waiting for the upload.
        return await uploads.run(
            request,
            lambda picture: picture_response(direction.translate(picture, conditions, native), format),
            native,
        )

    @router.post("/thumbnail", openapi_extra=TAKES_PICTURE, **gives("The picture.", "image/png"))
    async def thumbnail(
        request: Request,
        side: Annotated[int, Query(ge=1, le=1024)] = 640,
        whole: Annotated[bool, Query(description="Keep the picture's own size, whatever `side` is.")] = False,
    ) -> Response:
        """The picture in the body as the model is shown it, scaled so that its longer side is `side`."""

        def scaled(picture: Samples) -> Response:
            height, width = (
                max(1, round(each * side / max(picture.shape[:2]))) for each in picture.shape[:2]
            )
            return picture_response(picture if whole else resize(picture, width, height))

        return await uploads.run(request, scaled)

    @router.get("/model")
    async def model() -> ModelSummary:
        """The model's directions and conditions, and the limits on uploads."""
        described = [
            DirectionInfo(name=each.name, reverse=each is backward, conditions=each.parameters())
            for each in directions
        ]
        return ModelSummary(directions=described, limits=uploads.limits)

    return router


def _parameter(name: str, condition: Condition) -> dict[str, Any]:
    schema: dict[str, Any] = (
        {"type": "string", "enum": list(condition.choices)}
        if condition.choices
        else {"type": "number", "minimum": condition.low, "maximum": condition.high}
    )
    schema["default"] = condition.default
    return {"name": name, "in": "query", "description": "A condition of the model.", "schema": schema}
