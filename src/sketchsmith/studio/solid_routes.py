"""The solid of a design: its measurements, its files and the order pack."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response

from sketchsmith import rings
from sketchsmith.server.bodies import gives
from sketchsmith.studio.design_body import TAKES_DESIGN, Design
from sketchsmith.studio.live_shop import LiveShop
from sketchsmith.studio.solid_builder import SolidBuilder


def solid_routes(shop: LiveShop, builder: SolidBuilder) -> APIRouter:
    router = APIRouter(prefix="/api/ring")

    def require_no_orders() -> None:
        if shop().orders.enabled:
            raise HTTPException(403, "This shop makes its rings itself, so it gives out no casting files.")

    @router.post("/check", openapi_extra=TAKES_DESIGN)
    async def check(ring: Design) -> rings.Report:
        """Weight, price and whether the ring can be cast, measured on the solid."""
        return await builder.run(partial(rings.check, ring, shop()))

    @router.post(
        "/export",
        openapi_extra=TAKES_DESIGN,
        **gives("The file.", *rings.MEDIA_TYPES.values(), "application/json"),
    )
    async def export(ring: Design, format: Literal["stl", "obj", "3mf", "glb", "json"] = "stl") -> Response:
        """The solid or the design file. STL, OBJ and 3MF are refused for a ring that cannot be cast."""
        if format == "json":
            return _attachment(ring.to_json(), "ring.json", "application/json")
        if format != "glb":  # The 3D view is drawn from that one.
            require_no_orders()
        content = await builder.run(partial(rings.export, ring, format, shop()))
        return _attachment(content, f"ring.{format}", rings.MEDIA_TYPES[format])

    @router.post("/pack", openapi_extra=TAKES_DESIGN, **gives("The order.", "application/zip"))
    async def pack(
        ring: Design, note: Annotated[str, Query(description="Printed on the job sheet.")] = ""
    ) -> Response:
        """The order for the jeweller: STL, 3MF, design, picture and job sheet."""
        require_no_orders()
        content = await builder.run(partial(rings.pack, ring, shop(), note=note))
        return _attachment(content, "ring-order.zip", "application/zip")

    return router


def _attachment(content: bytes | str, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=media_type)
