"""Working through many files on every core, with a progress bar."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from sketchsmith.errors import SketchsmithError

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_each(
    work: Callable[[Item], Result], items: Sequence[Item], label: str, quiet: bool
) -> Iterator[Result]:
    """Each item's result, in order."""
    console = Console(stderr=True)
    pool = ThreadPoolExecutor(min(core_count(), 16))
    try:
        results = pool.map(work, items)
        if quiet or not console.is_terminal:
            yield from results
        else:
            yield from track(results, label, len(items), console=console, transient=True)
    finally:
        pool.shutdown(cancel_futures=True)


def attempt_each(
    work: Callable[[Item], Result], items: Sequence[Item], label: str, quiet: bool
) -> Iterator[Result | SketchsmithError]:
    """Each item's result or error, so that one bad file does not stop the others."""

    def attempt(item: Item) -> Result | SketchsmithError:
        try:
            return work(item)
        except SketchsmithError as error:
            return error

    return map_each(attempt, items, label, quiet)
