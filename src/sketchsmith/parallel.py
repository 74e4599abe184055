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


def attempt_each(
    work: Callable[[Item], Result], items: Sequence[Item], label: str, quiet: bool
) -> Iterator[Result | SketchsmithError]:
    """Each item's result or error, in order, so that one bad file does not stop the others."""

    def attempt(item: Item) -> Result | SketchsmithError:
        try:
            return work(item)
        except SketchsmithError as error:
            return error

    console = Console(stderr=True)
    hidden = quiet or not console.is_terminal
    pool = ThreadPoolExecutor(min(core_count(), 16))
    try:
        outcomes = pool.map(attempt, items)
        yield from track(outcomes, label, len(items), console=console, transient=True, disable=hidden)
    finally:
        pool.shutdown(cancel_futures=True)
