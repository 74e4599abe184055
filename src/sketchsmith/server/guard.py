"""Keeping other web sites away from the server, and other sites' code out of its pages."""

import re
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sketchsmith.server.error_responses import error_response


def security_policy(embed_in: Collection[str] = ()) -> dict[str, str]:
    """The header, for a page that only these origins may put in a frame."""
    ancestors = " ".join(embed_in) or "'none'"
    return {
        "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
        "connect-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
        f"frame-ancestors {ancestors}"
    }


_SECURITY_HEADERS = security_policy() | {
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def _host_name(host: str) -> str:
    """Without its port, or the brackets of an IPv6 address."""
    return re.sub(r"^(\[.*\]|[^:]*):\d+$", r"\1", host).strip("[]").lower()


class Guard:
    """`names` are the hosts to answer to, or None for any.

    A site that points its own name at 127.0.0.1 passes for the same origin, and only the name gives it away.
    """

    def __init__(self, app: ASGIApp, names: Collection[str] | None) -> None:
        self._app = app
        self._names = None if names is None else {_host_name(name) for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _SECURITY_HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        objection = self._objection(scope) if scope["type"] == "http" else None
        await (error_response(403, objection) if objection else self._app)(scope, receive, send_secured)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        name = _host_name(headers.get("host", ""))
        if self._names is not None and name not in self._names:
            return f"This server does not answer to the name {name!r:.80}. Allow it with --allow-host."
        if scope["method"] == "POST" and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return "Pages on other sites cannot use this server."
        return None
