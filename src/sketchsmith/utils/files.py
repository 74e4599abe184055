"""Writing files so that a crash or a full disk leaves the old file or the new one, never half of either."""

import os
import secrets
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sketchsmith.errors import SketchsmithError

PathLike = str | os.PathLike[str]

_PARTIAL_SUFFIX = ".partial"


def as_paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    """One path or several, as a list."""
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(one) for one in given]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` if the block ends without an error."""
    partial = path.parent / f".{secrets.token_hex(6)}{_PARTIAL_SUFFIX}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise SketchsmithError(f"Cannot write {path}: {error.strerror}.") from error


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
