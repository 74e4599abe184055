"""What the studio and `serve` share: the page, its files, the API's description and the health check."""

from collections.abc import Callable, Collection
from functools import cache
from html import escape
from importlib.metadata import version
from importlib.resources import files
from pathlib import PurePath
from string import Template
from typing import Literal

from fastapi import FastAPI, HTTPException, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel
from starlette.types import Lifespan

from sketchsmith.server.disconnects import CancelOnDisconnect
from sketchsmith.server.error_responses import ErrorResponse, add_error_handlers
from sketchsmith.server.guard import security_policy

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_NOT_KEPT = {"Cache-Control": "no-cache"}  # Or an upgrade would mix old scripts with new ones.


class Health(BaseModel):
    status: Literal["ok"] = "ok"


def web_app(
    package: str,
    page: str,
    title: Callable[[], str],
    summary: str,
    lifespan: Lifespan[FastAPI] | None = None,
    embed_in: Callable[[], Collection[str]] = tuple,
) -> FastAPI:
    """An app whose home is `pages/<page>.html` of `package`, whose static files join the shared ones.

    `title` and `embed_in`, the sites that may frame the page, are asked at each visit.
    """
    app = FastAPI(
        title=title(),
        summary=summary,
        version=version("sketchsmith"),
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": ErrorResponse, "description": "The request was refused."}},
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    add_error_handlers(app)
    app.add_middleware(CancelOnDisconnect)
    # They are all read now, so no request ever names a path on disk.
    static_files = {
        file.name: (file.read_bytes(), _MEDIA_TYPES[suffix])
        for owner in (__package__, package)
        for file in (files(owner) / "static").iterdir()
        if (suffix := PurePath(file.name).suffix) in _MEDIA_TYPES
    }

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(_page(package, page, title()), headers=_NOT_KEPT | security_policy(embed_in()))

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(_page(__package__, "docs", title()), headers=_NOT_KEPT)

    @app.get("/static/{name}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in static_files:
            raise HTTPException(404)
        content, media_type = static_files[name]
        return Response(content, headers=_NOT_KEPT, media_type=media_type)

    @app.get("/health")
    async def health() -> Health:
        """Answers once the model is loaded, and never waits behind other work."""
        return Health()

    return app


@cache
def _page(package: str, name: str, title: str) -> str:
    def read(part: str, owner: str = __package__) -> str:
        return (files(owner) / "pages" / f"{part}.html").read_text(encoding="utf-8")

    body = Template(read(name, package)).substitute(title=escape(title), drawing=read("drawing"))
    return Template(read("shell")).substitute(title=escape(title), page=name, body=body)
