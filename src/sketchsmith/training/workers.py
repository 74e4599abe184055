"""Threads that each take whole pieces of a step, such as a crop.

Small convolutions split badly between threads, and a thread that loses its core to another program holds the
others up at every layer. These meet only a few times in a step, and sleep while they wait.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Workers:
    count: int = 1
    _pool: ThreadPoolExecutor | None = None

    def map[Item, Result](self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The results, in order."""
        items = list(items)
        if self._pool is None or len(items) < 2:
            return [work(item) for item in items]
        with_gradients = torch.is_grad_enabled()

        def in_callers_mode(item: Item) -> Result:
            with torch.set_grad_enabled(with_gradients):
                return work(item)

        return list(self._pool.map(in_callers_mode, items))

    def share[Item](
        self, work: Callable[[Item], object], items: Iterable[Item], cost: Callable[[Item], float]
    ) -> None:
        """For many small items. Each worker gets one run of them, and the runs cost about the same."""
        runs: list[list[Item]] = [[] for _ in range(self.count)]
        for item in sorted(items, key=cost, reverse=True):
            min(runs, key=lambda run: sum(map(cost, run))).append(item)
        self.map(lambda run: list(map(work, run)), runs)

    def later[Result](self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Begin `work` beside the rest, if there are threads. Call what is returned for its result."""
        return work if self._pool is None else self._pool.submit(work).result


IN_TURN = Workers()


@contextmanager
def start_workers(count: int) -> Iterator[Workers]:
    """Each gets a share of torch's threads, and so does the caller meanwhile."""
    threads = torch.get_num_threads()
    if count < 2:
        yield IN_TURN
        return

    def take_share() -> None:
        torch.get_num_threads()  # A thread's first call would undo its own setting.
        torch.set_num_threads(max(1, threads // count))

    take_share()
    try:
        # The spare thread prepares the next batch, in the gaps that the others leave.
        with ThreadPoolExecutor(count + 1, "sketchsmith-worker", take_share) as pool:
            yield Workers(count, pool)
    finally:
        torch.set_num_threads(threads)
