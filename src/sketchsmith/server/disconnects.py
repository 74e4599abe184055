"""Dropping the work of a client that has left, so that nobody waits behind it."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send


class CancelOnDisconnect:
    """Cancelling a request's task also takes its job out of any work queue in which it still waits."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # One place, so that a body is read no faster than its route reads it.
        messages: asyncio.Queue[Message] = asyncio.Queue(1)
        handler = asyncio.ensure_future(self._app(scope, messages.get, send))

        async def listen() -> None:
            while (message := await receive())["type"] != "http.disconnect":
                await messages.put(message)
            handler.cancel()

        listener = asyncio.create_task(listen())
        try:
            await handler
        except asyncio.CancelledError:
            if not listener.done():  # The server is stopping.
                raise
        finally:
            listener.cancel()
