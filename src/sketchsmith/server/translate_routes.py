"""POST a picture, get a picture: the API behind the drawing page."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import MAX_PIXELS, Raster, Samples, read_raster, read_samples, resize
from sketchsmith.inference.conditions import Condition, Value, encode_conditions
from sketchsmith.inference.encoding import Encoding
from sketchsmith.inference.training_record import TrainingRecord
from sketchsmith.inference.translator import Translator, choose_scale
from sketchsmith.inference.variation import SEEDS
from sketchsmith.server.bodies import FileFormat, gives, picture_response, read_body, takes
from sketchsmith.server.options import DEFAULTS
from sketchsmith.server.work_queue import PICTURES_AT_ONCE, WorkQueue

_OPTIONS = ("reverse", "native", "scale", "format", "seed")
_FORMAT_OF: dict[str, FileFormat] = {".png": "png", ".tif": "tiff", ".npy": "npy"}
TAKES_PICTURE = takes("A picture file: PNG, JPEG, WebP, AVIF, HEIC, TIFF, BMP, GIF, PPM or NPY.", "image/*")


class Limits(BaseModel):
    upload_bytes: int = DEFAULTS["max_upload_bytes"]
    upload_seconds: int = DEFAULTS["max_upload_seconds"]
    pixels: int = DEFAULTS["max_pixels"]
    native_pixels: int = DEFAULTS["max_native_pixels"]
    side: int = DEFAULTS["max_side"]
    jobs: int = DEFAULTS["max_jobs"]

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Limits:
        for name, value in options.items():
            most = MAX_PIXELS if name.endswith("pixels") else 2**31
            if not (isinstance(value, int | float) and 1 <= value <= most and value % 1 == 0):
                raise SketchsmithError(
                    f"--{name.replace('_', '-')} must be a whole number from 1 to {most:,}, not {value!r}."
                )
        return cls(**{name.removeprefix("max_"): value for name, value in options.items()})


LIMITS = Limits()


_PICTURE = Encoding()

Translate = Callable[[Raster, Mapping[str, Value], float | None], Raster]


@dataclass(frozen=True)
class Direction:
    """One way that a model translates. `translate` takes a picture, conditions and a scale."""

    name: str
    conditions: tuple[Condition, ...]
    translate: Translate
    input: Encoding = _PICTURE
    output: Encoding = _PICTURE
    magnification: float = 1
    pixel_for_pixel: bool = False
    sides: tuple[str, str] | None = None
    """What its inputs and its outputs are called."""
    varied: Callable[[int], Translate] | None = None
    """Gives `translate` for a seed, if the model has more than one answer."""

    @classmethod
    def of(cls, translator: Translator, record: TrainingRecord | None) -> Direction:
        info, sides = translator.info, record.names if record else None

        def varied(seed: int) -> Translate:
            model = translator.varied(seed)
            return lambda picture, conditions, scale: model.translate(picture, conditions, scale=scale)

        return cls(
            " to ".join(sides or info.direction.split("to")),
            info.conditions,
            varied(0),
            info.input,
            info.output,
            info.magnification,
            info.fit == "none",
            sides,
            varied if info.varies else None,
        )

    def describe(self, reverse: bool) -> DirectionInfo:
        kind = _FORMAT_OF[self.output.suffix]
        return DirectionInfo(
            name=self.name,
            sides=self.sides,
            reverse=reverse,
            varies=self.varied is not None,
            format=kind,
            conditions=self.parameters(),
        )

    def max_pixels(self, limits: Limits, scale: float | None) -> int:
        """The limits are on the work, which grows with the scale and with the output."""
        allowed = (
            limits.pixels
            if scale is None or self.pixel_for_pixel
            else min(limits.pixels, limits.native_pixels)
        )
        return round(allowed / (max(1, self.magnification) * max(1, scale or 1)) ** 2)

    def parameters(self) -> dict[str, Condition]:
        """The conditions by their names in a query, which a data set's own names must not take over."""
        return {f"set.{each.name}" if each.name in _OPTIONS else each.name: each for each in self.conditions}


class DirectionInfo(BaseModel):
    name: str
    sides: tuple[str, str] | None = Field(description="What its inputs and outputs are called, if known.")
    reverse: bool
    varies: bool = Field(description="Whether another seed gives another picture.")
    format: FileFormat = Field(description="The kind of file that it answers with by default.")
    conditions: dict[str, Condition] = Field(description="By the name of each one's query parameter.")


class ModelSummary(BaseModel):
    directions: list[DirectionInfo]
    limits: Limits


