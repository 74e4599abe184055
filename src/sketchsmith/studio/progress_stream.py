"""A slow picture as lines of JSON: its progress, then the picture. So there is no job to store or expire."""

import asyncio
import base64
import json
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError

from fastapi.responses import StreamingResponse

from sketchsmith.images import Picture, encode_image
from sketchsmith.server.bodies import PictureFormat
from sketchsmith.server.work_queue import WorkQueue

MEDIA_TYPE = "application/x-ndjson"

_SECONDS_BETWEEN_LINES = 0.1


def progress_stream(queue: WorkQueue, draw: Callable[..., Picture], kind: PictureFormat) -> StreamingResponse:
    """`draw` takes a `progress` callback, and stops if that raises."""
    done = 0.0
    abandoned = threading.Event()

    def note_progress(share: float) -> None:
        nonlocal done
        done = share
        if abandoned.is_set():
            raise CancelledError

    picture = queue.run(lambda: encode_image(draw(progress=note_progress), f".{kind}"))

    async def lines() -> AsyncIterator[str]:
        try:
            while not picture.done():
                yield json.dumps({"progress": round(done, 3)}) + "\n"
                await asyncio.wait([picture], timeout=_SECONDS_BETWEEN_LINES)
            yield json.dumps({"picture": base64.b64encode(picture.result()).decode()}) + "\n"
        finally:
            abandoned.set()
            picture.cancel()

    # The header stops nginx from holding the lines back until the end.
    return StreamingResponse(lines(), media_type=MEDIA_TYPE, headers={"X-Accel-Buffering": "no"})
