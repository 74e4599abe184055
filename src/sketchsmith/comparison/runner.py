"""One call of `compare`: the runs that are still missing, their scores, and the files that report them."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from sketchsmith import recipes
from sketchsmith.comparison.entries import read_entries
from sketchsmith.comparison.figure import write_figure
from sketchsmith.comparison.table import Comparison, Result
from sketchsmith.comparison.test_set import SET_ASIDE_EVERY, find_test_set
from sketchsmith.data.domains import TARGET_OF
from sketchsmith.data.layout import find_layout
from sketchsmith.data.scan import scan_dataset
from sketchsmith.errors import SketchsmithError
from sketchsmith.evaluation.evaluator import Evaluator, mean_picture, ruled_out
from sketchsmith.images import is_clutter, list_images
from sketchsmith.inference.translator import load
from sketchsmith.recipes import Settings
from sketchsmith.training import train
from sketchsmith.training.plan import plan
from sketchsmith.training.run.checkpoint import read_state
from sketchsmith.training.run.display import Display
from sketchsmith.training.run.folder import RunFolder
from sketchsmith.utils.files import read_text, write_atomically
from sketchsmith.utils.validation import require_known_version

FORMAT_VERSION = 1
_ELSEWHERE = "Choose another --out for a new comparison."


class ComparisonRunner:
    def __init__(
        self, folders: list[Path], out: Path, shared: Settings, names: list[str], quiet: bool
    ) -> None:
        """Everything that can be refused is refused here, before the first run takes its minutes."""
        self.folders, self.out, self.display = folders, out, Display(quiet)
        layout, self.recipe = find_layout(folders), recipes.resolve(shared)
        RunFolder(out).refuse_place_among_pictures(layout)
        data = self.recipe.data
        self.training = scan_dataset(layout, data.pairing, Path(data.pairs) if data.pairs else None)
        named_as_pairs = self.training.paired and not data.pairs
        self.test_set = find_test_set(
            folders, self.training, TARGET_OF[self.recipe.direction], named_as_pairs
        )
        if self.test_set.set_aside:
            shared = recipes.merge(shared, {"data": {"set_aside_every": SET_ASIDE_EVERY}})
        self.entries = read_entries(names, shared, self.training.paired)
        for name, settings in self.entries.items():
            planned = plan(layout, dict(settings), f"Settings of {name}")
            seen = {
                one
                for part in (planned.scan.sources, planned.scan.singles)
                for one in part[self.test_set.target]
            }
            if not seen.isdisjoint(self.test_set.found.sources[self.test_set.target]):
                raise SketchsmithError(
                    f"{name} would train on the pictures set aside. It needs test folders."
                )
        pictures = [self.training.fingerprint(), self.test_set.found.fingerprint()]
        self._claim(out / "comparison.json", {"settings": shared, "pictures": pictures})

    def run(self, seeds: list[int], metrics: list[str], device: str | None, compiled: bool) -> Comparison:
        self._metrics = metrics
        results: dict[str, list[Result]] = {name: [] for name in self.entries}
        jobs = [(name, seed) for seed in seeds for name in self.entries]
        budget = self.recipe.budget.describe()
        self.display.say(f"Each run has {budget}, and is scored on {self.test_set.description}.")
        for metric, reason in self._judge.missing.items():
            self.display.say(f"{metric.upper()} is missing. {reason}")
        sources = self.training.set_aside(SET_ASIDE_EVERY)[0] if self.test_set.set_aside else self.training
        trained_on = sources.sources[self.test_set.target] + sources.singles[self.test_set.target]
        floor = mean_picture([one.path for one in trained_on], trained_on[0].half, self.display.quiet)
        floor_scores = self._judge.score_constant(floor, self._targets)
        for number, (name, seed) in enumerate(jobs, 1):
            self.display.say(f"Run {number} of {len(jobs)}: {name}, seed {seed}.")
            results[name].append(self._result(name, seed, device, compiled))
        caption = (
            f"{self.recipe.direction} with the {self.recipe.preset} preset, {budget} "
            f"for each run, scored on {self.test_set.description}."
        )
        comparison = Comparison(self.out, caption, results, floor_scores, self._judge.missing)
        comparison.write()
        columns = {name: list_images(self._outputs(name, seeds[0])) for name in self.entries}
        write_figure(comparison.figure, self.test_set, columns)
        return comparison

    def _claim(self, file: Path, identity: dict[str, Any]) -> None:
        """Equal budgets and equal pictures are the point, so a comparison goes on only as it began."""
        if file.is_file():
            stored = _read_json(file)
            for key, value in json.loads(json.dumps(identity)).items():
                if stored.get(key) != value:
                    raise SketchsmithError(f"{self.out} holds a comparison with other {key}. {_ELSEWHERE}")
        elif self.out.is_file() or any(not is_clutter(one.name) for one in self.out.glob("*")):
            raise SketchsmithError(
                f"{self.out} is not empty, and holds no comparison to go on with. {_ELSEWHERE}"
            )
        else:
            _write_json(file, identity)

    @cached_property
    def _targets(self) -> list[Path]:
        return self.test_set.write_targets(self.out / "targets", self.display.quiet)

    @cached_property
    def _judge(self) -> Evaluator:
        no_pairs = None if self.test_set.found.paired else "The test pictures are not pairs."
        impossible = ruled_out(min(map(len, self.test_set.found.sources.values())), no_pairs)
        return Evaluator(self._metrics, self._targets, impossible=impossible, quiet=self.display.quiet)

    def _outputs(self, name: str, seed: int) -> Path:
        return self.out / "outputs" / f"{name}-{seed}"

    def _result(self, name: str, seed: int, device: str | None, compiled: bool) -> Result:
        folder, outputs = RunFolder(self.out / "runs" / f"{name}-{seed}"), self._outputs(name, seed)
        kept = outputs / "scores.json"
        key = {
            "settings": self.entries[name],
            "metrics": sorted(set(self._metrics) - set(self._judge.missing)),
        }
        if kept.is_file() and (stored := _read_json(kept)).get("key") == json.loads(json.dumps(key)):
            scores = {metric: stored["scores"].get(metric) for metric in self._metrics}
            return Result(seed, stored["steps"], stored["seconds"], scores)
        quiet, settings = self.display.quiet, self.entries[name]
        run = train(
            self.folders,
            folder.path,
            config=settings,
            seed=seed,
            device=device,
            compile=compiled,
            quiet=quiet,
        )
        files = self.test_set.write_outputs(load(run), outputs, quiet)
        pairs = list(zip(files, self._targets, strict=True)) if self.test_set.found.paired else []
        result = Result(
            seed, run.steps, read_state(folder.checkpoint).seconds, self._judge.score(files, pairs)
        )
        _write_json(kept, {"key": key, **result._asdict()})
        return result


def _read_json(file: Path) -> dict[str, Any]:
    try:
        stored = json.loads(read_text(file))
        require_known_version(stored["version"], FORMAT_VERSION, str(file))
    except (ValueError, KeyError, TypeError) as error:
        raise SketchsmithError(f"{file} is damaged. {_ELSEWHERE}") from error
    return stored


def _write_json(file: Path, content: dict[str, Any]) -> None:
    write_atomically(file, json.dumps({"version": FORMAT_VERSION, **content}, indent=2))
