"""The one rule for replacing a file at a path that the user named.

Without `force`, a file is replaced only if sketchsmith wrote it there, it has not been edited since, and
it has the same subject. Writing the very bytes that are already there always succeeds.

What was written is noted in the user's cache folder, as digests alone. So the rule holds for any format,
adds nothing to the files or beside them, and errs on the safe side if the notes are lost.
"""

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.files import PathLike, remove_stale_partial_files, replacing, write_atomically

ADVICE = "Choose another name, or replace it with --force."

_LEDGERS = "outputs-v1"
_DIGEST_LENGTH = 32


class WouldOverwrite(SketchsmithError):
    """A file is in the way, and only `force` replaces it."""


def cache_folder() -> Path:
    return Path(os.environ.get("SKETCHSMITH_CACHE") or user_cache_path("sketchsmith", appauthor=False))


def digest(content: bytes | str) -> str:
    encoded = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(encoded).hexdigest()[:_DIGEST_LENGTH]


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LENGTH]
    except OSError as error:
        raise SketchsmithError(f"{path} cannot be read: {error.strerror}.") from error


def write_output(path: PathLike, content: bytes | str, *, force: bool = False, subject: str = "") -> Path:
    """Write one file under the rule. With a `subject`, such as a design, it replaces only its own kind."""
    return Outputs(force).write(Path(path), content, subject=subject)


class Outputs:
    """Writes many files under the rule, from any number of threads.

    A `recipe` is text that stands for all that decides a file's content, so that work need not be repeated.
    """

    def __init__(self, force: bool = False) -> None:
        self._force = force
        self._ledgers: dict[Path, _Ledger] = {}
        self._lock = threading.Lock()

    def is_finished(self, path: Path, recipe: str) -> bool:
        """Whether `path` holds, unedited, what `recipe` made. With `force`, everything is made again."""
        entry = self._ledger(path).get(path.name)
        if self._force or entry is None or entry.recipe != digest(recipe):
            return False
        return path.is_file() and file_digest(path) == entry.content

    def wrote(self, path: Path) -> bool:
        """Whether sketchsmith has ever written `path`."""
        return self._ledger(path).get(path.name) is not None

    def is_foreign(self, path: Path) -> bool:
        """Whether a file that sketchsmith never wrote is in the way."""
        return self._guards(path) and not self.wrote(path)

    def require_replaceable(self, path: Path, subject: str = "") -> None:
        """Refuse now, without waiting to see whether the new bytes are the same as the old."""
        if not self._guards(path):
            return
        entry = self._ledger(path).get(path.name)
        if entry is None:
            raise WouldOverwrite(
                f"{path} is already there, and sketchsmith has no record of writing it. {ADVICE}"
            )
        if entry.content != file_digest(path):
            raise WouldOverwrite(f"{path} has changed since sketchsmith wrote it. {ADVICE}")
        if entry.subject != digest(subject):
            raise WouldOverwrite(f"{path} is already there, and is of another design. {ADVICE}")

    def write(self, path: Path, content: bytes | str, *, subject: str = "", recipe: str = "") -> Path:
        with self.replacing(path, subject=subject, recipe=recipe) as partial:
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    @contextmanager
    def replacing(self, path: Path, *, subject: str = "", recipe: str = "") -> Iterator[Path]:
        """A scratch file to write, which then takes the place of `path` if the rule allows."""
        ledger = self._ledger(path)
        with replacing(path) as partial:
            yield partial
            content = file_digest(partial)
            if self._guards(path) and file_digest(path) != content:
                self.require_replaceable(path, subject)
        ledger.add(path.name, _Entry(content, digest(subject), digest(recipe)))

    def _guards(self, path: Path) -> bool:
        # An empty file, as mktemp leaves, holds nothing to lose.
        return not self._force and path.is_file() and path.stat().st_size > 0

    def _ledger(self, path: Path) -> _Ledger:
        with self._lock:
            if path.parent not in self._ledgers:
                remove_stale_partial_files(path.parent)
                self._ledgers[path.parent] = _Ledger(path.parent)
            return self._ledgers[path.parent]


class _Entry(NamedTuple):
    content: str
    subject: str
    recipe: str


class _Ledger:
    """What was written to one folder, a line for each write. Appending lets several processes share it.

    Its errors are ignored: with a read-only home, commands still work, and replace nothing.
    """

    def __init__(self, folder: Path) -> None:
        self._file = cache_folder() / _LEDGERS / digest(os.path.normcase(folder.resolve()))
        self._entries: dict[str, _Entry] = {}
        with suppress(OSError, SketchsmithError):
            rows = [line.split() for line in self._file.read_text("ascii", "replace").splitlines()]
            self._entries = {row[0]: _Entry(*row[1:]) for row in rows if len(row) == 1 + len(_Entry._fields)}
            if len(rows) > 4 * len(self._entries) + 1000:
                write_atomically(self._file, "".join(map(self._line, self._entries)))

    def get(self, name: str) -> _Entry | None:
        return self._entries.get(digest(os.path.normcase(name)))

    def add(self, name: str, entry: _Entry) -> None:
        key = digest(os.path.normcase(name))
        self._entries[key] = entry
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab") as file:
                file.write(self._line(key).encode())

    def _line(self, key: str) -> str:
        # The break comes first, so a line that a crash cut short does not spoil the next.
        return "\n" + " ".join((key, *self._entries[key]))
