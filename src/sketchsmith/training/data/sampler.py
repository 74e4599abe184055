"""Batches of crops, as a pure function of the seed and the step."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from sketchsmith import canvas
from sketchsmith.data.layout import SIDES, Side
from sketchsmith.images import Samples, resize
from sketchsmith.recipes.schema import Recipe
from sketchsmith.training.data.dataset import DETAIL_CELLS, Dataset, Example
from sketchsmith.training.sides import Batch, Crops

LARGEST_CROP = 320


@lru_cache(maxsize=8)
def _shuffled(seed: int, stream: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, 1 + stream, epoch]).permutation(count)


class Sampler:
    def __init__(
        self,
        dataset: Dataset,
        recipe: Recipe,
        multiple: int,
        device: torch.device,
        layout: torch.memory_format,
    ) -> None:
        assert recipe.data.size is not None
        self.dataset, self.settings, self.seed = dataset, recipe.data, recipe.seed
        self.multiple, self.device, self.layout = multiple, device, layout
        everything = [example for side in SIDES for example in dataset.training[side]]
        shorter_side = int(np.median([min(example.width, example.height) for example in everything]))
        self.crop = canvas.round_up(min(recipe.data.crop or recipe.data.size, shorter_side), multiple)
        # Enlarged square pictures are never run whole, so they need no padding.
        self._pad_multiple = 1 if recipe.data.fit == "square" else multiple
        self.steps_per_epoch = math.ceil(max(map(len, dataset.training.values())) / recipe.data.batch_size)

    def batch(self, step: int) -> Batch:
        random = np.random.default_rng([self.seed, 0, step])
        # Large crops show the generator as much surrounding as it will have when translating.
        large = random.random() < self.settings.large_crops
        first = step * self.settings.batch_size
        places = range(first, first + (1 if large else self.settings.batch_size))
        groups = [[self._example(side, place) for side in SIDES] for place in places]
        cuts: dict[Side, list[tuple[Samples, list[float]]]] = {"a": [], "b": []}
        for pair in groups:
            shape = self._large_shape(pair) if large else (self.crop, self.crop)
            together = [pair] if self.dataset.paired else [[example] for example in pair]
            made = [cut for examples in together for cut in self._cut(examples, shape, random)]
            for side, cut in zip(SIDES, made, strict=True):
                cuts[side].append(cut)
        return {
            side: self._stack(cuts[side], [pair[index] for pair in groups])
            for index, side in enumerate(SIDES)
        }

    def translated_size(self, example: Example) -> tuple[int, int]:
        assert self.settings.size is not None
        return canvas.working_size(example.width, example.height, self.settings.size, self.settings.fit)

    def whole(self, example: Example) -> Crops:
        """One picture as `translate` would present it."""
        picture = resize(example.picture(), *self.translated_size(example))
        return self._stack([(canvas.pad(picture, self.multiple), list(canvas.WHOLE_WINDOW))], [example])

    def _example(self, side: Side, place: int) -> Example:
        examples = self.dataset.training[side]
        epoch, index = divmod(place, len(examples))
        stream = 0 if self.dataset.paired else SIDES.index(side)
        return examples[_shuffled(self.seed, stream, epoch, len(examples))[index]]

    def _large_shape(self, pair: Sequence[Example]) -> tuple[int, int]:
        width = min(LARGEST_CROP, *(example.width for example in pair))
        height = min(LARGEST_CROP, *(example.height for example in pair))
        return canvas.round_up(max(width, self.crop), self.multiple), canvas.round_up(
            max(height, self.crop), self.multiple
        )

    def _cut(
        self, examples: Sequence[Example], shape: tuple[int, int], random: np.random.Generator
    ) -> list[tuple[Samples, list[float]]]:
        """The same random crop of each example, with its window."""
        padded = [canvas.pad(example.picture(), self._pad_multiple, least=self.crop) for example in examples]
        full = np.array(padded[0].shape[1::-1])
        extent = np.array(shape, float)
        # Resampling softens a picture, so half of the crops keep their own pixels.
        if self.settings.zoom and random.random() < 0.5:
            extent *= np.exp(self.settings.zoom * (random.uniform(-1, 1) + random.uniform(-0.3, 0.3, 2)))
        extent = np.minimum(np.rint(extent), full).astype(int)
        left, top = self._corner(examples, full, extent, random)
        right, bottom = left + extent[0], top + extent[1]
        crops = [picture[top:bottom, left:right] for picture in padded]
        if tuple(extent) != shape:
            crops = [resize(crop, *shape) for crop in crops]
        # A mirrored picture would contradict a condition such as the direction of the light.
        if self.settings.flip and not any(self.dataset.conditions.values()) and random.random() < 0.5:
            crops, left, right = [crop[:, ::-1] for crop in crops], full[0] - right, full[0] - left
        return [(crop, canvas.window((left, top, right, bottom), *full)) for crop in crops]

    def _corner(
        self, examples: Sequence[Example], full: np.ndarray, extent: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        if not self.settings.focus:
            return random.integers(0, full - extent + 1)
        centre = random.random(2)
        if random.random() < self.settings.focus:
            detail = np.cumsum(sum(example.detail for example in examples) + 1e-3)
            row, column = divmod(int(np.searchsorted(detail, random.random() * detail[-1])), DETAIL_CELLS)
            centre = (centre + np.array([column, row])) / DETAIL_CELLS
        # Choosing the centre, not the corner, shows the picture's borders as often as its middle.
        return np.clip(np.rint(centre * full - extent / 2), 0, full - extent).astype(int)

    def _stack(self, cuts: Sequence[tuple[Samples, list[float]]], examples: Sequence[Example]) -> Crops:
        image = torch.from_numpy(np.concatenate([canvas.to_planes(crop[None]) for crop, _ in cuts]))
        windows = torch.tensor([window for _, window in cuts], dtype=torch.float32, device=self.device)
        conditions = [example.conditions for example in examples]
        return Crops(
            image.to(self.device).contiguous(memory_format=self.layout),
            windows,
            torch.tensor(conditions, device=self.device) if conditions[0] else None,
        )
