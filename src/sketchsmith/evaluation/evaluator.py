"""One set of targets with the metrics loaded, against which any number of outputs can be scored."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sketchsmith.data.scan import Source
from sketchsmith.errors import SketchsmithError, naming, require_extra
from sketchsmith.evaluation import pixels
from sketchsmith.evaluation.protocol import Prepared, Protocol
from sketchsmith.evaluation.scores import METRICS, Means, parse_metrics
from sketchsmith.images import Picture, Raster, resize
from sketchsmith.recipes.options import MetricOptions
from sketchsmith.utils.memory import collection_paused, reusing_memory
from sketchsmith.utils.parallel import map_each

_CHUNK = 16
_KID_SIZE = 256
_SMALLEST_FOR_LPIPS = 32


class Candidate(NamedTuple):
    """Something to score."""

    name: object
    read: Callable[[], Raster]
    target: Source | None


Check = Callable[[Candidate, Raster, Raster], None]
"""Is shown a candidate, its picture and its target."""


class Scored(NamedTuple):
    means: Means
    each: list[Means]
    """For each candidate that has a target."""


class Evaluator:
    def __init__(
        self,
        targets: Sequence[Source],
        protocol: Protocol,
        options: MetricOptions,
        impossible: dict[str, str],
    ) -> None:
        """`impossible` gives the reason for each metric that the pictures rule out."""
        self.protocol, self._targets, self._quiet = protocol, targets, options["quiet"]
        has_masks = bool(protocol.masks.classes)
        self.metrics = parse_metrics(options["metrics"]) or [
            one for one in METRICS if one != "iou" or has_masks
        ]
        reasons = ({} if has_masks else {"iou": "The targets are not masks or label maps."}) | impossible
        self.missing: dict[str, str] = {}
        for metric in self.metrics:
            try:
                if metric in reasons:
                    raise SketchsmithError(reasons[metric])
                self._load(metric, options)
            except SketchsmithError as error:
                self.missing[metric] = str(error)
        self.pair_metrics = [one for one in self.metrics if one not in (*self.missing, "kid")]

    def _load(self, metric: str, options: MetricOptions) -> None:
        if metric == "lpips":
            require_extra("metrics", "LPIPS")
            with collection_paused():
                from sketchsmith.evaluation.lpips import Lpips

            self._lpips = Lpips(options["lpips_network"], options["lpips_weights"])
        elif metric == "kid":
            require_extra("metrics", "KID")
            with collection_paused():
                from sketchsmith.evaluation.kid import Embedder

            self._embed = Embedder(options["kid_weights"])

    def score(self, candidates: Sequence[Candidate], check: Check | None = None) -> Scored:
        """A candidate is scaled to its target's size, unless `check` refuses it."""
        paired = [one for one in candidates if one.target] if self.pair_metrics else []
        with reusing_memory():
            results = list(
                map_each(lambda one: self._measure(*self.prepare(one, check)), paired, "Scoring", self._quiet)
            )
        means: Means = dict.fromkeys(self.metrics)
        for metric in self.pair_metrics if results else ():
            means[metric] = float(np.mean([row[metric] for row, _ in results]))
        if "iou" in self.pair_metrics and results:
            means["iou"] = pixels.mean_iou(np.sum([counts for _, counts in results], axis=0))
        if "kid" in self.metrics and "kid" not in self.missing:
            from sketchsmith.evaluation.kid import kernel_distance

            means["kid"] = kernel_distance(self._features(candidates), self._target_features)
        return Scored(means, [dict(row) for row, _ in results])

    def score_constant(self, raster: Raster, targets: Sequence[Source]) -> Means:
        """The score of always answering with one picture."""

        def read() -> Raster:
            return raster

        return self.score([Candidate("The mean picture", read, one) for one in targets or (None, None)]).means

    def prepare(self, candidate: Candidate, check: Check | None = None) -> tuple[Prepared, Prepared]:
        assert candidate.target
        output, target = candidate.read(), candidate.target.read()
        if check:
            check(candidate, output, target)
        with naming(candidate.name):
            prepared = self.protocol.prepare(output, target.size)
        with naming(candidate.target.path):
            return prepared, self.protocol.prepare(target, target.size)

    def _measure(self, output: Prepared, target: Prepared) -> tuple[dict[str, float], np.ndarray]:
        errors, counts = pixels.channel_errors(output.values, target.values), np.zeros(0)
        if output.classes is not None and target.classes is not None:
            counts = pixels.overlaps(output.classes, target.classes, len(self.protocol.masks.classes))
        measures: dict[str, Callable[[], float]] = {
            "mse": lambda: float((errors * self.protocol.spans**2).mean()),
            "psnr": lambda: pixels.psnr(float(errors.mean())),
            "ssim": lambda: pixels.ssim(output.values, target.values),
            "lpips": lambda: self._lpips(_large_enough(output.picture), _large_enough(target.picture)),
            "iou": lambda: pixels.mean_iou(counts),
        }
        return {metric: measures[metric]() for metric in self.pair_metrics}, counts

    @cached_property
    def _target_features(self) -> np.ndarray:
        return self._features([Candidate(one.path, one.read, None) for one in self._targets])

    def _features(self, candidates: Sequence[Candidate]) -> np.ndarray:
        def view(candidate: Candidate) -> Picture:
            raster = candidate.read()
            with naming(candidate.name):
                return resize(self.protocol.encoding.view(raster), _KID_SIZE, _KID_SIZE)

        # One constant picture is embedded once.
        distinct = list({one.read: one for one in candidates}.values())
        chunks = (distinct[start : start + _CHUNK] for start in range(0, len(distinct), _CHUNK))
        features = np.concatenate(
            [self._embed(list(map_each(view, chunk, "Reading", True))) for chunk in chunks]
        )
        return features if len(features) > 1 else features.repeat(2, axis=0)


def ruled_out(fewest: int, why_no_pairs: str | None) -> dict[str, str]:
    """The metrics that cannot be computed with `fewest` pictures on a side, or without pairs."""
    reasons = {metric: why_no_pairs for metric in METRICS if metric != "kid"} if why_no_pairs else {}
    if fewest < 2:
        reasons["kid"] = "KID compares sets, so it needs two or more pictures on each side."
    return reasons


def _large_enough(picture: Picture) -> Picture:
    return resize(picture, *(max(_SMALLEST_FOR_LPIPS, side) for side in picture.shape[1::-1]))
