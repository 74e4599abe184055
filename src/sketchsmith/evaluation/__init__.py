"""Scoring outputs against targets: 8-bit RGB at 256x256, each picture apart, then the mean."""

from pathlib import Path
from typing import Unpack

from sketchsmith.data.pairing import Matches, match_by_stem
from sketchsmith.errors import SketchsmithError
from sketchsmith.evaluation.evaluator import Evaluator, mean_picture, ruled_out
from sketchsmith.evaluation.scores import Scores, parse_metrics
from sketchsmith.images import list_images
from sketchsmith.recipes.options import EvaluateOptions
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.keywords import takes


@takes(EvaluateOptions)
def evaluate(outputs: PathLike, targets: PathLike, **options: Unpack[EvaluateOptions]) -> Scores:
    """Score a folder of outputs against a folder of targets, paired by name, or one file against another.

    `half` takes the targets from side-by-side pairs. `mean_photo` is the folder of training targets: their
    mean picture is scored too, as the floor that a model must beat.
    """
    wanted = parse_metrics(options["metrics"])
    half, mean_photo, quiet = options["half"], options["mean_photo"], options["quiet"]
    output_files, target_files = _list(Path(outputs)), _list(Path(targets))
    matches = _match(Path(outputs), output_files, Path(targets), target_files)
    no_pairs = None if matches.pairs else f"No file in {outputs} has a partner of the same name in {targets}."
    impossible = ruled_out(min(len(output_files), len(target_files)), no_pairs)
    evaluator = Evaluator(target_files, options, half, impossible)
    if no_pairs and len(evaluator.missing) == len(wanted):
        raise SketchsmithError(" ".join(dict.fromkeys(evaluator.missing.values())))
    floor = mean_picture(_list(Path(mean_photo)), half, quiet) if mean_photo else None
    return Scores(
        evaluator.score(output_files, matches.pairs),
        evaluator.missing,
        len(matches.pairs),
        [str(file) for file in matches.unmatched] if evaluator.pair_metrics else [],
        None if floor is None else evaluator.score_constant(floor, [target for _, target in matches.pairs]),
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
