"""`sketchsmith studio`."""

import sketchsmith
from sketchsmith import server
from sketchsmith.cli.parameters import AllowHost, Host, Port, ShopFile


def studio(
    *,
    port: Port = server.PORT,
    host: Host = server.HOST,
    shop: ShopFile = None,
    allow_host: AllowHost = None,
) -> None:
    """Design rings in the browser, and see them rendered as you move."""
    sketchsmith.serve_studio(port=port, host=host, shop=shop, allow_hosts=allow_host or ())
