"""The `studio` and `serve` commands."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sketchsmith import studio as servers
from sketchsmith.cli.ring import ShopFile

Port = Annotated[int, Parameter(help="The port to listen on, or 0 for any free one.")]
Host = Annotated[str, Parameter(help="The address to listen on. 0.0.0.0 lets in others, with no login.")]
AllowHost = Annotated[
    list[str] | None,
    Parameter(help="A further name to answer to, as behind a proxy. Repeat it for each one."),
]


def studio(
    *,
    port: Port = servers.PORT,
    host: Host = servers.HOST,
    shop: ShopFile = None,
    allow_host: AllowHost = None,
) -> None:
    """Design rings in the browser, and see them rendered as you move."""
    servers.serve_studio(port=port, host=host, shop=shop, allow_hosts=allow_host or ())


def serve(
    model: Path, /, *, port: Port = servers.PORT, host: Host = servers.HOST, allow_host: AllowHost = None
) -> None:
    """Give a trained model a drawing page and an HTTP API.

    Args:
        model: A run folder or an ONNX file.
    """
    servers.serve(model, port=port, host=host, allow_hosts=allow_host or ())
