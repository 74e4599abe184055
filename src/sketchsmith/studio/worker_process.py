"""A second Python process for calls that hold the GIL, and so would freeze every visitor's picture.

It is not `multiprocessing`, which would run a user's script again unless that has a main guard.
The process ends when its input closes, so it never outlives the server.
"""

import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress


class WorkerDied(Exception):
    """The process ended in the middle of a call, as when the system runs out of memory."""


class WorkerProcess:
    """For one thread at a time. It starts on the first call, and again if it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def call[Result](self, job: Callable[[], Result], seconds: float) -> Result:
        """Return or raise what `job` does. It must be picklable, as a `partial` of a module's function is.

        After `seconds` the job is stopped, with a `TimeoutError`.
        """
        if self._process is None or self._process.poll() is not None:
            self.close()
            command = [sys.executable, "-P", "-m", __name__]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        process, overdue = self._process, threading.Event()

        def give_up() -> None:
            overdue.set()
            process.kill()

        alarm = threading.Timer(seconds, give_up)
        alarm.start()
        try:
            self._process.stdin.write(pickle.dumps(job))
            self._process.stdin.flush()
            result, error = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as failure:
            self.close()  # Or the next call might read this one's answer.
            raise (TimeoutError if overdue.is_set() else WorkerDied) from failure
        finally:
            alarm.cancel()
        if error:
            raise error
        return result

    def close(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server to act on.
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError, BrokenPipeError):
        while job := pickle.load(sys.stdin.buffer):
            try:
                answer = pickle.dumps((job(), None))
            except Exception as error:
                answer = pickle.dumps((None, error))
            answers.write(answer)
            answers.flush()


if __name__ == "__main__":
    _work()
