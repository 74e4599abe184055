"""The time and memory of one command, as a whole process."""

import subprocess
import sys
import time

# A small process starts the command, because a child inherits the peak memory of a large parent.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "sketchsmith", *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def measure(*arguments: object) -> dict[str, float]:
    started = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-S", "-c", _LAUNCHER, *map(str, arguments)])
    return {"seconds": round(time.perf_counter() - started, 2), "peak MB": round(int(peak) / 1e6)}
