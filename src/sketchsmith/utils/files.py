"""Writing files so that a crash or a full disk leaves the old file or the new one, never half of either."""

import os
import platform
import re
import secrets
import sys
import time
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sketchsmith.errors import SketchsmithError

PathLike = str | os.PathLike[str]

_PARTIAL_SUFFIX = ".partial"
# A scratch file is named after the machine and the process that write it.
_PARTIAL_NAME = re.compile(r"\.(?:(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-)?[0-9a-f]{12}\.partial")
_MACHINE = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
_ABANDONED_AFTER_SECONDS = 24 * 3600
_RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)


def as_paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    """One path or several, as a list."""
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(one) for one in given]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` if the block ends without an error."""
    partial = path.parent / f".{_MACHINE}-{os.getpid()}-{secrets.token_hex(6)}{_PARTIAL_SUFFIX}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            _rename(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise SketchsmithError(f"Cannot write {path}: {error.strerror}.") from error


def _rename(partial: Path, path: Path) -> None:
    """On Windows, virus scanners and indexers hold a new file for a moment, and renaming it then fails."""
    for pause in _RETRY_SECONDS:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    partial.replace(path)


def write_atomically(path: PathLike, content: bytes | str) -> Path:
    """Write `content` (text as UTF-8) to `path`, creating its folder."""
    with replacing(Path(path)) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(path)


def remove_partial_files(folder: Path) -> None:
    """Clear away what a killed process left. Only for a folder that no other process is writing to."""
    # The second kind is the scratch file of safetensors itself.
    for partial in (*folder.rglob(f".*{_PARTIAL_SUFFIX}"), *folder.glob(".tmp??????")):
        partial.unlink()


def remove_stale_partial_files(folder: Path) -> None:
    """Clear away what a killed process left in a folder that others may be writing to."""
    for partial in folder.glob(f".*{_PARTIAL_SUFFIX}"):
        with suppress(OSError):
            if _is_stale(partial):
                partial.unlink()


def _is_stale(partial: Path) -> bool:
    name = _PARTIAL_NAME.fullmatch(partial.name)
    if name is None:
        return False
    if name["machine"] is None or time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
        return True
    if name["machine"] == _MACHINE and sys.platform != "win32":  # On Windows, signal 0 is Ctrl-C.
        try:
            os.kill(int(name["process"]), 0)
        except ProcessLookupError:
            return True
    return False


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that systems and notebooks leave lying about."""
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def read_text(path: PathLike) -> str:
    """Read UTF-8, with or without the byte-order mark that Windows editors add."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SketchsmithError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SketchsmithError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def stem_key(file: Path, root: Path = Path()) -> str:
    """A name under `root` without its extension, blind to case and to how the system stores accents."""
    # On text, which is several times faster than pathlib over 100,000 files.
    name = "/".join(file.parts[len(root.parts) :]).removesuffix(file.suffix)
    return unicodedata.normalize("NFC", name).casefold()
