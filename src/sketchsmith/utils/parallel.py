"""How many cores the process may use, and working through many files on all of them."""

import math
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from sketchsmith.errors import SketchsmithError

# Each holds Python's lock for part of its time, so more would only queue for it.
MOST_WORKERS = 8

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# Where cgroup versions 2 and 1 keep a quota of processor time, and then its period.
_QUOTA_FILES = {"": ("cpu.max",), "cpu": ("cpu.cfs_quota_us", "cpu.cfs_period_us")}

_worker = threading.local()


def core_count() -> int:
    """Those that the process may run on, or fewer if its container has a CPU limit."""
    return min([os.process_cpu_count() or 1, *map(math.ceil, _quotas())])


def _quotas() -> Iterator[float]:
    """In cores, for the process's control groups and all above them. Only Linux has any."""
    for line in _text(_OWN_GROUPS).splitlines():
        _, controllers, group = line.split(":", 2)
        for controller in _QUOTA_FILES.keys() & controllers.split(","):
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                files = (_GROUPS / controller / folder / name for name in _QUOTA_FILES[controller])
                match " ".join(map(_text, files)).split():
                    case [quota, period] if quota.isdigit():  # No limit is "max" or -1.
                        yield int(quota) / int(period)


def _text(file: Path) -> str:
    """A container sees only some of the groups, and a group has only some of the files."""
    try:
        return file.read_text()
    except OSError:
        return ""


def in_worker() -> bool:
    """Whether this thread is one of several that share the cores already."""
    return hasattr(_worker, "cancelled")


def raise_if_cancelled() -> None:
    """Long work under `map_each` calls this between steps, since Ctrl-C reaches only the main thread."""
    if in_worker() and _worker.cancelled.is_set():
        raise CancelledError


def map_in_order[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], workers: int, ahead: int | None = None
) -> Generator[Result]:
    """Each item's result. Only `ahead` are begun before they are wanted, which bounds the memory."""
    if workers == 1:  # Lone work stays on this thread, where Ctrl-C can stop it.
        yield from map(work, items)
        return
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(workers, initializer=lambda: setattr(_worker, "cancelled", cancelled))
    try:
        yield from pool.map(work, items, buffersize=ahead)
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def map_each[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], label: str, quiet: bool, workers: int = 0
) -> Generator[Result]:
    """Each item's result, in order, with a progress bar."""
    # Imported late: the studio and the ring commands load this module, and mostly show no bar.
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    with closing(map_in_order(work, items, workers or min(core_count(), MOST_WORKERS))) as results:
        if quiet or not console.is_terminal:
            yield from results
        else:
            yield from track(results, label, len(items), console=console, transient=True)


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
