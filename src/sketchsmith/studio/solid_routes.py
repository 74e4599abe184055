"""The solid of a design: its measurements, its files and the order pack."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import Field

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.server.bodies import gives
from sketchsmith.studio.design_body import TAKES_DESIGN, Design
from sketchsmith.studio.shop_source import ShopSource
from sketchsmith.studio.solid_builder import SolidBuilder

_MEDIA_TYPES = rings.MEDIA_TYPES | {"dxf": "image/vnd.dxf"}


class Checked(rings.Report):
    rows: dict[str, str] = Field(description="The measurements and the price, worded as on the job sheet.")


def solid_routes(source: ShopSource, builder: SolidBuilder) -> APIRouter:
    router = APIRouter(prefix="/api/ring")

    def shop_that_gives_files_of(ring: rings.Ring) -> rings.Shop:
        shop = source()
        if shop.orders.enabled:
            raise HTTPException(403, "This shop makes its rings itself, so it gives out no casting files.")
        rings.require_offered(ring, shop)
        return shop

    @router.post("/check", openapi_extra=TAKES_DESIGN)
    async def check(ring: Design) -> Checked:
        """Weight, price and whether the shop can make the ring, measured on the solid."""
        shop = source()
        report = await builder.run(partial(rings.check, ring, shop))
        try:
            rings.require_offered(ring, shop)
        except SketchsmithError as error:
            report.findings.append(rings.Finding(name="this shop", passed=False, detail=str(error)))
        return Checked(**dict(report), rows=report.summary())

    @router.post(
        "/export",
        openapi_extra=TAKES_DESIGN,
        **gives("The file.", *_MEDIA_TYPES.values(), "application/json"),
    )
    async def export(
        ring: Design, format: Literal["stl", "obj", "3mf", "glb", "dxf", "json"] = "stl"
    ) -> Response:
        """The solid, its centre curves or the design. A shop that takes orders gives only GLB and JSON."""
        if format == "json":
            return _attachment(ring.to_json(), "ring.json", "application/json")
        # The 3D view is drawn from the GLB.
        shop = source() if format == "glb" else shop_that_gives_files_of(ring)
        content = await builder.run(partial(rings.export, ring, format, shop))
        return _attachment(content, f"ring.{format}", _MEDIA_TYPES[format])

    @router.post("/pack", openapi_extra=TAKES_DESIGN, **gives("The order.", "application/zip"))
    async def pack(
        ring: Design, note: Annotated[str, Query(description="Printed on the job sheet.")] = ""
    ) -> Response:
        """The files for a caster, with a job sheet. A shop that takes orders refuses it."""
        content = await builder.run(partial(rings.pack, ring, shop_that_gives_files_of(ring), note=note))
        return _attachment(content, "ring-order.zip", "application/zip")

    return router


def _attachment(content: bytes | str, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=media_type)
