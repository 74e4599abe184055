"""Making and changing designs. The server keeps none: each request carries its own."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Edit, Ring, Shop
from sketchsmith.server.work_queue import WorkQueue
from sketchsmith.studio.catalogue import Catalogue, catalogue_of
from sketchsmith.studio.described import Described, describe, describe_offered
from sketchsmith.studio.design_body import TAKES_DESIGN, Design, within
from sketchsmith.studio.shop_source import ShopSource
from sketchsmith.studio.sliders import nearest_edit
from sketchsmith.utils.validation import Schema

_STURDY_WIRE = 2.0

Seed = Annotated[int | None, Field(description="The same seed gives the same ring.")]


class RingOptions(Schema):
    size: str | None = Field(None, description="Such as `US 7`, `UK N½`, `ISO 54`, `JP 13` or `17.3 mm`.")
    metal: str | None = Field(None, description="One in the catalogue.")
    pattern: str | None = Field(None, json_schema_extra={"enum": [*rings.PATTERNS]})
    height: float | None = within(rings.RANGES["height"], "Along the finger.")
    wire: float | None = within(rings.RANGES["wire"], "The wire's thickness.")
    strands: int | None = within(rings.RANGES["strands"], "How many closed wires.")
    points: int | None = within(rings.RANGES["points"], "A random ring's waviness, in control points.")
    repeats: int | None = within(rings.RANGES["repeats"], "A pattern's waves round the ring.")
    pad: bool | None = Field(None, description="A flat place inside the back, for the hallmark.")
    engraving: str | None = Field(None, max_length=200, description="Text for the pad.")

    def stated(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"nearest"})


class NewOptions(RingOptions):
    seed: Seed = None


class EditOptions(RingOptions):
    nearest: bool = Field(False, description="Instead of refusing a setting, take the nearest that works.")


class Variation(Schema):
    seed: Seed = None
    amount: float = within((0, 1), "0 is the same, and 1 a new draw.", rings.DEFAULT_AMOUNT)


class Locks(Schema):
    strand: list[int] = Field([], description="A strand to lock, from 0. Repeat it for each.")


class Stroke(Schema):
    strand: int = Field(description="From 0. One past the last adds a strand.")
    z: list[float] = Field(max_length=720, description="Its height. Repeat it at even angles from 0.")


def design_routes(source: ShopSource) -> APIRouter:
    router = APIRouter(prefix="/api")
    queue = WorkQueue("designs", threads=2, places=64)

    async def made(make: Callable[[Shop], Edit]) -> Described:
        def job(shop: Shop) -> Described:
            edit = make(shop)
            return describe_offered(edit.ring, shop, edit.notice)

        return await queue.run(lambda: job(source()))

    async def opened(read: Callable[[], Ring]) -> Described:
        return await queue.run(lambda: describe(read(), source()))

    @router.get("/catalogue")
    async def catalogue() -> Catalogue:
        """What the shop offers: metals, patterns, sizes, the range of each setting, and its collection."""
        return await queue.run(lambda: catalogue_of(source()))

    @router.post("/ring/new")
    async def new(options: Annotated[NewOptions, Query()]) -> Described:
        """Draw a ring that can be cast."""
        return await made(lambda shop: Edit(_new_ring(options.stated(), shop), ""))

    @router.post("/ring/edit", openapi_extra=TAKES_DESIGN)
    async def edit(ring: Design, options: Annotated[EditOptions, Query()]) -> Described:
        """Change settings, and repair the design if it could not be cast."""
        if options.nearest:
            return await made(lambda shop: nearest_edit(ring, options.stated(), shop))
        return await made(lambda shop: ring.edited(**options.stated(), shop=shop))

    @router.post("/ring/vary", openapi_extra=TAKES_DESIGN)
    async def vary(ring: Design, variation: Annotated[Variation, Query()]) -> Described:
        """More like this. Locked strands do not move."""
        return await made(lambda shop: Edit(ring.varied(variation.seed, variation.amount, shop=shop), ""))

    @router.post("/ring/redraw", openapi_extra=TAKES_DESIGN)
    async def redraw(ring: Design, stroke: Annotated[Stroke, Query()]) -> Described:
        """Give one strand the shape drawn on the unrolled band."""
        return await made(lambda shop: rings.redraw_strand(ring, stroke.strand, stroke.z, shop))

    @router.post("/ring/lock", openapi_extra=TAKES_DESIGN)
    async def lock(ring: Design, locks: Annotated[Locks, Query()]) -> Described:
        """Lock just these strands."""
        return await opened(lambda: ring.with_locks(locks.strand))

    @router.post("/ring/open", openapi_extra=TAKES_DESIGN)
    async def open_design(ring: Design) -> Described:
        """Describe a design, and leave its shape as it is."""
        return await opened(lambda: ring)

    @router.get("/ring/shared")
    async def shared(
        share: Annotated[str, Query(description="What follows `#ring=` in a link.")],
    ) -> Described:
        """The design in a share link."""
        return await opened(lambda: rings.from_share_code(share))

    return router


def _new_ring(settings: dict[str, Any], shop: Shop) -> Ring:
    """Under a shop's own limits the usual wire may be too thin, and the page must still open."""
    try:
        return Ring.random(**settings, shop=shop)
    except SketchsmithError:
        if "wire" in settings:
            raise
        least = max(shop.metal(settings.get("metal", shop.default_metal)).min_wire, _STURDY_WIRE)
        return Ring.random(**settings, wire=min(least, shop.ranges["wire"][1]), shop=shop)
