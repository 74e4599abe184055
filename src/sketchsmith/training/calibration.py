"""What is fitted to the data before the first step: buffers, difference maps, and a linear map of colours."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.data.domains import DOMAINS, OTHER
from sketchsmith.networks.backbone import ALL_STAGES, Backbone, load_backbone
from sketchsmith.networks.difference import sample_cells
from sketchsmith.networks.discriminator import View
from sketchsmith.training.frechet import FeatureStatistics
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.trainer import Trainer
from sketchsmith.utils.sampling import subsample

# One way round is taken as certain when the other is this many times as far from the real pictures.
_CERTAIN_RATIO = 1.15
_WEAK_GAIN = 0.3
_MOST_FOR_DIFFERENCES = 110
_MOST_FOR_DISCRIMINATORS = 12


def calibrate(trainer: Trainer, sampler: Sampler) -> None:
    """On the CPU, since it solves in float64, which some GPUs lack."""
    batch = sampler.calibration_batch()
    for domain, generator in trainer.generators.items():
        source, target = batch[OTHER[domain]], batch[domain]
        inputs = {name: one.cpu() for name, one in source.inputs_for(generator, target).items()}
        fitted = copy.deepcopy(trainer.best[domain]).cpu()
        fitted.calibrate(source.image.cpu(), target.image.cpu(), **inputs)
        for own in (generator, trainer.eval_generators[domain]):
            own.load_state_dict(dict(fitted.named_buffers()), strict=False)
    for domain, discriminator in trainer.discriminators.items():
        examples = subsample(sampler.dataset.training[domain], _MOST_FOR_DISCRIMINATORS)
        discriminator.calibrate(
            View(sampler.whole(one, domain).image, backbone=trainer.backbone and trainer.backbone.forward)
            for one in examples
        )
    if trainer.differences:
        _fit_difference_maps(trainer, sampler)


def _fit_difference_maps(trainer: Trainer, sampler: Sampler) -> None:
    backbone, cells = load_backbone(trainer.recipe.networks.backbone, ALL_STAGES).to(trainer.device), {}
    for domain in DOMAINS:
        examples = subsample(sampler.dataset.training[domain], _MOST_FOR_DIFFERENCES)
        pictures = [sampler.whole(one, domain).image for one in examples]
        cells[domain] = torch.stack(
            trainer.workers.map(lambda image: sample_cells(backbone(image)), pictures)
        )
    for domain, difference in trainer.differences.items():
        difference.fit(cells[domain], cells[OTHER[domain]])


def init_colour_maps(trainer: Trainer, sampler: Sampler) -> None:
    pictures = {
        domain: [sampler.whole(one, domain).image for one in subsample(sampler.dataset.training[domain], 32)]
        for domain in DOMAINS
    }
    pixels = {
        domain: torch.cat([image[0, :, ::4, ::4].flatten(1) for image in pictures[domain]], 1)
        for domain in DOMAINS
    }
    supervised = any(term.fixes_polarity for term in trainer.recipe.losses.terms)
    edits = sampler.dataset.profile.job == "edit"
    for domain, generator in trainer.generators.items():
        source, target = pixels[OTHER[domain]], pixels[domain]
        if len(source) != len(target):
            generator.init_colour_map(torch.zeros_like(target[:, 0]), target.mean(1))
            continue
        if supervised:
            covariance = (source * target).mean(1) - source.mean(1) * target.mean(1)
            gain = covariance / (source.var(1) + 1e-3)
        else:
            # No term says whether light stays light, and training keeps the polarity that it starts with.
            gain = (target.std(1) / (source.std(1) + 1e-3)).clamp(0.25, 2)
            before, scale, after = (one.view(-1, 1, 1) for one in (source.mean(1), gain, target.mean(1)))
            centred = [(image - before) * scale for image in pictures[OTHER[domain]]]
            polarity = _polarity(trainer.backbone, centred, after, pictures[domain], edits)
            if edits and polarity > 0:
                generator.init_colour_map(torch.ones_like(gain), torch.zeros_like(gain))
                continue
            gain *= polarity
        generator.init_colour_map(gain, target.mean(1) - gain * source.mean(1))


@torch.no_grad()
def _polarity(
    backbone: Backbone | None, centred: list[Tensor], mean: Tensor, targets: list[Tensor], edits: bool
) -> float:
    """-1 if the pictures clearly look more like the targets as negatives, and as a rule 1."""
    if backbone is None:
        return 1
    centred, targets = (
        [functional.avg_pool2d(image, 2) for image in subsample(images, 16)] for images in (centred, targets)
    )

    def statistics(images: list[Tensor]) -> FeatureStatistics:
        return FeatureStatistics(
            [level.float() for level in backbone.forward(image.clamp(-1, 1))] for image in images
        )

    real = statistics(targets)
    upright, inverted = (
        statistics([mean + sign * one for one in centred]).distance(real) for sign in (1, -1)
    )
    if max(upright, inverted) > _CERTAIN_RATIO * min(upright, inverted):
        return 1 if upright < inverted else -1
    if edits:
        return 1
    # Neither resembles the targets, as with label maps. A weak gain then maps background to background.
    return _WEAK_GAIN if _detail_is_light(centred) == _detail_is_light(targets) else -_WEAK_GAIN


def _detail_is_light(images: list[Tensor]) -> bool:
    """Whether small things are clearly lighter than their surroundings. In photos they are about even."""
    greys = (image.mean(1, keepdim=True) for image in images)
    blur = nn.Sequential(nn.ReplicationPad2d(8), nn.AvgPool2d(17, 1))
    detail = torch.cat([(grey - blur(grey)).flatten() for grey in greys])
    return bool(detail.pow(3).mean() > 0.5 * detail.std() ** 3)
