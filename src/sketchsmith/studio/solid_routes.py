"""The solid of a design: its measurements, its files and the order pack."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.server.bodies import gives
from sketchsmith.server.work_queue import Result, WorkQueue
from sketchsmith.studio.design_body import TAKES_DESIGN, Design
from sketchsmith.studio.worker_process import WorkerProcess

SECONDS_FOR_A_SOLID = 20


def solid_routes(shop: rings.Shop, worker: WorkerProcess) -> APIRouter:
    router = APIRouter(prefix="/api/ring")
    queue = WorkQueue("solids", threads=1, places=32)

    async def aside(job: Callable[[], Result]) -> Result:
        # Joining wires holds the GIL for a tenth of a second or more.
        try:
            return await queue.run(lambda: worker.call(job, SECONDS_FOR_A_SOLID))
        except TimeoutError:
            raise SketchsmithError(
                f"This design's solid took over {SECONDS_FOR_A_SOLID} seconds. Use fewer strands or points."
            ) from None

    @router.post("/check", openapi_extra=TAKES_DESIGN)
    async def check(ring: Design) -> rings.Report:
        """Weight, price and whether the ring can be cast, measured on the solid."""
        return await aside(partial(rings.check, ring, shop))

    @router.post(
        "/export",
        openapi_extra=TAKES_DESIGN,
        **gives("The file.", *rings.MEDIA_TYPES.values(), "application/json"),
    )
    async def export(ring: Design, format: Literal["stl", "obj", "3mf", "glb", "json"] = "stl") -> Response:
        """The solid or the design file. STL, OBJ and 3MF are refused for a ring that cannot be cast."""
        if format == "json":
            return _attachment(ring.to_json(), "ring.json", "application/json")
        content = await aside(partial(rings.export, ring, format, shop))
        return _attachment(content, f"ring.{format}", rings.MEDIA_TYPES[format])

    @router.post("/pack", openapi_extra=TAKES_DESIGN, **gives("The order.", "application/zip"))
    async def pack(
        ring: Design, note: Annotated[str, Query(description="Printed on the job sheet.")] = ""
    ) -> Response:
        """The order for the jeweller: STL, 3MF, design, picture and job sheet."""
        content = await aside(partial(rings.pack, ring, shop, note=note))
        return _attachment(content, "ring-order.zip", "application/zip")

    return router


def _attachment(content: bytes | str, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=media_type)
