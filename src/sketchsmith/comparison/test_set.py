"""The pictures that a comparison is scored on, which no run has trained on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sketchsmith.data.domains import DOMAINS, OTHER, Domain
from sketchsmith.data.layout import Layout, find_split
from sketchsmith.data.metadata import read_rows
from sketchsmith.data.pair_detection import FEWEST_TO_TELL
from sketchsmith.data.scan import DatasetScan, Source, scan_dataset
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Raster, write_image
from sketchsmith.inference.encoding import Encoding
from sketchsmith.inference.translator import Translator
from sketchsmith.utils.parallel import map_each

SET_ASIDE_EVERY = 10


@dataclass(frozen=True)
class TestSet:
    scan: DatasetScan
    target: Domain
    description: str
    set_aside: bool
    """Whether they are taken out of the training pictures."""

    @property
    def inputs(self) -> list[Source]:
        return self.scan.sources[OTHER[self.target]]

    def write_targets(self, folder: Path, encoding: Encoding, quiet: bool) -> list[Source]:
        sources = self.scan.sources[self.target]
        return _write_each(
            sources, lambda number: sources[number].read(), folder, encoding, "Reading targets", quiet
        )

    def write_outputs(self, model: Translator, folder: Path, quiet: bool) -> list[Source]:
        rows = self._conditions() if model.conditions else [{} for _ in self.inputs]

        def translated(number: int) -> Raster:
            given = {one.name: rows[number][one.name] for one in model.conditions if one.name in rows[number]}
            return model.translate(self.inputs[number].read(), given)

        return _write_each(self.inputs, translated, folder, model.info.output, "Translating", quiet)

    def _conditions(self) -> list[dict[str, Any]]:
        """Each output gets its own target's conditions. Without pairs, the targets take turns."""
        rows = {
            domain: read_rows(
                getattr(self.scan.layout, domain), [one.path for one in self.scan.sources[domain]]
            )
            for domain in DOMAINS
        }
        own, given = rows[self.target], rows[OTHER[self.target]]
        return [row | own[number % len(own)] for number, row in enumerate(given)]


def find_test_set(
    folders: list[Path], training: DatasetScan, target: Domain, named_as_pairs: bool
) -> TestSet:
    """The data set's `test` part, or else its `val` part, or else every tenth training picture."""
    for split in ("test", "val") if len(folders) == 1 else ():
        if layout := _whole_split(folders[0], split):
            found = scan_dataset(layout, "paired" if named_as_pairs else "auto")
            if not named_as_pairs and len(found.sources["a"]) < FEWEST_TO_TELL:
                found = scan_dataset(layout, "unpaired")
            return TestSet(found, target, f"{_count(found, target)} of {split}", set_aside=False)
    found = training.set_aside(SET_ASIDE_EVERY)[1]
    if not all(found.sources.values()):
        raise SketchsmithError(
            f"With no test or val folders, comparing needs {SET_ASIDE_EVERY} or more pictures."
        )
    return TestSet(found, target, f"{_count(found, target)} set aside from training", set_aside=True)


def _write_each(
    sources: list[Source],
    make: Callable[[int], Raster],
    folder: Path,
    encoding: Encoding,
    label: str,
    quiet: bool,
) -> list[Source]:
    def write(number: int) -> Source:
        # Numbered, since names may repeat across sub-folders and extensions.
        name = f"{number + 1:04d}-{sources[number].path.stem[:100]}{encoding.suffix}"
        return Source(write_image(folder / name, make(number)))

    return list(map_each(write, range(len(sources)), label, quiet, workers=1))


def _whole_split(root: Path, split: str) -> Layout | None:
    layout = find_split(root, split, partial=True)
    return layout if layout and layout.a.is_dir() and layout.b.is_dir() else None


def _count(found: DatasetScan, target: Domain) -> str:
    return f"{len(found.sources[OTHER[target]])} {'pairs' if found.paired else 'unpaired inputs'}"
