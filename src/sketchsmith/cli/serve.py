"""`sketchsmith serve`."""

from typing import Any

import sketchsmith
from sketchsmith import server
from sketchsmith.cli.keywords import with_options
from sketchsmith.cli.parameters import AllowHost, Host, Port
from sketchsmith.server.options import LimitOptions


@with_options(LimitOptions)
def serve(
    model: str,
    /,
    *,
    port: Port = server.PORT,
    host: Host = server.HOST,
    allow_host: AllowHost = None,
    **limits: Any,
) -> None:
    """Give a trained model a drawing page and an HTTP API.

    Args:
        model: A run folder, an ONNX file, hf://owner/name or a URL.
    """
    sketchsmith.serve(model, port=port, host=host, allow_hosts=allow_host or (), **limits)
