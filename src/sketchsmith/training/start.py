"""Where the generators start: at a plain map from one side's colours to the other's."""

import math

import torch
from torch import Tensor

from sketchsmith.data.layout import SIDES
from sketchsmith.data.survey import spread
from sketchsmith.training.data.sampler import Sampler
from sketchsmith.training.moments import Moments
from sketchsmith.training.networks.backbone import Backbone
from sketchsmith.training.sides import OTHER
from sketchsmith.training.trainer import Trainer

# One way round is taken as certain when the other is this many times as far from the real pictures.
_CERTAIN_RATIO = 1.25


def start_from_colours(trainer: Trainer, sampler: Sampler) -> None:
    pictures = {
        side: [sampler.whole(one, side).image for one in spread(sampler.dataset.training[side], 32)]
        for side in SIDES
    }
    pixels = {
        side: torch.cat([image[0, :, ::4, ::4].flatten(1) for image in pictures[side]], 1) for side in SIDES
    }
    supervised = trainer.recipe.losses.weights.keys() & {"synthesized", "ssim", "perceptual"}
    for side, generator in trainer.generators.items():
        source, target = pixels[OTHER[side]], pixels[side]
        if supervised:
            covariance = (source * target).mean(1) - source.mean(1) * target.mean(1)
            gain = covariance / (source.var(1) + 1e-3)
        else:
            # No term says whether light stays light, and a run keeps to the way that it starts.
            gain = (target.std(1) / (source.std(1) + 1e-3)).clamp(0.25, 2)
            if trainer.backbone is not None:
                before, scale, after = (one.view(3, 1, 1) for one in (source.mean(1), gain, target.mean(1)))
                swings = [(image - before) * scale for image in spread(pictures[OTHER[side]], 16)]
                gain *= _polarity(trainer.backbone, swings, after, pictures[side])
        generator.start_from_colours(gain, target.mean(1) - gain * source.mean(1))


@torch.no_grad()
def _polarity(backbone: Backbone, swings: list[Tensor], mean: Tensor, targets: list[Tensor]) -> float:
    """1 if the pictures look more like the targets as they are, -1 if as negatives, and 0 if neither."""

    def moments(images: list[Tensor]) -> Moments:
        halved = (torch.nn.functional.avg_pool2d(image.clamp(-1, 1), 2) for image in images)
        return Moments([level.float() for level in backbone.forward(image)] for image in halved)

    real = moments(list(spread(targets, 16)))
    upright, inverted = (
        max(moments([mean + sign * swing for swing in swings]).distance(real), 1e-6) for sign in (1, -1)
    )
    return max(-1, min(1, math.log(inverted / upright, _CERTAIN_RATIO)))
