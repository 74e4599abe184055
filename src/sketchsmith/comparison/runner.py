"""One call of `compare`: the runs that are still missing, their scores, and the files that report them."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from sketchsmith.comparison.entries import read_entries, split_list
from sketchsmith.comparison.figure import write_figure
from sketchsmith.comparison.table import Comparison, Result
from sketchsmith.comparison.test_set import SET_ASIDE_EVERY, find_test_set
from sketchsmith.data.domains import TARGET_OF
from sketchsmith.data.layout import find_layout
from sketchsmith.data.profile import profile_dataset
from sketchsmith.data.scan import DatasetScan, Source, scan_dataset
from sketchsmith.errors import SketchsmithError
from sketchsmith.evaluation.evaluator import Candidate, Evaluator, ruled_out
from sketchsmith.evaluation.protocol import Protocol
from sketchsmith.evaluation.scores import parse_metrics
from sketchsmith.images import list_images
from sketchsmith.inference.translator import load
from sketchsmith.recipes.options import CompareOptions, as_config
from sketchsmith.recipes.tables import Config, merge, read_config
from sketchsmith.training import train
from sketchsmith.training.hardware import choose_device
from sketchsmith.training.plan import plan
from sketchsmith.training.recipe import lay_over, resolve_loosely
from sketchsmith.training.run.checkpoint import read_state
from sketchsmith.training.run.display import Display
from sketchsmith.training.run.folder import RunFolder
from sketchsmith.utils.files import read_text, write_atomically
from sketchsmith.utils.folders import OutputFolder
from sketchsmith.utils.validation import require_known_version

FORMAT_VERSION = 1


class ComparisonRunner:
    def __init__(self, folders: list[Path], out: Path, options: CompareOptions) -> None:
        """Everything that can be refused is refused here, before the first run takes its minutes."""
        self.folders, self.out, self.options, self.display = folders, out, options, Display(options["quiet"])
        self._folder = OutputFolder(out, "comparison.json", "comparison")
        seeds = split_list(options["seeds"])
        if not seeds or not all(seed.isdecimal() for seed in seeds):
            raise SketchsmithError(f"Seeds are whole numbers, separated by commas, not '{options['seeds']}'.")
        self._seeds = list(dict.fromkeys(map(int, seeds)))
        parse_metrics(options["metrics"])
        choose_device(options["device"], options["compile"])
        config, source = read_config(options["config"])
        shared = lay_over(config, as_config(options), source)
        layout, self.recipe = find_layout(folders), resolve_loosely(shared, source)
        RunFolder(out).refuse_place_among_pictures(layout)
        data = self.recipe.data
        self.training = scan_dataset(layout, data.pairing, Path(data.pairs) if data.pairs else None)
        named_as_pairs = self.training.paired and not data.pairs
        self.test_set = find_test_set(
            folders, self.training, TARGET_OF[self.recipe.direction], named_as_pairs
        )
        if self.test_set.set_aside:
            shared = merge(shared, {"data": {"set_aside_every": SET_ASIDE_EVERY}})
        self._profile = profile_dataset(self.training, self.test_set.target)
        self.entries = read_entries(split_list(options["methods"]), shared, source, self._profile)
        self._presets: dict[str, str] = {}
        for name, entry in self.entries.items():
            planned = plan(layout, self._with_budget(entry), f"Settings of {name}")
            self._presets[name] = planned.recipe.preset
            self._refuse_changed_entry(name)
            seen = {
                one
                for part in (planned.scan.sources, planned.scan.singles)
                for one in part[self.test_set.target]
            }
            if not seen.isdisjoint(self.test_set.scan.sources[self.test_set.target]):
                raise SketchsmithError(
                    f"{name} would train on the pictures set aside. It needs test folders."
                )
        self._shared = shared

    def run(self) -> Comparison:
        with self._folder.claimed():
            self._begin()
            return self._run_all()

    def _run_all(self) -> Comparison:
        seeds = self._seeds
        results: dict[str, list[Result]] = {name: [] for name in self.entries}
        jobs = [(name, seed) for seed in seeds for name in self.entries]
        budget = self.recipe.budget.describe()
        self.display.say(f"Each run has {budget}, and is scored on {self.test_set.description}.")
        for metric, reason in self._evaluator.missing.items():
            self.display.say(f"{metric.upper()} is missing. {reason}")
        sources = self.training.set_aside(SET_ASIDE_EVERY)[0] if self.test_set.set_aside else self.training
        trained_on = sources.sources[self.test_set.target] + sources.singles[self.test_set.target]
        floor = self._evaluator.protocol.mean_picture(trained_on, self.display.quiet)
        floor_scores = self._evaluator.score_constant(
            floor, self._targets if self.test_set.scan.paired else []
        )
        for number, (name, seed) in enumerate(jobs, 1):
            self.display.say(f"Run {number} of {len(jobs)}: {name}, seed {seed}.")
            results[name].append(self._result(name, seed))
        size = f"{self.options['score_size']} px" if self.options["score_size"] else "their own size"
        others = [f" ({name}: {one})" for name, one in self._presets.items() if one != self.recipe.preset]
        caption = (
            f"{self.recipe.direction} with the {self.recipe.preset} preset{''.join(others)}, {budget} "
            f"for each run, scored on {self.test_set.description} at {size}."
        )
        comparison = Comparison(self.out, caption, results, floor_scores, self._evaluator.missing)
        comparison.write()
        columns = {name: list_images(self._outputs(name, seeds[0])) for name in self.entries}
        write_figure(comparison.figure, self.test_set, columns, self._profile)
        return comparison

    def _begin(self) -> None:
        """Equal budgets and equal pictures are the point, so a comparison goes on only as it began."""
        file, shared, scans = (
            self.out / self._folder.marker,
            self._shared,
            (self.training, self.test_set.scan),
        )
        if not file.is_file():
            _write_json(file, {"settings": shared, "pictures": [scan.fingerprint for scan in scans]})
            return
        stored = _read_json(file)
        if stored.get("settings") != _as_json(shared):
            raise self._folder.refusal("holds a comparison with other settings")
        if not all(map(DatasetScan.has_fingerprint, scans, stored.get("pictures", ["", ""]), strict=True)):
            raise self._folder.refusal("holds a comparison with other pictures")

    def _with_budget(self, entry: Config) -> dict[str, Any]:
        """An entry's own preset, or that of its `init`, would bring another default budget."""
        return merge(entry, {"budget": self.recipe.budget.model_dump()})

    def _refuse_changed_entry(self, name: str) -> None:
        for seed in self._seeds:
            kept = self._outputs(name, seed) / "scores.json"
            if kept.is_file() and _read_json(kept)["key"]["settings"] != _as_json(self.entries[name]):
                raise self._folder.refusal(f"holds a run of {name} with other settings. Rename that entry")

    @cached_property
    def _targets(self) -> list[Source]:
        return self.test_set.write_targets(
            self.out / "targets", self._profile.encodings[self.test_set.target], self.display.quiet
        )

    @cached_property
    def _evaluator(self) -> Evaluator:
        no_pairs = None if self.test_set.scan.paired else "The test pictures are not pairs."
        keep_alpha = self._profile.encodings[self.test_set.target].layout == "alpha"
        protocol = Protocol(self._targets, self.options["score_size"], keep_alpha)
        impossible = ruled_out(min(map(len, self.test_set.scan.sources.values())), no_pairs)
        return Evaluator(self._targets, protocol, self.options, impossible)

    def _outputs(self, name: str, seed: int) -> Path:
        return self.out / "outputs" / f"{name}-{seed}"

    def _result(self, name: str, seed: int) -> Result:
        folder, outputs = RunFolder(self.out / "runs" / f"{name}-{seed}"), self._outputs(name, seed)
        kept = outputs / "scores.json"
        key = {
            "settings": self.entries[name],
            "metrics": sorted(set(self._evaluator.metrics) - set(self._evaluator.missing)),
            "size": self.options["score_size"],
        }
        if kept.is_file() and (stored := _read_json(kept)).get("key") == _as_json(key):
            scores = {metric: stored["scores"].get(metric) for metric in self._evaluator.metrics}
            return Result(seed, stored["steps"], stored["seconds"], scores)
        quiet, device, compiled = self.display.quiet, self.options["device"], self.options["compile"]
        run = train(
            self.folders,
            folder.path,
            config=self._with_budget(self.entries[name]),
            seed=seed,
            quiet=quiet,
            device=device,
            compile=compiled,
        )
        files = self.test_set.write_outputs(load(run), outputs, quiet)
        targets = self._targets if self.test_set.scan.paired else [None] * len(files)
        candidates = [
            Candidate(one.path, one.read, target) for one, target in zip(files, targets, strict=True)
        ]
        seconds = read_state(folder.checkpoint).seconds
        result = Result(seed, run.steps, seconds, self._evaluator.score(candidates).means)
        _write_json(kept, {"key": key, **result._asdict()})
        return result


def _as_json(content: Config) -> dict[str, Any]:
    return json.loads(json.dumps(content))


def _read_json(file: Path) -> dict[str, Any]:
    try:
        stored = json.loads(read_text(file))
        require_known_version(stored["version"], FORMAT_VERSION, str(file))
    except (ValueError, KeyError, TypeError) as error:
        raise SketchsmithError(f"{file} is damaged. Choose another --out.") from error
    return stored


def _write_json(file: Path, content: dict[str, Any]) -> None:
    write_atomically(file, json.dumps({"version": FORMAT_VERSION, **content}, indent=2))
