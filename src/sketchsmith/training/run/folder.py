"""The run folder: where each file goes, and making sure that it belongs to this run alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock, Timeout

from sketchsmith.data.layout import Layout
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import is_clutter
from sketchsmith.inference.model_file import SETTINGS_NAME, Direction
from sketchsmith.recipes.schema import Recipe
from sketchsmith.training.run.state import TrainState
from sketchsmith.utils.files import remove_partial_files, write_atomically

_ELSEWHERE = "Choose another --out for a new run."


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    def sample(self, direction: Direction, step: int) -> Path:
        return self.path / "samples" / f"{direction}-{step:07d}.jpg"

    def refuse_foreign_files(self) -> None:
        if self.path.is_file():
            raise SketchsmithError(f"{self.path} is a file, not a run folder. {_ELSEWHERE}")
        occupied = self.path.is_dir() and any(not is_clutter(child.name) for child in self.path.iterdir())
        if occupied and not self.checkpoint.is_file():
            raise SketchsmithError(
                f"{self.path} is not empty, and holds no checkpoint to resume. {_ELSEWHERE}"
            )

    def refuse_place_among_pictures(self, layout: Layout) -> None:
        for folder in (layout.a, layout.b):
            if self.path.resolve().is_relative_to(folder.resolve()):
                raise SketchsmithError(
                    f"{self.path} is inside {folder}, so its samples would become training pictures. "
                    "Choose another --out."
                )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder against other trainings. The system frees the lock if this process dies."""
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout as error:
            raise SketchsmithError(f"Another training is using {self.path}.") from error
        except OSError as error:
            raise SketchsmithError(f"Cannot write in {self.path}: {error.strerror}.") from error
        try:
            remove_partial_files(self.path)
            yield
        finally:
            lock.release()

    def refuse_another_run(self, stored: TrainState, recipe: Recipe, data_fingerprint: str) -> None:
        """A run goes on only with its own data and settings. Its budget alone may change."""
        if stored.data_fingerprint != data_fingerprint:
            raise SketchsmithError(f"{self.path} holds a run on other pictures. {_ELSEWHERE}")
        before, now = (_flatten(one.model_dump(exclude={"budget"})) for one in (stored.recipe, recipe))
        if changes := [f"{key} was {before[key]}, not {now[key]}" for key in now if before[key] != now[key]]:
            raise SketchsmithError(
                f"{self.path} holds a run with other settings: {'; '.join(changes[:4])}. {_ELSEWHERE}"
            )

    def write_settings(self, recipe: Recipe) -> None:
        write_atomically(self.path / SETTINGS_NAME, as_toml(recipe))


def as_toml(recipe: Recipe) -> str:
    """Every setting, in the form that --config reads."""
    return tomli_w.dumps(recipe.model_dump(exclude_none=True))


def _flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
