"""Working through many files on every core, with a progress bar."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sketchsmith.errors import SketchsmithError

MOST_WORKERS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_each(
    work: Callable[[Item], Result], items: Sequence[Item], label: str, quiet: bool, workers: int = 0
) -> Generator[Result, None, None]:
    """Each item's result, in order."""
    # Imported late: the studio and the ring commands load this module, and mostly show no bar.
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    pool = ThreadPoolExecutor(workers or min(core_count(), MOST_WORKERS))
    try:
        # Lone work stays on this thread, where Ctrl-C can stop it.
        results = map(work, items) if workers == 1 else pool.map(work, items)
        if quiet or not console.is_terminal:
            yield from results
        else:
            yield from track(results, label, len(items), console=console, transient=True)
    finally:
        pool.shutdown(cancel_futures=True)


def attempt_each(
    work: Callable[[Item], Result], items: Sequence[Item], label: str, quiet: bool, workers: int = 0
) -> Iterator[Result | SketchsmithError]:
    """Each item's result or error, so that one bad file does not stop the others."""

    def attempt(item: Item) -> Result | SketchsmithError:
        try:
            return work(item)
        except SketchsmithError as error:
            return error

    return map_each(attempt, items, label, quiet, workers)
