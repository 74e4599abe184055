"""One set of targets with the metrics loaded, against which any number of outputs can be scored."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from sketchsmith.errors import SketchsmithError, require_extra
from sketchsmith.evaluation.pixels import PIXEL_METRICS
from sketchsmith.evaluation.scores import Means, parse_metrics
from sketchsmith.images import Half, Picture, read_image, resize, take_half
from sketchsmith.recipes.options import MetricOptions
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.memory import reusing_memory
from sketchsmith.utils.parallel import map_each

SIZE = 256
_CHUNK = 16

PairMetric = Callable[[Picture, Picture], float]
Embed = Callable[[Sequence[Picture]], np.ndarray]


class Evaluator:
    def __init__(
        self,
        targets: Sequence[Path],
        options: MetricOptions,
        half: Half | None = None,
        impossible: dict[str, str] | None = None,
    ) -> None:
        """`impossible` gives the reason for each metric that the pictures rule out."""
        metrics, quiet = parse_metrics(options["metrics"]), options["quiet"]
        self._metrics, self._targets, self._half, self._quiet = metrics, targets, half, quiet
        self.pair_metrics: dict[str, PairMetric] = {}
        self._embed: Embed | None = None
        self.missing: dict[str, str] = {}
        for metric in metrics:
            try:
                if impossible and metric in impossible:
                    raise SketchsmithError(impossible[metric])
                if metric == "kid":
                    self._embed = _load_embedder(options["kid_weights"])
                else:
                    loaded = PIXEL_METRICS.get(metric) or _load_lpips(
                        options["lpips_network"], options["lpips_weights"]
                    )
                    self.pair_metrics[metric] = loaded
            except SketchsmithError as error:
                self.missing[metric] = str(error)

    def score(self, outputs: Sequence[Path], pairs: Sequence[tuple[Path, Path]]) -> Means:
        """`pairs` holds those of the outputs that have a target, each with it."""
        features = self._embed_all(outputs, None) if self._embed else None
        return self._means(lambda pair: _read_pair(pair[0], pair[1], self._half), pairs, features)

    def score_constant(self, picture: Picture, targets: Sequence[Path]) -> Means:
        """The score of always answering with one picture."""
        features = self._embed([picture]).repeat(2, axis=0) if self._embed else None
        return self._means(lambda target: (picture, _read(target, self._half)), targets, features)

    def _means(self, read: Callable, items: Sequence, features: np.ndarray | None) -> Means:
        def measure(item: object) -> list[float]:
            pictures = read(item)
            return [metric(*pictures) for metric in self.pair_metrics.values()]

        means: Means = dict.fromkeys(self._metrics)
        if self.pair_metrics:
            with reusing_memory():
                averages = np.mean(list(map_each(measure, items, "Scoring", self._quiet)), axis=0)
            means.update(zip(self.pair_metrics, averages.tolist(), strict=True))
        if features is not None:
            from sketchsmith.evaluation.kid import kernel_distance

            means["kid"] = kernel_distance(features, self._target_features)
        return means

    @cached_property
    def _target_features(self) -> np.ndarray:
        return self._embed_all(self._targets, self._half)

    def _embed_all(self, files: Sequence[Path], half: Half | None) -> np.ndarray:
        assert self._embed
        chunks = (files[start : start + _CHUNK] for start in range(0, len(files), _CHUNK))
        return np.concatenate([self._embed(list(_read_all(chunk, half))) for chunk in chunks])


def ruled_out(fewest: int, why_no_pairs: str | None) -> dict[str, str]:
    """The metrics that cannot be computed with `fewest` pictures on a side, or without pairs."""
    reasons = dict.fromkeys([*PIXEL_METRICS, "lpips"], why_no_pairs) if why_no_pairs else {}
    if fewest < 2:
        reasons["kid"] = "KID compares sets, so it needs two or more pictures on each side."
    return reasons


def mean_picture(files: Sequence[Path], half: Half | None, quiet: bool) -> Picture:
    total = sum(_read_all(files, half, quiet), np.zeros((SIZE, SIZE, 3)))
    return np.rint(total / len(files)).astype(np.uint8)


def _load_lpips(network: Literal["alex", "vgg"], weights: PathLike | None) -> PairMetric:
    require_extra("metrics", "LPIPS")
    from sketchsmith.evaluation.lpips import Lpips

    return Lpips(network, weights)


def _load_embedder(weights: PathLike | None) -> Embed:
    require_extra("metrics", "KID")
    from sketchsmith.evaluation.kid import Embedder

    return Embedder(weights)


def _read(file: Path, half: Half | None) -> Picture:
    return resize(take_half(read_image(file), half), SIZE, SIZE)


def _read_all(files: Sequence[Path], half: Half | None, quiet: bool = True) -> Iterator[Picture]:
    return map_each(lambda file: _read(file, half), files, "Reading", quiet)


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
