"""The page and HTTP API that any trained model gets. The studio builds on them."""

from collections.abc import Sequence

from sketchsmith.utils.files import PathLike

HOST = "127.0.0.1"
PORT = 8000


def serve(model: PathLike, *, port: int = PORT, host: str = HOST, allow_hosts: Sequence[str] = ()) -> None:
    """Give a run folder or an ONNX file a drawing page and an HTTP API, until interrupted.

    Port 0 takes any free one. `allow_hosts` are further names to answer to, as behind a proxy.
    """
    from sketchsmith.server.hosting import run
    from sketchsmith.server.model_app import model_app

    run(model_app(model), host, port, allow_hosts)
