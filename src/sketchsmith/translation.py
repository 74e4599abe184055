"""Translating files and folders: which output each input gets, and running them all."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sketchsmith.conditions import Value, encode_settings
from sketchsmith.errors import SketchsmithError
from sketchsmith.files import PathLike
from sketchsmith.images import FORMATS, list_images, read_image, write_image
from sketchsmith.pairing import Half, stem_key, take_half
from sketchsmith.parallel import attempt_each, core_count
from sketchsmith.translator import load


@dataclass(frozen=True)
class Translation:
    written: list[Path]
    failed: dict[Path, str]
    """Each input that could not be translated, with the reason."""


def translate(
    model: PathLike,
    inputs: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    reverse: bool = False,
    native: bool = False,
    half: Half | None = None,
    settings: Mapping[str, Value] | None = None,
    quiet: bool = False,
) -> Translation:
    """Translate files or folders. `out` is a picture file for one input, or else a folder of PNGs."""
    sources = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [Path(given) for given in inputs]
    jobs = plan_outputs(sources, Path(out))
    # One picture on each core is faster than every core on each picture.
    translator = load(model, reverse=reverse, threads=1 if len(jobs) >= core_count() else 0)
    encode_settings(translator.conditions, settings or {})

    def run(source: Path) -> Path:
        picture = take_half(read_image(source), half)
        return write_image(jobs[source], translator.translate(picture, settings or {}, native=native))

    outcomes = dict(zip(jobs, attempt_each(run, list(jobs), "Translating", quiet), strict=True))
    return Translation(
        written=[outcome for outcome in outcomes.values() if isinstance(outcome, Path)],
        failed={
            source: str(outcome) for source, outcome in outcomes.items() if not isinstance(outcome, Path)
        },
    )


def plan_outputs(sources: Sequence[Path], out: Path) -> dict[Path, Path]:
    """An output for each input picture. No two share one, and none replaces an input."""
    names = _relative_names(sources)
    if out.suffix.lower() in FORMATS and not out.is_dir():
        if len(names) > 1:
            raise SketchsmithError(f"There are {len(names)} pictures, so --out must be a folder, not {out}.")
        jobs = dict.fromkeys(names, out)
    elif out.is_file():
        raise SketchsmithError(f"{out} is a file. Name a folder, or a picture such as result.png.")
    else:
        stems = Counter(stem_key(name) for name in names.values())
        # a.jpg and a.png keep their extensions, as a.jpg.png and a.png.png.
        jobs = {
            source: out / (f"{name}.png" if stems[stem_key(name)] > 1 else name.with_suffix(".png"))
            for source, name in names.items()
        }
    inputs = {_identity(source) for source in jobs}
    claimed: dict[str, Path] = {}
    for source, target in jobs.items():
        if target.exists() and _identity(target) in inputs:
            raise SketchsmithError(f"Writing {target} would replace an input. Choose another --out.")
        if (rival := claimed.setdefault(stem_key(target), source)) != source:
            raise SketchsmithError(
                f"{rival} and {source} would both be written to {target}. Translate them apart."
            )
    return jobs


def _relative_names(sources: Sequence[Path]) -> dict[Path, Path]:
    names: dict[Path, Path] = {}
    for source in sources:
        if source.is_dir():
            files = list_images(source)
            if not files:
                raise SketchsmithError(f"There are no pictures in {source}.")
            names |= {file: file.relative_to(source) for file in files}
        else:
            names[source] = Path(source.name)
    if not names:
        raise SketchsmithError("Name at least one picture or folder to translate.")
    return names


def _identity(path: Path) -> object:
    """The same for two names of one file, through links and on systems that ignore case."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path
