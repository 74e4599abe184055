"""Translating files and folders: which output each input gets, and running them all."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sketchsmith.errors import SketchsmithError, require_extra
from sketchsmith.images import (
    FORMATS,
    Half,
    Picture,
    as_picture,
    is_animated,
    list_images,
    read_samples,
    take_half,
    write_image,
)
from sketchsmith.inference.conditions import Value, encode_conditions
from sketchsmith.inference.translator import load
from sketchsmith.utils.files import PathLike, as_paths, stem_key
from sketchsmith.utils.parallel import MOST_WORKERS, attempt_each, core_count

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")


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
    device: str | None = None,
    quiet: bool = False,
) -> Translation:
    """Translate pictures, videos or folders of them. `out` is a file for one input, or else a folder."""
    jobs, settings = plan_outputs(as_paths(inputs), Path(out)), settings or {}
    # One picture on each core is fastest, but a native picture or a video is large enough to fill them all.
    spread = len(jobs) >= core_count() and not native and not any(map(_moves, jobs))
    threads = 1 if spread and core_count() <= MOST_WORKERS else 0
    translator = load(model, reverse=reverse, threads=threads, device=device)
    encode_conditions(translator.conditions, settings)

    def prepare(frames: Sequence[Picture]) -> Callable[[Picture], Picture]:
        steady = translator.steadied([take_half(frame, half) for frame in frames], settings, native=native)
        return lambda frame: as_picture(steady.translate(take_half(frame, half), settings, native=native))

    def run(source: Path) -> Path:
        if _moves(source):
            require_extra("video", f"{source} moves, and translating it")
            from sketchsmith.video import translate_video

            return translate_video(source, jobs[source], prepare)
        picture = take_half(read_samples(source), half)
        return write_image(jobs[source], translator.translate(picture, settings, native=native))

    # A spare worker keeps the cores busy while another waits for the disk.
    workers = min(core_count(), MOST_WORKERS) + 1 if spread else 1
    results = attempt_each(run, list(jobs), "Translating", quiet, workers)
    outcomes = dict(zip(jobs, results, strict=True))
    return Translation(
        written=[outcome for outcome in outcomes.values() if isinstance(outcome, Path)],
        failed={
            source: str(outcome) for source, outcome in outcomes.items() if not isinstance(outcome, Path)
        },
    )


def plan_outputs(sources: Sequence[Path], out: Path) -> dict[Path, Path]:
    """An output for each input picture. No two share one, and none replaces an input."""
    names = _relative_names(sources)
    if out.suffix.lower() in (*FORMATS, *VIDEO_SUFFIXES) and not out.is_dir():
        if len(names) > 1:
            raise SketchsmithError(f"There are {len(names)} pictures, so --out must be a folder, not {out}.")
        jobs = dict.fromkeys(names, out)
    elif out.is_file():
        raise SketchsmithError(f"{out} is a file. Name a folder, or a picture such as result.png.")
    else:
        plain = {source: name.with_suffix(_output_suffix(source)) for source, name in names.items()}
        claims = Counter(map(_file_key, plain.values()))
        # a.jpg and a.png keep their extensions, as a.jpg.png and a.png.png.
        jobs = {
            source: out / (name if claims[_file_key(name)] == 1 else f"{names[source]}{name.suffix}")
            for source, name in plain.items()
        }
    inputs = {_identity(source) for source in jobs}
    claimed: dict[str, Path] = {}
    for source, target in jobs.items():
        if target.exists() and _identity(target) in inputs:
            raise SketchsmithError(f"Writing {target} would replace an input. Choose another --out.")
        if (rival := claimed.setdefault(_file_key(target), source)) != source:
            raise SketchsmithError(
                f"{rival} and {source} would both be written to {target}. Translate them apart."
            )
    return jobs


def _relative_names(sources: Sequence[Path]) -> dict[Path, Path]:
    names: dict[Path, Path] = {}
    for source in sources:
        if source.is_dir():
            files = list_images(source, also=VIDEO_SUFFIXES)
            if not files:
                raise SketchsmithError(f"There are no pictures in {source}.")
            names |= {file: file.relative_to(source) for file in files}
        else:
            names[source] = Path(source.name)
    if not names:
        raise SketchsmithError("Name at least one picture or folder to translate.")
    return names


def _moves(source: Path) -> bool:
    return source.suffix.lower() in VIDEO_SUFFIXES or is_animated(source)


def _output_suffix(source: Path) -> str:
    if source.suffix.lower() in VIDEO_SUFFIXES:
        return source.suffix.lower().replace(".avi", ".mp4")
    return ".gif" if is_animated(source) else ".png"


def _file_key(path: Path) -> str:
    return stem_key(path) + path.suffix


def _identity(path: Path) -> object:
    """The same for two names of one file, through links and on systems that ignore case."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path
