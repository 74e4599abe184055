"""A design as the body of a request, and its settings in a query."""

import json
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import Field

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import MAX_DESIGN_BYTES, Ring
from sketchsmith.server.bodies import read_body, takes


def within(bounds: tuple[float, float], description: str, default: float | None = None) -> Any:
    """A field that shows its range in the API's description. The library enforces it, in plainer words."""
    return Field(
        default, description=description, json_schema_extra={"minimum": bounds[0], "maximum": bounds[1]}
    )


def parse_json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise SketchsmithError(f"The request is not valid JSON ({error}).") from error


async def _read_design(request: Request) -> Ring:
    body = await read_body(request, MAX_DESIGN_BYTES)
    with suppress(SketchsmithError, KeyError, TypeError):  # It is then a design file, good or bad.
        body = json.dumps(parse_json(body)["design"]).encode()
    return Ring.from_json(body)


Design = Annotated[Ring, Depends(_read_design)]

TAKES_DESIGN = takes("A design file, or a whole answer that has a `design`.", "application/json")
