"""The `sketchsmith` process."""

import atexit
import os
import sys


def run() -> None:
    statuses: list[int] = []
    # Handlers run in reverse, so those of every library come before this one.
    atexit.register(_leave, statuses)
    from sketchsmith.cli import main

    statuses.append(main())
    sys.exit(*statuses)


def _leave(statuses: list[int]) -> None:
    """Threads are joined by now. All that is skipped is freeing each module, which takes torch a second."""
    for status in statuses:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    run()
