"""What the studio and `serve` share: the page, its files, the API's description and the health check."""

from collections.abc import Callable, Collection
from importlib.metadata import version
from pathlib import PurePath
from typing import Literal

from fastapi import FastAPI, HTTPException, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel
from starlette.types import Lifespan

from sketchsmith.server.disconnects import CancelOnDisconnect
from sketchsmith.server.error_responses import ErrorResponse, add_error_handlers
from sketchsmith.server.guard import security_policy
from sketchsmith.server.page_files import MEDIA_TYPES, render_page, static_files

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
    contents = static_files(package)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(
            render_page(package, page, title()), headers=_NOT_KEPT | security_policy(embed_in())
        )

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(render_page(__package__, "docs", title()), headers=_NOT_KEPT)

    @app.get("/static/{name}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in contents:
            raise HTTPException(404)
        return Response(contents[name], headers=_NOT_KEPT, media_type=MEDIA_TYPES[PurePath(name).suffix])

    @app.get("/health")
    async def health() -> Health:
        """Answers once the model is loaded, and never waits behind other work."""
        return Health()

    return app
