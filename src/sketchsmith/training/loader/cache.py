"""Pictures at working size on the device: kept while there is room, or else read just before their use."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sketchsmith.data.domains import Domain
from sketchsmith.data.pair_detection import edge_map
from sketchsmith.data.scan import Source, read_together, shapes_differ
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Samples, resize
from sketchsmith.inference import canvas
from sketchsmith.recipes.schema import Data
from sketchsmith.training.hardware import send
from sketchsmith.utils.parallel import MOST_WORKERS, core_count

CACHE_BYTES = 900 * 2**20
DETAIL_CELLS = 16


@dataclass(eq=False, slots=True)
class Example:
    """A pair, or a picture of one domain."""

    sources: dict[Domain, Source]
    conditions: dict[Domain, list[float]] = field(default_factory=dict)


class Decoded(NamedTuple):
    pictures: dict[Domain, Tensor]
    """Whole numbers, (height, width, channels), and partners have one size."""
    detail: np.ndarray
    """The running sum of edge strength over a coarse grid."""

    @property
    def size(self) -> tuple[int, int]:
        height, width, _ = next(iter(self.pictures.values())).shape
        return width, height


class PictureCache:
    def __init__(self, config: Data, device: torch.device) -> None:
        self._config, self._device = config, device
        self._kept: dict[Example, Decoded] = {}
        self._room = CACHE_BYTES
        self._coming: dict[Example, Future[Decoded]] = {}
        self._readers = ThreadPoolExecutor(min(core_count(), MOST_WORKERS))

    def decode(self, example: Example) -> Decoded:
        """On the host. It is safe to call from several threads."""
        assert self._config.size is not None
        pictures = read_together(list(example.sources.values()))
        shapes = [(picture.shape[1], picture.shape[0]) for picture in pictures]
        if shapes_differ(shapes[0], shapes[-1]):
            names = " and ".join(
                f"{source.path} ({width}x{height})"
                for source, (width, height) in zip(example.sources.values(), shapes, strict=True)
            )
            raise SketchsmithError(f"{names} differ in shape, so they cannot be laid over each other.")
        size = round(self._config.size * self._config.enlarge)
        scaled = [resize(one, *canvas.working_size(*shapes[0], size, self._config.fit)) for one in pictures]
        tensors = (torch.from_numpy(np.array(picture, order="C")) for picture in scaled)
        return Decoded(dict(zip(example.sources, tensors, strict=True)), _detail(scaled))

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


def _detail(pictures: list[Samples]) -> np.ndarray:
    return np.cumsum(sum(edge_map(picture, DETAIL_CELLS) for picture in pictures) + 1e-3)
