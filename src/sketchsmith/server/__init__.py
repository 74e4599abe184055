"""The page and HTTP API that any trained model gets. The studio builds on them."""

from collections.abc import Sequence
from typing import Unpack

from sketchsmith.server.options import LimitOptions
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.keywords import takes

HOST = "127.0.0.1"
PORT = 8000


@takes(LimitOptions)
def serve(
    model: PathLike,
    *,
    port: int = PORT,
    host: str = HOST,
    allow_hosts: Sequence[str] = (),
    **limits: Unpack[LimitOptions],
) -> None:
    """Give a model a drawing page and an HTTP API, until interrupted.

    Port 0 takes any free one. `allow_hosts` are further names to answer to, as behind a proxy.
    """
    from sketchsmith.server.hosting import run
    from sketchsmith.server.model_app import model_app
    from sketchsmith.server.translate_routes import Limits

    run(model_app(model, Limits.from_options(limits)), host, port, allow_hosts)
