"""Metrics on pixels. Each takes two (H, W, C) arrays of one size, on which the data's range is 0 to 1."""

import math

import numpy as np
from scipy import ndimage

# Identical pictures have an infinite PSNR, which would swamp a mean and cannot be written as JSON.
HIGHEST_PSNR = 100.0


def channel_errors(output: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The mean squared error of each channel."""
    return np.square(output - target).mean(0, dtype=float).mean(0)


def psnr(error: float) -> float:
    return min(HIGHEST_PSNR, 10 * math.log10(1 / error)) if error else HIGHEST_PSNR


def ssim(output: np.ndarray, target: np.ndarray) -> float:
    """As Wang et al. define it: a Gaussian window of 11 px, population covariance, and no padding."""
    channels = zip(*(one.transpose(2, 0, 1) for one in np.broadcast_arrays(output, target)), strict=True)
    return float(np.mean([_channel_ssim(*both) for both in channels]))


def _channel_ssim(x: np.ndarray, y: np.ndarray) -> float:
    radius = min(5, (min(x.shape) - 1) // 2)
    inside = tuple(slice(radius, side - radius) for side in x.shape)

    def local_mean(values: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter(values, 1.5, radius=radius)[inside]

    # Taken about the middle of the range, the variances keep enough digits in float32.
    x, y = x - 0.5, y - 0.5
    mean_x, mean_y = local_mean(x), local_mean(y)
    covariance = local_mean(x * y) - mean_x * mean_y
    variances = local_mean(x * x + y * y) - (mean_x**2 + mean_y**2)
    mean_x, mean_y = mean_x + 0.5, mean_y + 0.5
    luminance = (2 * mean_x * mean_y + 0.01**2) / (mean_x**2 + mean_y**2 + 0.01**2)
    return float((luminance * (2 * covariance + 0.03**2) / (variances + 0.03**2)).mean(dtype=float))


def overlaps(output: np.ndarray, target: np.ndarray, classes: int) -> np.ndarray:
    """From two maps of class indices: for each class, the pixels that both give it, and that either does."""
    both = np.bincount(target[output == target], minlength=classes)
    each = sum(np.bincount(one.ravel(), minlength=classes) for one in (output, target))
    return np.stack([both, each - both])


def mean_iou(counts: np.ndarray) -> float:
    """Over the classes that occur. `counts` is a sum of `overlaps`."""
    both, either = counts
    return float((both[either > 0] / either[either > 0]).mean())