class Uploads:
    """Reads the pictures that are sent, within `limits`, and works on them in a queue of their own."""

    def __init__(self, limits: Limits = LIMITS) -> None:
        self.limits = limits
        self._queue = WorkQueue("uploads", threads=PICTURES_AT_ONCE, places=limits.jobs)

    async def run[Result](
        self, request: Request, job: Callable[[Raster], Result], max_pixels: int | None = None
    ) -> Result:
        with self._queue.place_held():
            body = await read_body(request, self.limits.upload_bytes, self.limits.upload_seconds)
        return await self._queue.run(lambda: job(self._read(body, max_pixels or self.limits.pixels)))

    def _read(self, body: bytes, max_pixels: int) -> Raster:
        picture = read_raster(body, max_pixels=max_pixels)
        if max(picture.size) > self.limits.side:
            raise SketchsmithError(f"The image is over the limit of {self.limits.side:,} pixels a side.")
        return picture


def translate_routes(uploads: Uploads, forward: Direction, backward: Direction | None = None) -> APIRouter:
    router = APIRouter(prefix="/api")
    directions = [forward, backward] if backward else [forward]
    conditions = {name: each for direction in directions for name, each in direction.parameters().items()}
    varies = any(direction.varied for direction in directions)

    @router.post(
        "/translate",
        openapi_extra=TAKES_PICTURE | {"parameters": [_parameter(*each) for each in conditions.items()]},
        **gives(
            "The translated picture.",
            "image/png",
            "image/jpeg",
            "image/webp",
            "image/tiff",
            "application/x-npy",
        ),
    )
    async def translate(
        request: Request,
        reverse: Annotated[bool, Query(description="Use the model's other direction.")] = False,
        native: Annotated[
            bool, Query(description="Run at the picture's own resolution, not the one trained for.")
        ] = False,
        scale: Annotated[
            float | None, Query(description="Run at this multiple of the picture's size.")
        ] = None,
        format: Annotated[
            FileFormat | None, Query(description="By default PNG, if it can hold the output.")
        ] = None,
        seed: Annotated[
            int,
            Query(
                ge=0, lt=SEEDS, description="Another number gives another answer.", include_in_schema=varies
            ),
        ] = 0,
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
        scale = choose_scale(native, scale)

        def translated(picture: Raster) -> Response:
            answer = direction.varied(seed) if direction.varied else direction.translate
            result = answer(picture, conditions, scale)
            # A lossy file is only for looking at, so it shows what it could not hold.
            if format in ("jpeg", "webp") and not direction.output.is_plain:
                result = Raster(direction.output.view(result))
            return picture_response(result, format or _FORMAT_OF[direction.output.suffix])

        return await uploads.run(request, translated, direction.max_pixels(uploads.limits, scale))

    @router.post("/thumbnail", openapi_extra=TAKES_PICTURE, **gives("The picture.", "image/png"))
    async def thumbnail(
        request: Request,
        side: Annotated[int, Query(ge=1, le=1024)] = 640,
        whole: Annotated[bool, Query(description="Keep the picture's own size, whatever `side` is.")] = False,
    ) -> Response:
        """The picture in the body as the model is shown it, scaled so that its longer side is `side`."""

        def scaled(raster: Raster) -> Response:
            picture = _as_shown(raster, directions)
            height, width = (
                max(1, round(each * side / max(picture.shape[:2]))) for each in picture.shape[:2]
            )
            return picture_response(picture if whole else resize(picture, width, height))

        return await uploads.run(request, scaled)

    @router.get("/model")
    async def model() -> ModelSummary:
        """The model's directions and conditions, and the limits on uploads."""
        described = [each.describe(each is backward) for each in directions]
        return ModelSummary(directions=described, limits=uploads.limits)

    return router


def _as_shown(raster: Raster, directions: list[Direction]) -> Samples:
    """Stretched or coloured as the first direction that takes it would have it."""
    for direction in directions:
        with suppress(SketchsmithError):
            return raster.as_viewed() if direction.input.is_plain else direction.input.view(raster)
    return read_samples(raster)


def _parameter(name: str, condition: Condition) -> dict[str, Any]:
    schema: dict[str, Any] = (
        {"type": "string", "enum": list(condition.choices)}
        if condition.choices
        else {"type": "number", "minimum": condition.low, "maximum": condition.high}
    )
    schema["default"] = condition.default
    return {"name": name, "in": "query", "description": "A condition of the model.", "schema": schema}
