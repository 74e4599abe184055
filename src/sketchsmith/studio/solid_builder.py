"""Work on solids, which goes to a second process because joining wires holds the GIL."""

from collections.abc import Callable

from fastapi import HTTPException

from sketchsmith.errors import SketchsmithError
from sketchsmith.server.work_queue import WorkQueue
from sketchsmith.studio.worker_process import WorkerDied, WorkerProcess

SECONDS_FOR_A_SOLID = 20


class SolidBuilder:
    def __init__(self) -> None:
        self._queue = WorkQueue("solids", threads=1, places=32)
        self._worker = WorkerProcess()

    async def run[Result](self, job: Callable[[], Result]) -> Result:
        """`job` must be picklable, and safe to run twice."""
        try:
            return await self._queue.run(lambda: self._call(job))
        except TimeoutError:
            raise SketchsmithError(
                f"This design's solid took over {SECONDS_FOR_A_SOLID} seconds. "
                "Use fewer strands or fewer points."
            ) from None
        except WorkerDied:
            raise HTTPException(503, "The solid could not be built. Try again in a moment.") from None

    def _call[Result](self, job: Callable[[], Result]) -> Result:
        try:
            return self._worker.call(job, SECONDS_FOR_A_SOLID)
        except WorkerDied:
            return self._worker.call(job, SECONDS_FOR_A_SOLID)

    def close(self) -> None:
        self._worker.close()
