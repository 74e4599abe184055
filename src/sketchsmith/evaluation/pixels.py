"""Metrics on pixels. Each takes two uint8 pictures of one size."""

import math

import numpy as np
from skimage.metrics import structural_similarity

from sketchsmith.images import Picture

# Identical pictures have an infinite PSNR, which would swamp a mean and cannot be written as JSON.
HIGHEST_PSNR = 100.0


def mse(output: Picture, target: Picture) -> float:
    return float(np.square(output.astype(np.float64) - target).mean())


def psnr(output: Picture, target: Picture) -> float:
    error = mse(output, target)
    return min(HIGHEST_PSNR, 10 * math.log10(255**2 / error)) if error else HIGHEST_PSNR


def ssim(output: Picture, target: Picture) -> float:
    """As Wang et al. define it, which scikit-image's defaults do not."""
    options = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    return float(structural_similarity(output, target, data_range=255, channel_axis=2, **options))


PIXEL_METRICS = {"mse": mse, "psnr": psnr, "ssim": ssim}
