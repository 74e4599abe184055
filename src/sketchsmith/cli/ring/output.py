"""Writing and reporting, for every ring command."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.outputs import write_output


def require_output(out: Path, suffixes: tuple[str, ...], source: str | None = None) -> None:
    if out.suffix.lower() not in suffixes:
        raise SketchsmithError(f"--out must end in {', '.join(suffixes)}, and {out} does not.")
    # Path.exists raises on a name as long as a share link.
    if source and os.path.exists(source) and out.exists() and out.samefile(source):  # noqa: PTH110
        raise SketchsmithError(f"{out} is the input. Choose another --out.")


def save(out: Path, content: bytes | str, force: bool, subject: str = "") -> None:
    print(f"Wrote {write_output(out, content, force=force, subject=subject)}")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=1)
        yield lambda done: bar.update(task, completed=done)
