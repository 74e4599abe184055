"""The time and memory of one command, as a whole process."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

# A small process starts the command, because a child inherits the peak memory of a large parent.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "sketchsmith", *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def measure(*arguments: object) -> dict[str, float]:
    started = time.perf_counter()
    used = subprocess.check_output([sys.executable, "-S", "-c", _LAUNCHER, *map(str, arguments)])
    seconds, (busy, peak) = time.perf_counter() - started, map(float, used.split())
    return {"seconds": round(seconds, 2), "CPU seconds": round(busy, 2), "peak MB": round(peak / 1e6)}


@contextmanager
def one_core_taken() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"]) as rival:
        try:
            yield
        finally:
            rival.kill()
