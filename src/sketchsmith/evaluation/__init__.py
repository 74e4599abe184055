"""Scoring outputs against targets: each picture apart, then the mean."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from sketchsmith.data.pairing import Matches, match_by_stem
from sketchsmith.data.scan import Source
from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.evaluation.evaluator import Candidate, Evaluator, ruled_out
from sketchsmith.evaluation.protocol import Protocol
from sketchsmith.evaluation.scores import Scores, parse_metrics
from sketchsmith.images import Raster, list_images, read_raster
from sketchsmith.recipes.options import EvaluateOptions
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.keywords import takes


@takes(EvaluateOptions)
def evaluate(outputs: PathLike, targets: PathLike, **options: Unpack[EvaluateOptions]) -> Scores:
    """Score a folder of outputs against a folder of targets, paired by name, or one file against another."""
    outputs, targets, half = Path(outputs), Path(targets), options["half"]
    parse_metrics(options["metrics"])
    output_files, target_files = _list(outputs), _list(targets)
    matches = _match(outputs, output_files, targets, target_files)
    no_pairs = None if matches.pairs else f"No file in {outputs} has a partner of the same name in {targets}."
    sources = [Source(file, half) for file in target_files]
    protocol = Protocol(
        sources, options["size"], keep_alpha=read_raster(output_files[0]).samples.shape[2] in (2, 4)
    )
    evaluator = Evaluator(
        sources, protocol, options, ruled_out(min(len(output_files), len(sources)), no_pairs)
    )
    if no_pairs and len(evaluator.missing) == len(evaluator.metrics):
        raise SketchsmithError(" ".join(dict.fromkeys(evaluator.missing.values())))

    partners = {output: Source(target, half) for output, target in matches.pairs}
    candidates = [Candidate(file, Source(file).read, partners.get(file)) for file in output_files]
    untouched = (
        _untouched(Path(options["inputs"]), targets, list(partners.values()), protocol)
        if options["inputs"]
        else []
    )
    means, each = evaluator.score(candidates, partial(_require_same_size, any_size=bool(options["size"])))
    floor = None
    if options["mean_photo"]:
        training = [Source(file, half) for file in _list(Path(options["mean_photo"]))]
        floor = evaluator.score_constant(
            protocol.mean_picture(training, options["quiet"]), [*partners.values()]
        )
    scored = [one for one in candidates if one.target]
    root = outputs if outputs.is_dir() else outputs.parent
    names = [Path(str(one.name)).relative_to(root).as_posix() for one in scored]
    scores = Scores(
        means,
        evaluator.missing,
        len(partners),
        [str(file) for file in matches.unmatched] if evaluator.pair_metrics else [],
        floor,
        evaluator.score(untouched).means if untouched else None,
        dict(zip(names, each, strict=False)),
    )
    if options["report"]:
        from sketchsmith.evaluation.report import write_report  # It needs Jinja, which is slow to load.

        inputs = {one.target: one for one in untouched}
        pictures = {name: (one, inputs.get(one.target)) for name, one in zip(names, scored, strict=True)}
        write_report(Path(options["report"]), scores, evaluator, pictures, options["force"])
    return scores


def _untouched(inputs: Path, targets: Path, scored: Sequence[Source], protocol: Protocol) -> list[Candidate]:
    """The input of each target that is scored or, without pairs, every input."""
    files = _list(inputs)
    by_target = {target: file for file, target in _match(inputs, files, targets, _list(targets)).pairs}
    if lacking := [one.path for one in scored if one.path not in by_target]:
        raise SketchsmithError(f"{inputs} has no input for {name_some(lacking)}.")

    def read(file: Path, target: Source | None) -> Raster:
        raster = read_raster(file)
        if target and target.half and file.samefile(target.path):
            raster = raster.half("left" if target.half == "right" else "right")
        return protocol.as_untouched(raster)

    pairs: list[tuple[Path, Source | None]] = [(by_target[one.path], one) for one in scored]
    return [
        Candidate(file, partial(read, file, one), one)
        for file, one in pairs or [(file, None) for file in files]
    ]


def _require_same_size(candidate: Candidate, output: Raster, target: Raster, any_size: bool) -> None:
    assert candidate.target
    (width, height), file = output.size, candidate.target.path
    widening = target.size[0] / target.size[1] / (width / height)
    if candidate.target.half is None and abs(widening - 2) < 0.02:
        raise SketchsmithError(
            f"{file} is twice as wide as its output, like a side-by-side pair. "
            "Say which half is the target, with --half left or --half right."
        )
    if candidate.target.half is not None and abs(widening - 0.5) < 0.005:
        raise SketchsmithError(
            f"{candidate.name} is twice as wide as its target. Translate the other half alone, with --half."
        )
    if output.size != target.size and not any_size:
        raise SketchsmithError(
            f"{candidate.name} is {width}x{height}, and its target {file} is "
            f"{target.size[0]}x{target.size[1]}. To scale both to one size, as the papers do, add --size 256."
        )


def _list(path: Path) -> list[Path]:
    if not path.exists():
        raise SketchsmithError(f"There is no file or folder {path}.")
    files = [path] if path.is_file() else list_images(path)
    if not files:
        raise SketchsmithError(f"There are no pictures in {path}.")
    return files


def _match(outputs: Path, output_files: list[Path], targets: Path, target_files: list[Path]) -> Matches:
    if outputs.is_file() and targets.is_file():
        return Matches([(outputs, targets)], [])
    output_root, target_root = (path.parent if path.is_file() else path for path in (outputs, targets))
    return match_by_stem(output_root, output_files, target_root, target_files)
