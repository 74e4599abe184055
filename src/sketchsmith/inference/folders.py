"""Translating files and folders, so that one bad file stops no other and an interrupted folder goes on."""

import json
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Literal, Unpack

from sketchsmith.errors import SketchsmithError, name_some, require_extra
from sketchsmith.images import (
    FORMATS,
    Half,
    Picture,
    Raster,
    encode_image,
    read_pages,
    take_half,
    write_tiff,
)
from sketchsmith.inference.conditions import ConditionValues, encode_conditions
from sketchsmith.inference.jobs import VIDEO_SUFFIXES, Job, find_inputs, plan_jobs
from sketchsmith.inference.model_file import find_model
from sketchsmith.inference.options import TranslateOptions
from sketchsmith.inference.translator import Translator, choose_scale, load
from sketchsmith.utils.files import PathLike, as_paths
from sketchsmith.utils.keywords import takes
from sketchsmith.utils.outputs import Outputs, WouldOverwrite, file_digest
from sketchsmith.utils.parallel import MOST_WORKERS, attempt_each, core_count, raise_if_cancelled


@dataclass(frozen=True)
class Translation:
    written: list[Path]
    """Every output that is now there."""
    failed: dict[Path, str]
    """Each input that could not be translated, with the reason."""
    skipped: list[Path] = field(default_factory=list)
    """Those of `written` that an earlier call had finished."""
    notes: list[str] = field(default_factory=list)
    """What was left out: files that are not pictures, and tracks that a video's output cannot hold."""


@takes(TranslateOptions)
def translate(
    model: PathLike, inputs: PathLike | Sequence[PathLike], out: PathLike, **options: Unpack[TranslateOptions]
) -> Translation:
    """Translate pictures, videos or folders of them. `out` is a file for one input, or else a folder."""
    outputs, conditions = Outputs(options["force"]), options["settings"] or {}
    scale, half, reverse = (
        choose_scale(options["native"], options["scale"]),
        options["half"],
        options["reverse"],
    )
    found = find_inputs(as_paths(inputs), Path(out), outputs)
    # One picture on each core is fastest, but a native picture or a video is large enough to fill them all.
    moving = any(file.suffix.lower() in VIDEO_SUFFIXES for file in found.names)
    in_parallel = len(found.names) >= core_count() and scale is None and not moving
    threads = 1 if in_parallel and core_count() <= MOST_WORKERS else 0
    translator = load(model, reverse=reverse, threads=threads, device=options["device"])
    translator = translator.varied(options["seed"], options["like"])
    jobs = plan_jobs(found.names, Path(out), options["format"], translator.info.output.suffix)
    encoded = encode_conditions(translator.conditions, conditions)
    answer = [translator.seed, {name: one.tolist() for name, one in translator.fixed_inputs.items()}]
    recipe = json.dumps(
        [version("sketchsmith"), file_digest(find_model(model, reverse)), encoded, scale, half, answer]
    )
    worker = _FileTranslator(translator, conditions, scale, half, outputs, recipe)

    # Files that we have no record of go first, so that the wrong folder is refused before it gains anything.
    contested: list[Job] = []
    free: list[Job] = []
    for job in jobs:
        (contested if outputs.is_foreign(job.target) else free).append(job)
    outcomes: dict[Job, bool | SketchsmithError] = {}
    # A spare worker keeps the cores busy while another waits for the disk.
    workers = min(core_count(), MOST_WORKERS) + 1 if in_parallel else 1
    for batch in (contested, free):
        with closing(attempt_each(worker.run, batch, "Translating", options["quiet"], workers)) as results:
            for job, outcome in zip(batch, results, strict=True):
                if isinstance(outcome, WouldOverwrite) and batch is contested:
                    raise _in_the_way(
                        [one.target for one in batch if outputs.is_foreign(one.target)], outcome
                    )
                outcomes[job] = outcome

    failed = {job.source: str(outcomes[job]) for job in jobs if isinstance(outcomes[job], SketchsmithError)}
    unread = {file: f"{file} cannot be read. Save it as PNG, TIFF or MP4 first." for file in found.unread}
    others = [f"Left out, as not pictures: {name_some(found.others)}."] if found.others else []
    if translator.seed and not translator.info.varies:
        others.append("This model has one answer for each input, so the seed changes nothing.")
    return Translation(
        written=[job.target for job in jobs if job.source not in failed],
        failed=failed | unread,
        skipped=[job.target for job in jobs if outcomes[job] is False],
        notes=others + worker.notes,
    )


