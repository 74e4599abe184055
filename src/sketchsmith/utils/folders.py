"""Claiming an output folder for one piece of work that can be resumed, such as a run or a data set."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.files import is_clutter, remove_partial_files


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    marker: str
    """The name of the file which shows that the folder holds such work. Write it before any other."""
    kind: str
    """What messages call the work, such as "run" or "comparison"."""

    @property
    def begun(self) -> bool:
        return (self.path / self.marker).is_file()

    def refusal(self, reason: str) -> SketchsmithError:
        """The error for a folder that cannot be used. `reason` follows its name."""
        return SketchsmithError(f"{self.path} {reason}. Choose another --out for a new {self.kind}.")

    def require_available(self) -> None:
        """Refuse a file, or a folder that holds something else. Nothing is written."""
        if self.path.is_file():
            raise self.refusal("is a file, not a folder")
        occupied = self.path.is_dir() and not all(is_clutter(child.name) for child in self.path.iterdir())
        if occupied and not self.begun:
            raise self.refusal(f"is not empty, and holds no {self.kind} to resume")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Create the folder and hold it against other processes. The system frees it if this one dies."""
        from filelock import FileLock, Timeout  # Imported late: it loads asyncio, which slows every command.

        self.require_available()
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout as error:
            raise SketchsmithError(f"Another process is using {self.path} for a {self.kind}.") from error
        except OSError as error:
            raise SketchsmithError(f"Cannot write in {self.path}: {error.strerror}.") from error
        try:
            remove_partial_files(self.path)
            yield
        finally:
            lock.release()
