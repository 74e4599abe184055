"""The validation loop: scores on held-out pictures, which show progress and choose the best model.

They use neither LPIPS nor KID, so those stay independent of training.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, cycle, repeat
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.data.domains import OTHER, Domain
from sketchsmith.images import Picture
from sketchsmith.inference import canvas
from sketchsmith.networks.discriminator import View
from sketchsmith.networks.generator import Generator
from sketchsmith.training.batch import Crops
from sketchsmith.training.frechet import FeatureStatistics
from sketchsmith.training.loader.cache import Example
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.losses.similarity import perceptual, ssim
from sketchsmith.training.trainer import Trainer
from sketchsmith.utils.sampling import subsample

SHOWN = 6
_MOST_VALIDATED = 24
_REFERENCE_PICTURES = 32
_STAND_INS = 4
# The price of moving a picture's features. One that is moved far, and gets no nearer the targets, is ruined.
_DRIFT = 0.04


class Validation(NamedTuple):
    scores: dict[str, float]
    """`error` decides which model is best."""
    samples: list[list[Picture]]
    """Input, output and, for pairs, target."""


class Validator:
    def __init__(self, trainer: Trainer, sampler: Sampler) -> None:
        self.trainer, self.sampler = trainer, sampler
        dataset = sampler.dataset
        self.truly_held_out = all(dataset.held_out.values())
        self.examples = (
            {domain: subsample(examples, _MOST_VALIDATED) for domain, examples in dataset.held_out.items()}
            if self.truly_held_out
            else {domain: examples[:_STAND_INS] for domain, examples in dataset.training.items()}
        )
        self._views: dict[tuple[Example, Domain], View] = {}
        self._by_features = trainer.recipe.data.best_by == "features" or not dataset.paired
        self._real_statistics: dict[Domain, FeatureStatistics] = {}

    @torch.no_grad()
    def validate(
        self,
        domain: Domain,
        generators: Mapping[Domain, Generator],
        examples: Mapping[Domain, Sequence[Example]] | None = None,
    ) -> Validation:
        """Score the generator of `domain`, by default on the held-out pictures."""
        examples, paired = examples or self.examples, self.sampler.dataset.paired
        with _evaluating(generators[domain]) as generator:
            found = self.trainer.workers.map(
                lambda one: self._score(generator, domain, *one),
                zip(examples[OTHER[domain]], cycle(examples[domain]), chain([True] * SHOWN, repeat(False))),
            )
        rows, parts, samples = zip(*found, strict=True)
        scores = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
        if self._by_features:
            scores["style"] = FeatureStatistics.pooled(parts).distance(self._real(domain))
            scores["error"] = scores["style"] + (scores["distance"] if paired else _DRIFT * scores["drift"])
        else:
            scores["error"] = 2 * 10 ** (-scores["psnr"] / 20) + 1 - scores["ssim"]
        return Validation(scores, list(samples[:SHOWN]))

    @torch.no_grad()
    def samples(self, domain: Domain, generator: Generator) -> list[list[Picture]]:
        """Those of `validate`, without the work of scoring."""

        def sample(pair: tuple[Example, Example]) -> list[Picture]:
            source, target = map(self.sampler.whole, pair, (OTHER[domain], domain), strict=True)
            output = self._generate(
                generator, source, target, self._view(pair[0], OTHER[domain], source.image)
            )
            return self._sample(pair[0], domain, source.image, output, target.image)

        with _evaluating(generator):
            return self.trainer.workers.map(
                sample, zip(self.examples[OTHER[domain]][:SHOWN], cycle(self.examples[domain]))
            )

    def _score(
        self, generator: Generator, domain: Domain, example: Example, like: Example, shown: bool
    ) -> tuple[dict[str, float], FeatureStatistics, list[Picture]]:
        paired, origin, statistics = self.sampler.dataset.paired, OTHER[domain], FeatureStatistics([])
        source, target = self.sampler.whole(example, origin), self.sampler.whole(like, domain)
        view = self._view(example, origin, source.image)
        output = scored = self._generate(generator, source, target, view)
        row = _pixel_scores(output, target.image) if paired else {}
        if self._by_features:
            if paired and "look" in generator.extra_inputs:
                # In the target's own style, or a model would be marked down for having many.
                in_style = source._replace(likeness=torch.ones_like(source.window[:, :1]))
                scored = self._generate(generator, in_style, target, view)
            statistics.add(features := self._features(scored))
            if paired:
                row["distance"] = float(
                    perceptual(features, self._view(example, domain, target.image).features)
                )
            else:
                row |= _movement(view, output, features)
        sample = self._sample(example, domain, source.image, output, target.image) if shown else []
        return row, statistics, sample

    def _real(self, domain: Domain) -> FeatureStatistics:
        """Of the held-out partners, whose features are known already, or else of some training pictures."""

        def statistics(example: Example) -> FeatureStatistics:
            if view := self._views.get((example, domain)):
                return FeatureStatistics([view.features])
            return FeatureStatistics([self._features(self.sampler.whole(example, domain).image)])

        if domain not in self._real_statistics:
            dataset = self.sampler.dataset
            # A version 1 run keeps its measure, or its earlier errors could not be set beside new ones.
            partners = dataset.paired and not dataset.profile.from_version_1
            references = (
                self.examples[domain]
                if partners
                else subsample(dataset.training[domain], _REFERENCE_PICTURES)
            )
            self._real_statistics[domain] = FeatureStatistics.pooled(
                self.trainer.workers.map(statistics, references)
            )
        return self._real_statistics[domain]

    def _sample(self, example: Example, domain: Domain, *images: Tensor) -> list[Picture]:
        shown = list(zip(images, (OTHER[domain], domain, domain), strict=True))[
            : 2 + self.sampler.dataset.paired
        ]
        size = self.sampler.translated_size(example, OTHER[domain])
        return [canvas.unpad(self._picture(*one), *size) for one in shown]

    def doing_nothing(self, domain: Domain) -> float | None:
        """Without pairs, the style distance of the held-out inputs themselves, which is also their error."""
        origin, encodings = OTHER[domain], self.sampler.dataset.profile.encodings
        if self.sampler.dataset.paired or encodings[origin].width != encodings[domain].width:
            return None
        inputs = (
            self._view(one, origin, self.sampler.whole(one, origin).image).features
            for one in self.examples[origin]
        )
        return FeatureStatistics(inputs).distance(self._real(domain))

    def _view(self, example: Example, domain: Domain, image: Tensor) -> View:
        """It is kept, since a real picture's features are the same at every validation."""
        view = View(image, backbone=self._features)
        return self._views.setdefault((example, domain), view) if self._by_features else view

    def _generate(self, generator: Generator, source: Crops, like: Crops, view: View) -> Tensor:
        with self.trainer.autocast():
            # Calling the module itself would compile anew for each size of picture.
            output = generator.forward(source.image, **source.inputs_for(generator, like, view))
        return output.float().clamp(-1, 1)

    @torch.no_grad()
    def _features(self, image: Tensor) -> list[Tensor]:
        """The backbone's features or, without one, 4x4 patches of pixels at two scales."""
        if self.trainer.backbone is not None:
            return [level.float() for level in self.trainer.backbone.forward(image)]
        scales = (functional.avg_pool2d(image, step, ceil_mode=True) for step in (1, 4))
        # Divided by about the root of their 48 numbers, to be the size of unit vectors.
        return [functional.unfold(scale, 4, padding=2, stride=4)[..., None] / 7 for scale in scales]

    def _picture(self, image: Tensor, domain: Domain) -> Picture:
        encoding = self.sampler.dataset.profile.encodings[domain]
        return encoding.view_levels(encoding.to_levels(image.cpu().numpy()))


@contextmanager
def _evaluating(generator: Generator) -> Iterator[Generator]:
    yield generator.eval()
    generator.train()


def _movement(source: View, output: Tensor, features: list[Tensor]) -> dict[str, float]:
    """`change` is the median pixel's, in levels of 255, and `drift` is that of the features."""
    if source.image.shape != output.shape:
        return {"drift": 0}
    change = (output - source.image).abs().mean(1).median() * 127.5
    return {"change": float(change), "drift": float(perceptual(features, source.features))}


def _pixel_scores(output: Tensor, target: Tensor) -> dict[str, float]:
    error = float((output - target).square().mean()) / 4
    # SSIM's window is 11 px, so a smaller picture is padded.
    gaps = [gap for side in output.shape[:1:-1] for gap in (0, max(0, 11 - side))]
    similarity = ssim(functional.pad(output, gaps, "replicate"), functional.pad(target, gaps, "replicate"))
    return {"ssim": float(similarity), "psnr": -10 * math.log10(error + 1e-10)}
