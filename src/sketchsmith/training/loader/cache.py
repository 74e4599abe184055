"""Pictures at working size on the device: kept while there is room, or else read just before their use."""

import math
import zlib
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sketchsmith.data.domains import OTHER, TARGET_OF, Domain
from sketchsmith.data.duplicates import THUMBNAIL
from sketchsmith.data.profile import DataProfile
from sketchsmith.data.scan import Source, read_together, shapes_differ
from sketchsmith.errors import SketchsmithError, naming
from sketchsmith.images import Picture, Raster, Samples, resize
from sketchsmith.inference import canvas, variation
from sketchsmith.inference.conditions import ConditionValues
from sketchsmith.inference.encoding import Encoding
from sketchsmith.training.hardware import send
from sketchsmith.training.recipe import Recipe
from sketchsmith.utils.parallel import MOST_WORKERS, core_count

CACHE_BYTES = 900 * 2**20
DETAIL_CELLS = 16
_EVEN_DETAIL = np.arange(1.0, DETAIL_CELLS**2 + 1)


@dataclass(eq=False, slots=True)
class Example:
    """A pair, or a picture of one domain."""

    sources: dict[Domain, Source]
    values: dict[Domain, ConditionValues] = field(default_factory=dict)
    conditions: dict[Domain, list[float]] = field(default_factory=dict)
    """Those values, as the generator of each domain takes them."""


class Decoded(NamedTuple):
    pictures: dict[Domain, Tensor]
    """Levels, (height, width, channels), and partners have one size."""
    detail: np.ndarray
    """The running sum of edge strength over a coarse grid."""
    summaries: dict[Domain, Summary]
    tiles: int = 1
    """If more than one, `pictures` are a column of that many parts of a picture too large to keep."""

    @property
    def size(self) -> tuple[int, int]:
        height, width, _ = next(iter(self.pictures.values())).shape
        return width, height // self.tiles

    def tile(self, index: int) -> Decoded:
        pictures = {domain: column.chunk(self.tiles)[index] for domain, column in self.pictures.items()}
        return Decoded(pictures, _EVEN_DETAIL, self.summaries)


class Summary(NamedTuple):
    """Of a whole picture."""

    statistics: np.ndarray
    brightness: float
    """The logarithm of its mean distance from black."""
    thumbnail: Picture
    overview: np.ndarray | None = None
    look: np.ndarray | None = None
    """These two are there if the generator has a style code."""


class PictureCache:
    def __init__(self, recipe: Recipe, profile: DataProfile, count: int, device: torch.device) -> None:
        """`count` examples share its room."""
        self._config, self._profile, self._device = recipe.data, profile, device
        self._source = OTHER[TARGET_OF[recipe.direction]]
        self._styled = bool(getattr(recipe.networks, "style", 0))
        self._kept: dict[Example, Decoded] = {}
        self._room, self._share = CACHE_BYTES, 0.95 * CACHE_BYTES / count
        self._coming: dict[Example, Future[Decoded]] = {}
        self._readers = ThreadPoolExecutor(min(core_count(), MOST_WORKERS))

    def decode(self, example: Example) -> Decoded:
        """On the host. It is safe to call from several threads."""
        rasters = dict(zip(example.sources, read_together(list(example.sources.values())), strict=True))
        size, levels, summaries = self._working_size(example, rasters), {}, {}
        for domain, raster in rasters.items():
            encoding = self._profile.encodings[domain]
            with naming(example.sources[domain].path):
                levels[domain] = resize(encoding.encode(raster), *size)
            summaries[domain] = _summarise(levels[domain], encoding, self._styled)
        detail = np.cumsum(sum(map(_edge_strength, levels.values())) + 1e-3)
        levels, tiles = self._within_share(levels)
        tensors = {domain: torch.from_numpy(np.array(one, order="C")) for domain, one in levels.items()}
        return Decoded(tensors, detail, summaries, tiles)

    def _working_size(self, example: Example, rasters: dict[Domain, Raster]) -> tuple[int, int]:
        assert self._config.size is not None
        sizes = [raster.size for raster in rasters.values()]
        if shapes_differ(sizes[0], sizes[-1]):
            names = " and ".join(
                f"{source.path} ({width}x{height})"
                for source, (width, height) in zip(example.sources.values(), sizes, strict=True)
            )
            raise SketchsmithError(f"{names} differ in shape, so they cannot be laid over each other.")
        if self._config.fit == "none":
            as_input = self._source in rasters and self._profile.magnification == 1
            return rasters[self._source].size if as_input else max(sizes)
        return canvas.working_size(
            *sizes[0], round(self._config.size * self._config.enlarge), self._config.fit
        )

    def _within_share(self, levels: dict[Domain, Samples]) -> tuple[dict[Domain, Samples], int]:
        """Decoding a large picture for each small crop would starve training, so parts of it are kept."""
        height, width = next(iter(levels.values())).shape[:2]
        side = min(4 * (self._config.crop or self._config.size or 0), height, width)
        affordable = self._share / sum(one.nbytes for one in levels.values()) * height * width / side**2
        cells = height // side * (width // side)
        if self._config.fit != "none" or max(2, affordable) >= cells:
            return levels, 1
        random = np.random.default_rng(zlib.crc32(next(iter(levels.values()))[height // 2].tobytes()))
        rows, columns = np.divmod(random.permutation(cells)[: max(2, int(affordable))], width // side)
        boxes = [np.s_[y : y + side, x : x + side] for y, x in zip(side * rows, side * columns, strict=True)]
        return {domain: np.vstack([one[box] for box in boxes]) for domain, one in levels.items()}, len(boxes)

    def keep(self, example: Example, decoded: Decoded) -> Decoded:
        moved = {domain: send(picture, self._device) for domain, picture in decoded.pictures.items()}
        decoded = decoded._replace(pictures=moved)
        # Nothing is evicted: in a shuffled order, no picture is likelier to come next than another.
        self._room -= decoded.detail.nbytes + sum(picture.nbytes for picture in moved.values())
        if self._room >= 0:
            self._kept[example] = decoded
        return decoded

    def get(self, example: Example) -> Decoded:
        if example in self._kept:
            return self._kept[example]
        coming = self._coming.pop(example, None)
        return self.keep(example, coming.result() if coming else self.decode(example))

    def expect(self, examples: Iterable[Example]) -> None:
        """Start reading these, and forget any others that were expected."""
        self._coming = {
            example: self._coming.get(example) or self._readers.submit(self.decode, example)
            for example in dict.fromkeys(examples)
            if example not in self._kept
        }

    def holds(self, count: int) -> bool:
        return len(self._kept) >= count


def _summarise(levels: Samples, encoding: Encoding, styled: bool) -> Summary:
    step = max(1, min(levels.shape[:2]) // 256)
    sparse = levels[::step, ::step]
    small = resize(sparse, THUMBNAIL, THUMBNAIL)
    brightness = math.log(max(0, float(canvas.to_nchw(sparse[None], 1).mean()) + 1) / 2 + 1e-4)
    style = (variation.overview(sparse, encoding.width), variation.look(levels)) if styled else ()
    return Summary(canvas.statistics(levels, encoding.width), brightness, encoding.view_levels(small), *style)


def _edge_strength(levels: Samples) -> np.ndarray:
    small = canvas.preview(resize(levels, 2 * DETAIL_CELLS, 2 * DETAIL_CELLS)).astype(np.float32)
    return (
        np.hypot(*np.gradient(small, axis=(0, 1)))
        .reshape(DETAIL_CELLS, 2, DETAIL_CELLS, 2, 3)
        .mean((1, 3, 4))
    )
