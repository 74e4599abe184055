"""The validation loop: scores on held-out pictures, which show progress and choose the best model.

They use neither LPIPS nor KID, so those stay independent of training.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.data.domains import OTHER, Domain
from sketchsmith.evaluation.pixels import psnr
from sketchsmith.images import Picture
from sketchsmith.inference import canvas
from sketchsmith.networks.generator import Generator
from sketchsmith.training.batch import Crops
from sketchsmith.training.frechet import FeatureStatistics
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.losses import similarity as losses
from sketchsmith.training.trainer import Trainer
from sketchsmith.utils.sampling import subsample

SHOWN = 6
_REFERENCE_PICTURES = 32
_STAND_INS = 4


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
            dataset.held_out
            if self.truly_held_out
            else {domain: examples[:_STAND_INS] for domain, examples in dataset.training.items()}
        )
        self._real_statistics = {
            domain: FeatureStatistics(
                self._features(sampler.whole(example, domain).image)
                for example in subsample(dataset.training[domain], _REFERENCE_PICTURES)
            )
            for domain in trainer.domains
        }

    @torch.no_grad()
    def validate(self, domain: Domain, generators: Mapping[Domain, Generator]) -> Validation:
        """Score the generator of `domain`."""
        paired, targets = self.sampler.dataset.paired, self.examples[domain]
        statistics, rows, samples = FeatureStatistics([]), [], []
        for index, example in enumerate(self.examples[OTHER[domain]]):
            source = self.sampler.whole(example, OTHER[domain])
            target = self.sampler.whole(targets[index % len(targets)], domain)
            output = self._generate(generators[domain], source, target)
            features = self._features(output)
            statistics.add(features)
            shown = [_picture(image) for image in (source.image, output, target.image)[: 3 if paired else 2]]
            if paired:
                distance = losses.perceptual(features, self._features(target.image))
                similarity = losses.ssim(output, target.image)
                rows.append(
                    {"ssim": float(similarity), "psnr": psnr(*shown[1:]), "distance": float(distance)}
                )
            elif OTHER[domain] in self.trainer.domains:
                back = self._generate(generators[OTHER[domain]], source._replace(image=output), source)
                rows.append(
                    {"distance": float(losses.perceptual(self._features(back), self._features(source.image)))}
                )
            if index < SHOWN:
                size = self.sampler.translated_size(example, OTHER[domain])
                samples.append([canvas.unpad(picture, *size) for picture in shown])
        scores = {name: float(np.mean([row[name] for row in rows])) for name in (rows[0] if rows else ())}
        scores["style"] = statistics.distance(self._real_statistics[domain])
        # A round trip says less than a true partner does, so it only breaks near ties.
        scores["error"] = scores["style"] + scores.get("distance", 0) * (1 if paired else 0.1)
        return Validation(scores, samples)

    def _generate(self, generator: Generator, source: Crops, like: Crops) -> Tensor:
        generator.eval()
        with self.trainer.autocast():
            # Calling the module itself would compile anew for each size of picture.
            output = generator.forward(source.image, **source.inputs_for(generator, like.conditions))
        generator.train()
        return output.float().clamp(-1, 1)

    @torch.no_grad()
    def _features(self, image: Tensor) -> list[Tensor]:
        """The backbone's features or, without one, 4x4 patches of pixels at two scales."""
        if self.trainer.backbone is not None:
            return [level.float() for level in self.trainer.backbone.forward(image)]
        scales = (functional.avg_pool2d(image, step, ceil_mode=True) for step in (1, 4))
        # Divided by about the root of their 48 numbers, to be the size of unit vectors.
        return [functional.unfold(scale, 4, padding=2, stride=4)[..., None] / 7 for scale in scales]


def _picture(image: Tensor) -> Picture:
    return canvas.from_nchw(image.cpu().numpy())[0]
