"""Batches of crops, as a pure function of the seed and the step. Pictures are cropped on the device."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.data.domains import DOMAINS, Domain
from sketchsmith.inference import canvas, variation
from sketchsmith.training.batch import Batch, Crops
from sketchsmith.training.distributed import SINGLE_PROCESS, Distributed
from sketchsmith.training.hardware import memory_format, send
from sketchsmith.training.loader.cache import DETAIL_CELLS, Decoded, Example, Summary
from sketchsmith.training.loader.dataset import Dataset
from sketchsmith.training.loader.differences import DifferenceCache
from sketchsmith.training.loader.elastic import elastic_deform
from sketchsmith.training.recipe import Recipe

LARGEST_CROP = 320
_STEPS_AHEAD = 4
_LARGEST_VALIDATED = 640
_MOST_FOR_CALIBRATION = 1000
# Elastic deformation only slows learning until the generator begins to overfit.
_EPOCHS_TO_FULL_WARP = 150

Shape = tuple[int, int]


class _Crop(NamedTuple):
    image: Tensor
    window: list[float]
    conditions: list[float] | None
    summary: Summary
    exposure: float | None = None
    difference: Tensor | None = None


@lru_cache(maxsize=16)
def _shuffled(seed: int, stream: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, 1 + stream, epoch]).permutation(count)


class Sampler:
    def __init__(
        self,
        dataset: Dataset,
        recipe: Recipe,
        multiple: int,
        device: torch.device,
        distributed: Distributed = SINGLE_PROCESS,
    ) -> None:
        assert recipe.data.size is not None
        self.dataset, self.recipe, self.config = dataset, recipe, recipe.data
        self.multiple, self.device, self.distributed = multiple, device, distributed
        sizes = np.array(dataset.sizes)
        shorter_side = int(np.median(sizes.min(1)))
        self.crop = canvas.round_up(min(recipe.data.crop or recipe.data.size, shorter_side), multiple)
        # One large shape that most pictures hold, since kernels are chosen anew for each shape.
        width, height = np.clip(np.percentile(sizes, 25, axis=0), self.crop, max(self.crop, LARGEST_CROP))
        self._large = canvas.round_up(int(width), multiple), canvas.round_up(int(height), multiple)
        # Enlarged square pictures are never run whole, so they need no padding.
        self._pad_multiple = 1 if recipe.data.fit == "square" else multiple
        self._widths = {domain: encoding.width for domain, encoding in dataset.profile.encodings.items()}
        self._noisy = any(getattr(recipe.networks, key, 0) for key in ("noise", "style"))
        self.differences: DifferenceCache | None = None
        """If set, unpaired crops come with their part of the whole picture's difference map."""
        self._everything = {domain: dataset.training[domain] + dataset.singles[domain] for domain in DOMAINS}
        most = max(map(len, self._everything.values()))
        self.steps_per_epoch = math.ceil(most / (recipe.data.batch_size * distributed.size))

    def batch(self, step: int) -> Batch:
        shape, places = self._layout(step)
        crops: dict[Domain, list[_Crop]] = {"a": [], "b": []}
        deformed: dict[int, np.random.Generator] = {}
        for place in places:
            random = np.random.default_rng([self.recipe.seed, 0, step, place])
            for domains, example in self._examples(step, place):
                made = self._crop(*self.dataset.fetch(example, domains[0]), domains, shape, random)
                ramp = place / len(self.dataset.training["a"]) / _EPOCHS_TO_FULL_WARP
                if len(domains) == 2 and random.random() < self.config.warp * min(1, ramp):
                    deformed[len(crops["a"])] = random
                for domain, crop in zip(domains, made, strict=True):
                    crops[domain].append(crop)
        if deformed:
            assert self.config.size is not None
            pairs = torch.cat(
                [torch.cat([crops[domain][index].image for domain in DOMAINS], 1) for index in deformed]
            )
            for index, pair in zip(
                deformed, elastic_deform(pairs, self.config.size, deformed.values()), strict=True
            ):
                widths = [self._widths[domain] for domain in DOMAINS]
                for domain, image in zip(DOMAINS, pair[None].split(widths, 1), strict=True):
                    crops[domain][index] = crops[domain][index]._replace(image=image)
        if not self.dataset.cache.holds(self.dataset.count):
            self.dataset.cache.expect(
                example
                for later in range(step + 1, step + 1 + _STEPS_AHEAD)
                for place in self._layout(later)[1]
                for _, example in self._examples(later, place)
            )
        cells = (variation.NOISE_CHANNELS, *(side // variation.NOISE_CELL for side in shape[::-1]))
        noise = self._normal(6, step, places, cells) if self._noisy else None
        batch = {domain: self._stack(crops[domain])._replace(noise=noise) for domain in DOMAINS}
        if getattr(self.recipe.networks, "whole_picture", False):
            for domain in DOMAINS:
                jitter = self._normal(7, step, places, crops[domain][0].summary.statistics.shape)
                batch[domain] = batch[domain]._replace(jitter=jitter)
        return batch

    def _normal(self, stream: int, step: int, places: range, shape: tuple[int, ...]) -> Tensor:
        randoms = (np.random.default_rng([self.recipe.seed, stream, step, place]) for place in places)
        return send(np.stack([one.standard_normal(shape, np.float32) for one in randoms]), self.device)

    def calibration_batch(self) -> Batch:
        """A small crop of each of many pairs or, without pairs, of as many pictures of each domain."""
        random, batch = np.random.default_rng([self.recipe.seed, 5]), Batch()
        count = min(_MOST_FOR_CALIBRATION, *map(len, self.dataset.training.values()))
        side = max(8, min(self.crop, math.isqrt(2**18 // count)))
        for domains in [DOMAINS] if self.dataset.paired else [(domain,) for domain in DOMAINS]:
            # Those that were read at the start come first. The folders' order must not pass for a pairing.
            examples = [self.dataset.training[domains[0]][index] for index in random.permutation(count)]
            crops = [
                self._crop(*self.dataset.fetch(example, domains[0]), domains, (side, side), random)
                for example in examples
            ]
            batch |= dict(zip(domains, map(self._stack, zip(*crops, strict=True)), strict=True))
        return batch

    def translated_size(self, example: Example, domain: Domain) -> Shape:
        assert self.config.size is not None
        width, height = self.dataset.fetch(example, domain)[1].size
        if self.config.fit == "none":
            return min(width, _LARGEST_VALIDATED), min(height, _LARGEST_VALIDATED)
        return canvas.working_size(width, height, self.config.size, self.config.fit)

    def whole(self, example: Example, domain: Domain) -> Crops:
        """One picture as `translate` would present it or, of a large one that is not scaled, its middle."""
        example, decoded = self.dataset.fetch(example, domain)
        size, picture = self.translated_size(example, domain), decoded.tile(0).pictures[domain]
        if self.config.fit == "none":
            start = (np.array(decoded.size) - size) // 2
            image = _part(picture, start, start + size, self._widths[domain])
        else:
            image = _scaled(_to_nchw(picture, self._widths[domain]), size)
        gaps = [canvas.round_up(length, self.multiple) - length for length in size]
        padded = functional.pad(
            image, [part for gap in gaps for part in (gap // 2, gap - gap // 2)], "replicate"
        )
        conditions, summary = example.conditions.get(domain), decoded.summaries[domain]
        crops = self._stack([_Crop(padded, list(canvas.WHOLE_WINDOW), conditions, summary)])
        if not self._noisy:
            return crops
        noise, phases = variation.noise(0, (0, 0, padded.shape[3], padded.shape[2])), variation.draws(0)[1]
        return crops._replace(noise=send(noise[None], self.device), phases=send(phases[None], self.device))

    def _layout(self, step: int) -> tuple[Shape, range]:
        """The shape of a step's crops, and this process's places in the sequence of shuffled epochs."""
        # Large crops show the generator as much surrounding as it will have when translating.
        large = np.random.default_rng([self.recipe.seed, 4, step]).random() < self.config.large_crops
        count = self.config.batch_size
        first = (step * self.distributed.size + self.distributed.rank) * count
        return self._large if large else (self.crop, self.crop), range(first, first + count)

    def _examples(self, step: int, place: int) -> list[tuple[tuple[Domain, ...], Example]]:
        """A pair for both domains, or a picture for each."""

        def pick(examples: list[Example], stream: int) -> Example:
            epoch, index = divmod(place, len(examples))
            return examples[_shuffled(self.recipe.seed, stream, epoch, len(examples))[index]]

        if self.dataset.paired and self.recipe.step.on_pairs(step):
            return [(DOMAINS, pick(self.dataset.training["a"], 0))]
        return [((domain,), pick(self._everything[domain], stream)) for stream, domain in enumerate(DOMAINS)]

    def _crop(
        self,
        example: Example,
        decoded: Decoded,
        domains: Sequence[Domain],
        shape: Shape,
        random: np.random.Generator,
    ) -> list[_Crop]:
        """The same random crop of each domain, from a canvas that repeats the picture's edges."""
        if decoded.tiles > 1:
            decoded = decoded.tile(int(random.integers(decoded.tiles)))
        size = np.array(decoded.size)
        full = np.array([canvas.round_up(max(length, self.crop), self._pad_multiple) for length in size])
        extent = np.array(shape, float) * min(1, *(full / shape))
        # Resampling softens a picture, so half of the crops keep their own pixels.
        if self.config.zoom and random.random() < 0.5:
            extent *= np.exp(self.config.zoom * (random.uniform(-1, 1) + random.uniform(-0.3, 0.3, 2)))
        extent = np.minimum(np.rint(extent), full).astype(int)
        difference, detail = None, decoded.detail
        if self.differences and len(domains) == 1:
            difference, detail = self.differences.get(example, domains[0])
        corner = self._corner(detail, full, extent, random)
        start = corner - (full - size) // 2
        crops = [
            _scaled(_part(decoded.pictures[domain], start, start + extent, self._widths[domain]), shape)
            for domain in domains
        ]
        (left, top), (right, bottom) = corner, corner + extent
        if difference is not None:
            whole = functional.interpolate(difference, (int(full[1]), int(full[0])), mode="bilinear")
            crops.append(functional.interpolate(whole[..., top:bottom, left:right], shape[::-1]))
        # A mirrored picture would contradict a condition such as the direction of the light.
        if self.config.flip and not any(self.dataset.conditions.values()) and random.random() < 0.5:
            crops, left, right = [crop.flip(3) for crop in crops], full[0] - right, full[0] - left
        window = canvas.window((left, top, right, bottom), *full)
        difference = None if difference is None else crops.pop()
        summaries = [decoded.summaries[domain] for domain in domains]
        return [
            _Crop(
                crop,
                window,
                example.conditions.get(domain),
                own,
                (partner.brightness - own.brightness) * self.dataset.profile.exposure_varies
                if len(domains) == 2
                else None,
                difference,
            )
            for crop, domain, own, partner in zip(crops, domains, summaries, summaries[::-1], strict=True)
        ]

    def _corner(
        self, detail: np.ndarray, full: np.ndarray, extent: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        if not self.config.focus:
            return random.integers(0, full - extent + 1)
        centre = random.random(2)
        if random.random() < self.config.focus:
            cell = np.searchsorted(detail, random.random() * detail[-1])
            row, column = divmod(int(cell), DETAIL_CELLS)
            centre = (centre + np.array([column, row])) / DETAIL_CELLS
        # Choosing the centre, not the corner, shows the picture's borders as often as its middle.
        return np.clip(np.rint(centre * full - extent / 2), 0, full - extent).astype(int)

    def _stack(self, crops: Sequence[_Crop]) -> Crops:
        image, windows, conditions, summaries, exposures, differences = zip(*crops, strict=True)
        whole = {
            name: send(np.stack([getattr(one, name) for one in summaries]), self.device)
            for name in ("statistics", "overview", "look")
            if getattr(summaries[0], name) is not None
        }
        return Crops(
            torch.cat(image).to(self.device).contiguous(memory_format=memory_format(self.device)),
            send(windows, self.device, torch.float32),
            send(conditions, self.device, torch.float32) if conditions[0] else None,
            exposure=None if exposures[0] is None else send(exposures, self.device, torch.float32)[:, None],
            difference=None if differences[0] is None else torch.cat(differences).to(self.device),
            **whole,
        )


def _to_nchw(picture: Tensor, channels: int) -> Tensor:
    """As `canvas.to_nchw`."""
    image = (
        picture
        if picture.is_floating_point()
        else picture.float().mul_(2 / (256**picture.itemsize - 1)).sub_(1)
    )
    return image.expand(1, -1, -1, channels).permute(0, 3, 1, 2)


def _part(picture: Tensor, start: np.ndarray, end: np.ndarray, channels: int) -> Tensor:
    """From (left, top) to (right, bottom), which may reach past the picture's edges."""
    last = np.array([picture.shape[1], picture.shape[0]]) - 1
    (left, top), (right, bottom) = np.clip(start, 0, last), np.clip(end - 1, 0, last) + 1
    image = _to_nchw(picture[top:bottom, left:right], channels)
    gaps = end - start - (right - left, bottom - top)
    before = np.clip(-start, 0, gaps)
    padding = np.column_stack([before, gaps - before]).ravel().tolist()
    return functional.pad(image, padding, "replicate") if gaps.any() else image


def _scaled(image: Tensor, shape: Shape) -> Tensor:
    if (image.shape[3], image.shape[2]) == shape:
        return image
    return functional.interpolate(image, shape[::-1], mode="bicubic", antialias=True).clamp_(-1, 1)
