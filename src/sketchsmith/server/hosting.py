"""Putting an app on a port."""

import asyncio
import ipaddress
import socket
import sys
from collections.abc import Sequence

import uvicorn
from fastapi import FastAPI
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sketchsmith.errors import SketchsmithError
from sketchsmith.server.error_responses import error_response
from sketchsmith.server.guard import Guard

_SECONDS_TO_FINISH = 1


class Server:
    """It holds its port from the start, so requests sent before `run` wait and are not refused."""

    def __init__(self, app: FastAPI, host: str, port: int, allow_hosts: Sequence[str] = ()) -> None:
        self._listener = _listen(host, port)
        address, port = self._listener.getsockname()[:2]
        self.is_private = ipaddress.ip_address(address).is_loopback
        self.url = f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"
        names = {"localhost", host, address, *allow_hosts} if self.is_private or allow_hosts else None
        config = uvicorn.Config(
            Guard(_ending_cancelled_requests(app), names),
            log_level="warning",
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH + 2,
        )
        self._uvicorn = _Uvicorn(config)

    def run(self) -> None:
        with self._listener:
            self._uvicorn.run([self._listener])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


class _Uvicorn(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Cancel slow requests before uvicorn's own time limit does, since it logs that as an error."""

        def cancel_requests() -> None:
            for task in self.server_state.tasks:
                task.cancel()

        asyncio.get_running_loop().call_later(_SECONDS_TO_FINISH, cancel_requests)
        await super().shutdown(sockets)


def _ending_cancelled_requests(app: ASGIApp) -> ASGIApp:
    """A request that is cancelled at shutdown gets a 503, or the end of its stream, and no traceback."""

    async def ending(scope: Scope, receive: Receive, send: Send) -> None:
        last: Message = {}

        async def send_noted(message: Message) -> None:
            nonlocal last
            await send(message)
            last = message

        try:
            await app(scope, receive, send_noted)
        except asyncio.CancelledError:
            if scope["type"] != "http":
                raise
            if not last:
                await error_response(503, "The server is stopping.")(scope, receive, send)
            elif last["type"] == "http.response.start" or last.get("more_body"):
                await send({"type": "http.response.body"})

    return ending


def run(app: FastAPI, host: str, port: int, allow_hosts: Sequence[str]) -> None:
    server = Server(app, host, port, allow_hosts)
    print(f"Open {server.url} in a browser. Press Ctrl+C to stop.", file=sys.stderr, flush=True)
    if not server.is_private:
        print("There is no login: anyone who can reach this address can use it.", file=sys.stderr)
    server.run()


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise SketchsmithError(f"port must be from 0 to 65535, not {port}.")
    if not host:
        raise SketchsmithError("host is empty. Use 127.0.0.1 for this computer, or 0.0.0.0 for any.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise SketchsmithError(
            f"Cannot listen on {host} port {port}: {reason}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
