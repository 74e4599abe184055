"""The run folder: where each file goes, and making sure that it belongs to this run alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from sketchsmith.data.domains import DIRECTION_TO, Domain
from sketchsmith.data.layout import Layout
from sketchsmith.data.scan import DatasetScan
from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.inference.conditions import Condition
from sketchsmith.inference.model_file import SETTINGS_NAME, Direction, path_in_run
from sketchsmith.inference.translator import load
from sketchsmith.recipes.tables import Config, flatten
from sketchsmith.training.recipe import Recipe
from sketchsmith.training.run.state import TrainState
from sketchsmith.utils.files import write_atomically
from sketchsmith.utils.folders import OutputFolder


@dataclass(frozen=True)
class RunFolder(OutputFolder):
    marker: str = "checkpoint.safetensors"
    kind: str = "run"

    @property
    def checkpoint(self) -> Path:
        return self.path / self.marker

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    def sample(self, direction: Direction, step: int) -> Path:
        return self.path / "samples" / f"{direction}-{step:07d}.jpg"

    def refuse_place_among_pictures(self, layout: Layout) -> None:
        for folder in (layout.a, layout.b):
            if self.path.resolve().is_relative_to(folder.resolve()):
                raise SketchsmithError(
                    f"{self.path} is inside {folder}, so its samples would become training pictures. "
                    "Choose another --out."
                )

    def refuse_another_run(self, stored: TrainState, recipe: Recipe, scan: DatasetScan) -> None:
        """A run goes on only with its own data and settings. Its budget alone may change."""
        if not scan.has_fingerprint(stored.data_fingerprint):
            raise self.refusal("holds a run on other pictures, or with other metadata")
        before, now = (flatten(one.model_dump(exclude={"budget"})) for one in (stored.recipe, recipe))
        if changes := [f"{key} was {before[key]}, not {now[key]}" for key in now if before[key] != now[key]]:
            raise self.refusal(f"holds a run with other settings: {'; '.join(changes[:4])}")

    def learned_conditions(self) -> dict[Domain, Sequence[Condition]]:
        """What its models take. Under a version 1 fingerprint, the metadata may have changed since."""
        models = {domain: path_in_run(self.path, direction) for domain, direction in DIRECTION_TO.items()}
        return {
            domain: load(file, device="cpu").conditions for domain, file in models.items() if file.is_file()
        }

    def refuse_dropped_keys(self, stored: TrainState, asked: Config) -> None:
        """The run would go on with their old values, under a config that no longer gives them."""
        if dropped := [key for key in stored.config_keys if key not in flatten(asked)]:
            raise self.refusal(
                f"holds a run with other settings: it began with {name_some(dropped)}, "
                f"which the config no longer sets"
            )

    def write_settings(self, recipe: Recipe) -> None:
        write_atomically(self.path / SETTINGS_NAME, as_toml(recipe))


def as_toml(recipe: Recipe) -> str:
    """Every setting, in the form that --config reads."""
    return tomli_w.dumps(recipe.model_dump(exclude_none=True))
