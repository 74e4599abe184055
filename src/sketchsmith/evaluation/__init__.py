"""Scoring outputs against targets: 8-bit RGB at 256x256, each picture apart, then the mean."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from sketchsmith.data.pairing import Matches, match_by_stem
from sketchsmith.errors import SketchsmithError
from sketchsmith.evaluation.evaluator import Evaluator, mean_picture, ruled_out
from sketchsmith.evaluation.scores import METRICS, Scores
from sketchsmith.images import Half, list_images
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.validation import suggest


def evaluate(
    outputs: PathLike,
    targets: PathLike,
    *,
    metrics: str | Sequence[str] = METRICS,
    half: Half | None = None,
    mean_photo: PathLike | None = None,
    lpips_network: Literal["alex", "vgg"] = "alex",
    lpips_weights: PathLike | None = None,
    kid_weights: PathLike | None = None,
    quiet: bool = False,
) -> Scores:
    """Score a folder of outputs against a folder of targets, paired by name, or one file against another.

    `half` takes the targets from side-by-side pairs. `mean_photo` is the folder of training targets: their
    mean picture is scored too, as the floor that a model must beat.
    """
    wanted = parse_metrics(metrics)
    output_files, target_files = _list(Path(outputs)), _list(Path(targets))
    matches = _match(Path(outputs), output_files, Path(targets), target_files)
    no_pairs = None if matches.pairs else f"No file in {outputs} has a partner of the same name in {targets}."
    judge = Evaluator(
        wanted,
        target_files,
        half,
        impossible=ruled_out(min(len(output_files), len(target_files)), no_pairs),
        lpips_network=lpips_network,
        lpips_weights=lpips_weights,
        kid_weights=kid_weights,
        quiet=quiet,
    )
    if no_pairs and len(judge.missing) == len(wanted):
        raise SketchsmithError(" ".join(dict.fromkeys(judge.missing.values())))
    floor = mean_picture(_list(Path(mean_photo)), half, quiet) if mean_photo else None
    return Scores(
        judge.score(output_files, matches.pairs),
        judge.missing,
        len(matches.pairs),
        [str(file) for file in matches.unmatched] if judge.pair_metrics else [],
        None if floor is None else judge.score_constant(floor, [target for _, target in matches.pairs]),
    )


def parse_metrics(metrics: str | Sequence[str]) -> list[str]:
    names = metrics.lower().replace(",", " ").split() if isinstance(metrics, str) else list(metrics)
    for name in names or [""]:
        if name not in METRICS:
            raise SketchsmithError(f"There is no metric '{name}'. {suggest(name, METRICS)}")
    return list(dict.fromkeys(names))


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