def _in_the_way(files: list[Path], first: WouldOverwrite) -> WouldOverwrite:
    if len(files) < 2:
        return first
    return WouldOverwrite(
        f"{name_some(files, 3)} are already there, and sketchsmith has no record of writing them. "
        "Choose another --out, or replace them with --force."
    )


@dataclass
class _FileTranslator:
    translator: Translator
    conditions: ConditionValues
    scale: float | None
    half: Half | Literal["whole"] | None
    outputs: Outputs
    recipe: str
    """All that decides an output, but for its input."""
    notes: list[str] = field(default_factory=list)

    def run(self, job: Job) -> bool:
        """Whether there was work to do. Whatever goes wrong becomes an error that names the file."""
        try:
            recipe = self.recipe + file_digest(job.source)
            if self.outputs.is_finished(job.target, recipe):
                return False
            (self._write_clip if job.moves else self._write_still)(job, recipe)
        except Exception as error:  # The codecs' and ONNX Runtime's errors share no narrower base class.
            named = str(job.source) in str(error) or str(job.target) in str(error)
            if isinstance(error, SketchsmithError) and named:
                raise
            reason = "there is not enough memory" if isinstance(error, MemoryError) else str(error).strip()
            raise SketchsmithError(
                f"{job.source} cannot be translated: {reason.removesuffix('.')}."
            ) from error
        return True

    def _write_still(self, job: Job, recipe: str) -> None:
        if FORMATS.get(job.target.suffix.lower()) == "TIFF":
            with self.outputs.replacing(job.target, recipe=recipe) as partial:
                write_tiff(partial, self._pages(job.source), job.pages)
        elif job.pages > 1:
            raise SketchsmithError(
                f"{job.source} has {job.pages} pages, so its output must be a TIFF, not {job.target}."
            )
        else:
            (page,) = self._pages(job.source)
            self.outputs.write(job.target, encode_image(page, job.target.suffix), recipe=recipe)

    def _pages(self, source: Path) -> Iterator[Raster]:
        for page in read_pages(source):
            raise_if_cancelled()
            self._refuse_whole_pair(page)
            yield self.translator.translate(page.half(self._half), self.conditions, scale=self.scale)

    def _refuse_whole_pair(self, page: Raster) -> None:
        info, (width, height) = self.translator.info, page.size
        if self.half is None and info.pair_aspect and abs(width / height / info.pair_aspect - 1) < 0.01:
            raise SketchsmithError(
                "It has the shape of the side-by-side pairs that the model was trained on. Add --half "
                f"{'left' if info.direction == 'AtoB' else 'right'}, or --half whole if it is one picture."
            )

    @property
    def _half(self) -> Half | None:
        return None if self.half == "whole" else self.half

    def _write_clip(self, job: Job, recipe: str) -> None:
        require_extra("video", f"{job.source} moves, and translating it")
        from sketchsmith.video import translate_video

        self.outputs.require_replaceable(job.target)  # A clip takes too long to be refused at its end.
        with self.outputs.replacing(job.target, recipe=recipe) as partial:
            self.notes += translate_video(job.source, partial, job.target.suffix, self._prepare_clip)

    def _prepare_clip(self, samples: Sequence[Picture]) -> Callable[[Iterable[Picture]], Generator[Picture]]:
        halves = [take_half(frame, self._half) for frame in samples]
        steady = self.translator.steadied(halves, self.conditions, scale=self.scale)

        def translate_clip(frames: Iterable[Picture]) -> Generator[Picture]:
            halves = (take_half(frame, self._half) for frame in frames)
            with closing(steady.translate_frames(halves, self.conditions, scale=self.scale)) as outputs:
                yield from map(steady.info.output.view, outputs)

        return translate_clip
