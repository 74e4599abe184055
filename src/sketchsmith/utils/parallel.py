"""Working through many files on every core, with a progress bar."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

from sketchsmith.errors import SketchsmithError

MOST_WORKERS = 8


_worker = threading.local()


def core_count() -> int:
    return os.process_cpu_count() or 1


def raise_if_cancelled() -> None:
    """Long work under `map_each` calls this between steps, since Ctrl-C reaches only the main thread."""
    if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
        raise CancelledError


def map_each[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], label: str, quiet: bool, workers: int = 0
) -> Generator[Result]:
    """Each item's result, in order."""
    # Imported late: the studio and the ring commands load this module, and mostly show no bar.
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(
        workers or min(core_count(), MOST_WORKERS),
        initializer=lambda: setattr(_worker, "cancelled", cancelled),
    )
    try:
        # Lone work stays on this thread, where Ctrl-C can stop it.
        results = map(work, items) if workers == 1 else pool.map(work, items)
        if quiet or not console.is_terminal:
            yield from results
        else:
            yield from track(results, label, len(items), console=console, transient=True)
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def attempt_each[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], label: str, quiet: bool, workers: int = 0
) -> Generator[Result | SketchsmithError]:
    """Each item's result or error, so that one bad file does not stop the others."""

    def attempt(item: Item) -> Result | SketchsmithError:
        try:
            return work(item)
        except SketchsmithError as error:
            return error

    return map_each(attempt, items, label, quiet, workers)
