"""Bounded queues of work. Each kind of work has its own, so that slow kinds never hold up quick ones."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from fastapi import HTTPException

# They share a model's threads, so a lone picture gets every core.
PICTURES_AT_ONCE = 2


class WorkQueue:
    """`threads` jobs run at once. With `places` running or waiting, the next is turned away."""

    def __init__(self, jobs: str, *, threads: int, places: int) -> None:
        self._jobs = jobs
        self._pool = ThreadPoolExecutor(threads, jobs)
        self._places = threading.Semaphore(places)

    def run[Result](self, job: Callable[[], Result]) -> asyncio.Future[Result]:
        self._take_place()
        future = self._pool.submit(job)
        future.add_done_callback(lambda _: self._places.release())
        return asyncio.wrap_future(future)

    @contextmanager
    def place_held(self) -> Iterator[None]:
        """For a job whose input is still arriving, and already takes memory."""
        self._take_place()
        try:
            yield
        finally:
            self._places.release()

    def _take_place(self) -> None:
        if not self._places.acquire(blocking=False):
            raise HTTPException(
                429,
                f"The server is busy with other {self._jobs}. Try again in a moment.",
                {"Retry-After": "1"},
            )
