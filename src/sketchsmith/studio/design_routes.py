"""Making and changing designs. The server keeps none: each request carries its own."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from sketchsmith import rings
from sketchsmith.rings import Ring
from sketchsmith.rings.share_codes import from_share_code, to_share_code
from sketchsmith.server.work_queue import WorkQueue
from sketchsmith.studio.catalogue import Catalogue, catalogue_of
from sketchsmith.studio.design_body import TAKES_DESIGN, Design
from sketchsmith.studio.live_shop import LiveShop
from sketchsmith.utils.validation import Schema

_PROFILE_ANGLES = np.linspace(-np.pi, np.pi, 73)

Seed = Annotated[int | None, Field(description="The same seed gives the same ring.")]


class RingOptions(Schema):
    size: str | None = Field(None, description="Such as `US 7`, `UK N½`, `ISO 54`, `JP 13` or `17.3 mm`.")
    height: float | None = Field(None, description="Along the finger.")
    wire: float | None = Field(None, description="The wire's thickness.")
    strands: int | None = Field(None, description="How many closed wires.")
    points: int | None = Field(None, description="Control points of each strand. More is wavier.")
    metal: str | None = Field(None, description="One in the catalogue.")

    def stated(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class SeededRingOptions(RingOptions):
    seed: Seed = None


class Variation(Schema):
    seed: Seed = None
    amount: float = Field(0.3, description="From 0, the same, to 1, a new draw.")


class Locks(Schema):
    strand: list[int] = Field([], description="A strand to lock, from 0. Repeat it for each.")


class Described(BaseModel):
    design: Ring = Field(description="The design file.")
    share: str = Field(description="The whole design, for a link to `/#ring=SHARE`.")
    sizes: dict[str, str] = Field(description="The nearest size in each system.")
    profiles: list[list[float]] = Field(description="Each strand unrolled, as shares of the ring's height.")
    notice: str = Field("", description="What had to change for this shop, if anything.")


def design_routes(shop: LiveShop) -> APIRouter:
    router = APIRouter(prefix="/api")
    queue = WorkQueue("designs", threads=2, places=64)

    async def described(make: Callable[[], Ring]) -> Described:
        return await queue.run(lambda: _describe(make(), shop()))

    @router.get("/catalogue")
    async def catalogue() -> Catalogue:
        """The shop's metals, the size charts and the range of each setting."""
        return catalogue_of(shop())

    @router.post("/ring/new")
    async def new(options: Annotated[SeededRingOptions, Query()]) -> Described:
        """Draw a random ring that can be cast."""
        return await described(lambda: Ring.random(**options.stated(), shop=shop()))

    @router.post("/ring/edit", openapi_extra=TAKES_DESIGN)
    async def edit(ring: Design, options: Annotated[RingOptions, Query()]) -> Described:
        """Change settings, and repair the design if it could not be cast."""
        return await described(lambda: ring.resized(**options.stated(), shop=shop()))

    @router.post("/ring/vary", openapi_extra=TAKES_DESIGN)
    async def vary(ring: Design, variation: Annotated[Variation, Query()]) -> Described:
        """More like this. Locked strands do not move."""
        return await described(lambda: ring.varied(variation.seed, variation.amount, shop=shop()))

    @router.post("/ring/lock", openapi_extra=TAKES_DESIGN)
    async def lock(ring: Design, locks: Annotated[Locks, Query()]) -> Described:
        """Lock just these strands."""
        return await described(lambda: ring.with_locks(locks.strand))

    @router.post("/ring/open", openapi_extra=TAKES_DESIGN)
    async def open_design(ring: Design) -> Described:
        """Describe a design, and leave its shape as it is."""
        return await described(lambda: ring)

    @router.get("/ring/shared")
    async def shared(
        share: Annotated[str, Query(description="What follows `#ring=` in a link.")],
    ) -> Described:
        """The design in a share link."""
        return await described(lambda: from_share_code(share))

    return router


def _describe(ring: Ring, shop: rings.Shop) -> Described:
    notice = ""
    if ring.metal not in shop.metals:  # Another shop's own alloy. The shape is still good here.
        notice = f"This shop does not offer '{ring.metal}', so the ring is shown in silver."
        ring = ring.model_copy(update={"metal": "silver"})
    profiles = [
        np.interp(_PROFILE_ANGLES, np.arctan2(y, x), z / ring.height, period=2 * np.pi).round(3).tolist()
        for x, y, z in (line.T for line in ring.centre_lines(0.5))
    ]
    sizes = rings.nearest_sizes(ring.bore)
    return Described(design=ring, share=to_share_code(ring), sizes=sizes, profiles=profiles, notice=notice)
