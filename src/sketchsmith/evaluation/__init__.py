"""Scoring outputs against targets: 8-bit RGB at 256x256, each picture apart, then the mean."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from sketchsmith.errors import SketchsmithError, require_extra
from sketchsmith.evaluation.pixels import PIXEL_METRICS
from sketchsmith.evaluation.scores import METRICS, Means, Scores
from sketchsmith.files import PathLike
from sketchsmith.images import Picture, list_images, read_image, resize
from sketchsmith.pairing import Half, Matches, match_by_stem, take_half
from sketchsmith.parallel import map_each
from sketchsmith.validation import suggest

SIZE = 256
_CHUNK = 16

PairMetric = Callable[[Picture, Picture], float]
Embed = Callable[[Sequence[Picture]], np.ndarray]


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
    wanted = _parse_metrics(metrics)
    output_files, target_files = _list(Path(outputs)), _list(Path(targets))
    matches = _match(Path(outputs), output_files, Path(targets), target_files)
    pair_metrics: dict[str, PairMetric] = {}
    embed, missing = None, {}
    for metric in wanted:
        try:
            if metric == "kid":
                embed = _load_embedder(min(len(output_files), len(target_files)), kid_weights)
            elif not matches.pairs:
                raise SketchsmithError(f"No file in {outputs} has a partner of the same name in {targets}.")
            else:
                pair_metrics[metric] = PIXEL_METRICS.get(metric) or _load_lpips(lpips_network, lpips_weights)
        except SketchsmithError as error:
            missing[metric] = str(error)
    if not matches.pairs and embed is None:
        raise SketchsmithError(" ".join(dict.fromkeys(missing.values())))

    floor = _mean_picture(_list(Path(mean_photo)), half, quiet) if mean_photo else None

    def score_pair(pair: tuple[Path, Path]) -> list[list[float]]:
        output, target = _read_pair(*pair, half)
        candidates = [output] if floor is None else [output, floor]
        return [[measure(candidate, target) for measure in pair_metrics.values()] for candidate in candidates]

    rows: list[Means] = [dict.fromkeys(wanted) for _ in range(1 if floor is None else 2)]
    if pair_metrics:
        averages = np.mean(list(map_each(score_pair, matches.pairs, "Scoring", quiet)), axis=0)
        for row, means in zip(rows, averages.tolist(), strict=True):
            row.update(zip(pair_metrics, means, strict=True))
    if embed is not None:
        from sketchsmith.evaluation.kid import kernel_distance

        real = _embed_all(embed, target_files, half)
        rows[0]["kid"] = kernel_distance(_embed_all(embed, output_files, None), real)
        if floor is not None:
            rows[1]["kid"] = kernel_distance(embed([floor]).repeat(2, axis=0), real)
    left_out = [str(file) for file in matches.unmatched] if pair_metrics else []
    return Scores(rows[0], missing, len(matches.pairs), left_out, None if floor is None else rows[1])


def _parse_metrics(metrics: str | Sequence[str]) -> list[str]:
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


def _load_lpips(network: Literal["alex", "vgg"], weights: PathLike | None) -> PairMetric:
    require_extra("train", "LPIPS")
    from sketchsmith.evaluation.lpips import Lpips

    return Lpips(network, weights)


def _load_embedder(fewest: int, weights: PathLike | None) -> Embed:
    if fewest < 2:
        raise SketchsmithError("KID compares sets, so it needs two or more pictures on each side.")
    require_extra("train", "KID")
    from sketchsmith.evaluation.kid import Embedder

    return Embedder(weights)


def _read_pair(output_file: Path, target_file: Path, half: Half | None) -> tuple[Picture, Picture]:
    output, target = read_image(output_file), take_half(read_image(target_file), half)
    widening = target.shape[1] / target.shape[0] / (output.shape[1] / output.shape[0])
    if half is None and abs(widening - 2) < 0.02:
        raise SketchsmithError(
            f"{target_file} is twice as wide as its output, like a side-by-side pair. "
            "Say which half is the target, with --half left or --half right."
        )
    if half is not None and abs(widening - 0.5) < 0.005:
        raise SketchsmithError(
            f"{output_file} is twice as wide as its target. Translate the other half alone, with --half."
        )
    return resize(output, SIZE, SIZE), resize(target, SIZE, SIZE)


def _read_all(files: Sequence[Path], half: Half | None, quiet: bool = True) -> Iterator[Picture]:
    return map_each(
        lambda file: resize(take_half(read_image(file), half), SIZE, SIZE), files, "Reading", quiet
    )


def _mean_picture(files: Sequence[Path], half: Half | None, quiet: bool) -> Picture:
    total = sum(_read_all(files, half, quiet), np.zeros((SIZE, SIZE, 3)))
    return np.rint(total / len(files)).astype(np.uint8)


def _embed_all(embed: Embed, files: Sequence[Path], half: Half | None) -> np.ndarray:
    chunks = (files[start : start + _CHUNK] for start in range(0, len(files), _CHUNK))
    return np.concatenate([embed(list(_read_all(chunk, half))) for chunk in chunks])
