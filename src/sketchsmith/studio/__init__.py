"""The browser studio for rings, and the page and HTTP API that any trained model gets."""

from collections.abc import Sequence

from sketchsmith.files import PathLike

HOST = "127.0.0.1"
PORT = 8000


def serve_studio(
    *, port: int = PORT, host: str = HOST, shop: PathLike | None = None, allow_hosts: Sequence[str] = ()
) -> None:
    """Run the ring studio until interrupted. `shop` is a TOML file of metals, rates and limits.

    Port 0 takes any free one. `allow_hosts` are further names to answer to, as behind a proxy.
    """
    from sketchsmith.rings import Shop
    from sketchsmith.studio.hosting import run
    from sketchsmith.studio.ring_app import ring_app

    run(ring_app(Shop.load(shop)), host, port, allow_hosts)


def serve(model: PathLike, *, port: int = PORT, host: str = HOST, allow_hosts: Sequence[str] = ()) -> None:
    """Give a run folder or an ONNX file a drawing page and an HTTP API, until interrupted.

    Port 0 takes any free one. `allow_hosts` are further names to answer to, as behind a proxy.
    """
    from sketchsmith.studio.hosting import run
    from sketchsmith.studio.model_app import model_app

    run(model_app(model), host, port, allow_hosts)
