"""The ring shop in the browser."""

from collections.abc import Sequence

from sketchsmith.server import HOST, PORT
from sketchsmith.utils.files import PathLike


def serve_studio(
    *, port: int = PORT, host: str = HOST, shop: PathLike | None = None, allow_hosts: Sequence[str] = ()
) -> None:
    """Run the ring studio until interrupted. `shop` is a TOML file of metals, rates and limits.

    The studio follows changes to that file while it runs.

    Port 0 takes any free one. `allow_hosts` are further names to answer to, as behind a proxy.
    """
    from sketchsmith.server.hosting import run
    from sketchsmith.studio.ring_app import ring_app

    run(ring_app(shop), host, port, allow_hosts)
