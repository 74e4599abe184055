"""Pictures as programs hold them: arrays and torch tensors, alone or in batches. It never imports torch."""

import os
import sys
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from PIL import Image

from sketchsmith.errors import SketchsmithError
from sketchsmith.images.raster import MAX_CHANNELS, Raster, from_array
from sketchsmith.images.reading import read_raster


class Indexable(Protocol):
    """A list, a stack of arrays, or a data set."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...


def is_tensor(value: object) -> bool:
    # Whoever has a tensor has imported torch.
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_indexable(value: object) -> bool:
    """Whether it may hold several pictures. An array or a tensor may also be just one."""
    if isinstance(value, str | bytes | Mapping | Raster) or getattr(value, "ndim", None) == 0:
        return False
    return hasattr(value, "__len__") and hasattr(value, "__getitem__")


def is_batch(value: Any) -> bool:
    """Whether it is several pictures, where it could also be one. An array then has four axes."""
    return is_indexable(value) and getattr(value, "ndim", 4) >= 4


def has_channels_first(picture: Any) -> bool:
    """A tensor's channels come first and an array's last, unless only the other end is short enough."""
    if not (is_tensor(picture) or isinstance(picture, np.ndarray)) or picture.ndim != 3:
        return False
    first, _, last = picture.shape
    if is_tensor(picture):
        return first <= MAX_CHANNELS or last > MAX_CHANNELS
    return first <= MAX_CHANNELS < last


def read_any(picture: Any) -> Raster:
    """As `read_raster`, for a tensor too. Anything else is refused in plain words."""
    if is_tensor(picture):
        tensor = picture.detach().cpu()
        array = (tensor.float() if tensor.is_floating_point() and tensor.itemsize < 4 else tensor).numpy()
        return from_array(np.moveaxis(array, 0, 2) if has_channels_first(picture) else array)
    if not (is_path(picture) or isinstance(picture, bytes | Image.Image | np.ndarray | Raster)):
        raise SketchsmithError(
            "A picture is a path, a file's bytes, a Pillow image, an array or a tensor, "
            f"not {type(picture).__name__}."
        )
    return read_raster(picture)


def as_8_bit(raster: Raster) -> Raster | None:
    """The 8-bit picture that floats were made from by dividing by 255, if they were."""
    if raster.samples.dtype.kind != "f" or raster.samples.itemsize < 4:
        return None
    levels = raster.samples * 255
    whole = np.rint(levels).clip(0, 255)
    return raster._replace(samples=whole.astype(np.uint8)) if np.abs(levels - whole).max() < 1e-3 else None
