"""Where the generators start: at a plain map from one side's colours to the other's."""

import torch

from sketchsmith.data.layout import SIDES
from sketchsmith.data.survey import spread
from sketchsmith.training.data.sampler import Sampler
from sketchsmith.training.sides import OTHER
from sketchsmith.training.trainer import Trainer


def start_from_colours(trainer: Trainer, sampler: Sampler) -> None:
    pixels = {}
    for side in SIDES:
        pictures = (sampler.whole(one, side).image for one in spread(sampler.dataset.training[side], 32))
        pixels[side] = torch.cat([image[0, :, ::4, ::4].flatten(1) for image in pictures], 1)
    supervised = bool(trainer.recipe.losses.weights.keys() & {"synthesized", "ssim", "perceptual"})
    for side, generator in trainer.generators.items():
        source, target = pixels[OTHER[side]], pixels[side]
        if supervised:
            covariance = (source * target).mean(1) - source.mean(1) * target.mean(1)
            gain = covariance / (source.var(1) + 1e-3)
        else:
            # No other term prefers light to stay light, so the run has to start out that way.
            gain = (target.std(1) / (source.std(1) + 1e-3)).clamp(0.25, 2)
        generator.start_from_colours(gain, target.mean(1) - gain * source.mean(1))
