"""A design file as the body of a request."""

from typing import Annotated

from fastapi import Depends, Request

from sketchsmith.rings import MAX_DESIGN_BYTES, Ring
from sketchsmith.server.bodies import read_body, takes


async def _read_design(request: Request) -> Ring:
    return Ring.from_json(await read_body(request, MAX_DESIGN_BYTES))


Design = Annotated[Ring, Depends(_read_design)]

TAKES_DESIGN = takes("A design file, or the `design` of another answer.", "application/json")
