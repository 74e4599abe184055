"""Which files `translate` takes, and which output each one gets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import FORMATS, list_files, only_images, read_contents
from sketchsmith.utils.files import stem_key
from sketchsmith.utils.outputs import Outputs

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")

# Pictures and videos of kinds that are not read. Leaving one out is a failure, unlike leaving out a text.
_UNREAD_SUFFIXES = (
    *(".pdf", ".eps", ".ai", ".svg", ".psd", ".xcf", ".kra", ".djvu"),
    *(".jp2", ".j2k", ".jxl", ".tga", ".pcx", ".exr", ".hdr", ".pbm", ".pnm", ".jpe", ".mpo", ".apng"),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"),
    *(".dcm", ".nii", ".czi", ".nd2", ".lif", ".lsm", ".svs", ".fits"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".flv", ".3gp", ".ogv", ".mxf"),
)


class Job(NamedTuple):
    source: Path
    target: Path
    pages: int
    moves: bool


@dataclass
class Inputs:
    names: dict[Path, Path] = field(default_factory=dict)
    """Each file to translate, with its name under the folder that it was found in."""
    unread: list[Path] = field(default_factory=list)
    """Pictures and videos in the folders, of kinds that cannot be read."""
    others: list[Path] = field(default_factory=list)
    """The folders' other files."""


def find_inputs(sources: Sequence[Path], out: Path, outputs: Outputs) -> Inputs:
    inputs = Inputs()
    for source in sources:
        if not source.is_dir():
            inputs.names[source] = Path(source.name)
            continue
        files = list_files(source)
        pictures = only_images(files, also=VIDEO_SUFFIXES)
        rest = sorted(set(files) - set(pictures))
        if not pictures:
            such = f" that can be read. It holds files such as {rest[0].name}" if rest else ""
            raise SketchsmithError(f"There are no pictures in {source}{such}.")
        earlier = _earlier_outputs(source, pictures, out, outputs)
        inputs.names |= {file: file.relative_to(source) for file in pictures if file not in earlier}
        for file in rest:
            (inputs.unread if file.suffix.lower() in _UNREAD_SUFFIXES else inputs.others).append(file)
    if not inputs.names:
        raise SketchsmithError("Name at least one picture or folder to translate.")
    return inputs


def _earlier_outputs(folder: Path, files: list[Path], out: Path, outputs: Outputs) -> set[Path]:
    """Where `out` lies in the folder of inputs, what the same command wrote there is not an input."""
    if not out.resolve().is_relative_to(folder.resolve()):
        return set()
    inside = folder / out.resolve().relative_to(folder.resolve())
    ours = {file for file in files if file.is_relative_to(inside) and outputs.wrote(file)}
    stems = {stem_key(file, folder) + end for file in set(files) - ours for end in ("", file.suffix.lower())}
    return {file for file in ours if inside != folder or stem_key(file, folder) in stems}


def plan_jobs(names: dict[Path, Path], out: Path, format: str | None, usual: str) -> list[Job]:
    """No two inputs share an output, and none replaces an input. `usual` is the model's own suffix."""
    suffix = None if format is None else f".{format.lower().removeprefix('.')}"
    if suffix is not None and suffix not in FORMATS:
        raise SketchsmithError(
            f"--format is one of {', '.join(name[1:] for name in FORMATS)}, not '{format}'."
        )
    if out.suffix.lower() in (*FORMATS, *VIDEO_SUFFIXES) and not out.is_dir():
        if len(names) > 1:
            raise SketchsmithError(f"There are {len(names)} pictures, so --out must be a folder, not {out}.")
        if suffix and FORMATS[suffix] != FORMATS.get(out.suffix.lower()):
            raise SketchsmithError(f"--format {format} disagrees with the name {out}. Leave it out.")
        jobs = [_job(source, out, suffix, usual)._replace(target=out) for source in names]
    elif out.is_file():
        raise SketchsmithError(f"{out} is a file. Name a folder, or a picture such as result.png.")
    else:
        jobs = [_job(source, out / name, suffix, usual) for source, name in names.items()]
        claims = Counter(_file_key(job.target) for job in jobs)
        # a.jpg and a.png keep their extensions, as a.jpg.png and a.png.png.
        jobs = [
            job._replace(target=job.target.with_stem(job.source.name))
            if claims[_file_key(job.target)] > 1
            else job
            for job in jobs
        ]
    inputs = {_identity(source) for source in names}
    claimed: dict[str, Path] = {}
    for source, target, *_ in jobs:
        if target.exists() and _identity(target) in inputs:
            raise SketchsmithError(f"Writing {target} would replace an input. Choose another --out.")
        if (rival := claimed.setdefault(_file_key(target), source)) != source:
            raise SketchsmithError(
                f"{rival} and {source} would both be written to {target}. Translate them apart."
            )
    return jobs


def _job(source: Path, target: Path, suffix: str | None, usual: str) -> Job:
    """`target` gets a suffix that holds all of the source. `suffix` is the one asked for, for stills."""
    own = source.suffix.lower()
    if own in VIDEO_SUFFIXES:
        return Job(source, target.with_suffix(own.replace(".avi", ".mp4")), 1, True)
    pages, animated = read_contents(source)
    if animated:
        return Job(source, target.with_suffix(".png" if own in (".png", ".apng") else ".gif"), 1, True)
    return Job(source, target.with_suffix(suffix or (".tif" if pages > 1 else usual)), pages, False)


def _file_key(path: Path) -> str:
    return stem_key(path) + path.suffix


def _identity(path: Path) -> object:
    """The same for two names of one file, through links and on systems that ignore case."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path
