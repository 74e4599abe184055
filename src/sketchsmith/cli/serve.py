"""`sketchsmith serve`."""

from pathlib import Path

import sketchsmith
from sketchsmith import server
from sketchsmith.cli.parameters import AllowHost, Host, Port


def serve(
    model: Path, /, *, port: Port = server.PORT, host: Host = server.HOST, allow_host: AllowHost = None
) -> None:
    """Give a trained model a drawing page and an HTTP API.

    Args:
        model: A run folder or an ONNX file.
    """
    sketchsmith.serve(model, port=port, host=host, allow_hosts=allow_host or ())
