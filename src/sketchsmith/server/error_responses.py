"""Every bad request gets a 4xx status and one plain reason."""

import json
import logging
import re
from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sketchsmith.errors import SketchsmithError

_LONGEST_REASON = 600
_COMMAND_ADVICE = re.compile(r"(?<=\.) [^.]*'sketchsmith \w[^.]*\.")

_log = logging.getLogger(__name__)


class ErrorResponse(BaseModel):
    detail: str = Field(description="What was wrong, in plain words.")


def error_response(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Response:
    # A reason may quote the request, which can be long, and need not be valid Unicode.
    return Response(json.dumps({"detail": reason[:_LONGEST_REASON]}), status, headers, "application/json")


def _for_visitors(reason: str) -> str:
    """A visitor cannot run commands or install anything, so that advice goes to the server's log."""
    if "pip install" not in reason:
        return _COMMAND_ADVICE.sub("", reason)
    _log.warning("%s", reason)
    if "HEIC" in reason:
        return "This server cannot read HEIC photos. Save the photo as a JPEG, and send that."
    return "This server is not set up to do that."


def add_error_handlers(app: FastAPI) -> None:
    @app.exception_handler(SketchsmithError)
    async def impossible(request: Request, error: SketchsmithError) -> Response:
        return error_response(422, _for_visitors(str(error)))

    @app.exception_handler(RequestValidationError)
    async def mistyped(request: Request, error: RequestValidationError) -> Response:
        problems = (
            ": ".join((*map(str, problem["loc"][1:]), problem["msg"].removeprefix("Value error, ")))
            for problem in error.errors()
        )
        return error_response(422, "; ".join(problems))

    @app.exception_handler(UnicodeEncodeError)
    async def garbled(request: Request, error: UnicodeEncodeError) -> Response:
        # JSON can spell such text.
        return error_response(422, "The request holds text that is not valid Unicode.")

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        advice = ". The API is described at /docs." if error.status_code in (404, 405) else ""
        return error_response(error.status_code, error.detail + advice, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> Response:
        return error_response(400, "The upload was cut short.")
