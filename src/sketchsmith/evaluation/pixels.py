"""Metrics on pixels. Each takes two uint8 pictures of one size."""

import math

import numpy as np
from scipy import ndimage

from sketchsmith.images import Picture

# Identical pictures have an infinite PSNR, which would swamp a mean and cannot be written as JSON.
HIGHEST_PSNR = 100.0


def mse(output: Picture, target: Picture) -> float:
    return float(np.square(output.astype(np.float64) - target).mean())


def psnr(output: Picture, target: Picture) -> float:
    error = mse(output, target)
    return min(HIGHEST_PSNR, 10 * math.log10(255**2 / error)) if error else HIGHEST_PSNR


def ssim(output: Picture, target: Picture) -> float:
    """As Wang et al. define it: a Gaussian window of 11 px, population covariance, and no padding."""

    def local_mean(values: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter(values, 1.5, radius=5, axes=(0, 1))[5:-5, 5:-5]

    x, y = output / 255, target / 255
    mean_x, mean_y = local_mean(x), local_mean(y)
    mean_squares, mean_product = mean_x**2 + mean_y**2, mean_x * mean_y
    luminance = (2 * mean_product + 0.01**2) / (mean_squares + 0.01**2)
    covariance, variances = local_mean(x * y) - mean_product, local_mean(x * x + y * y) - mean_squares
    return float((luminance * (2 * covariance + 0.03**2) / (variances + 0.03**2)).mean())


PIXEL_METRICS = {"mse": mse, "psnr": psnr, "ssim": ssim}
