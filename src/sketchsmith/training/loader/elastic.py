"""Elastic deformation, an augmentation against overfitting on few pairs."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.training.hardware import send

# As shares of the whole picture's size.
_SHIFT = 0.02
_KNOT_SPACING = 1 / 6


def elastic_deform(crops: Tensor, size: int, randoms: Iterable[np.random.Generator]) -> Tensor:
    """Each of the crops, from pictures of about `size` px, with its own random numbers."""
    height, width = crops.shape[2:]
    down, across = (_spline(length, size, crops.device) for length in (height, width))
    # The grid runs from -1 to 1 over a crop.
    deviation = 2 * _SHIFT * size / np.array([width, height])[:, None, None]
    knots = np.stack([deviation * one.normal(size=(2, down.shape[1], across.shape[1])) for one in randoms])
    shifts = down @ send(knots, crops.device, torch.float32) @ across.T
    places = _pixel_centres(height, width, crops.device) + shifts.permute(0, 2, 3, 1)
    return functional.grid_sample(crops, places, "bicubic", "border", align_corners=False).clamp_(-1, 1)


@lru_cache(maxsize=8)
def _spline(length: int, size: int, device: torch.device) -> Tensor:
    """The weight of each knot at each pixel."""
    knots = int(length / size / _KNOT_SPACING) + 2
    unit = torch.eye(knots, device=device)[None, None]
    return functional.interpolate(unit, (length, knots), mode="bicubic", align_corners=True)[0, 0]


@lru_cache(maxsize=8)
def _pixel_centres(height: int, width: int, device: torch.device) -> Tensor:
    return functional.affine_grid(torch.eye(2, 3, device=device)[None], [1, 1, height, width], False)
