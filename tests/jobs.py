"""Small data sets, one for each kind of job and of pixel."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from sketchsmith.images import write_image


def field(seed, channels=1, side=48, blur=2.0):
    """Smooth noise from 0 to 1."""
    noise = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=(side, side, channels)), (blur, blur, 0)
    )
    return (noise - noise.min()) / np.ptp(noise)


def as_bytes(values):
    return np.rint(255 * np.clip(values, 0, 1)).astype(np.uint8)


def regions(seed, classes=5, side=48):
    random, labels = np.random.default_rng(seed), np.zeros((side, side, 1), np.uint8)
    for label in random.permutation(classes):
        top, left = random.integers(0, side * 2 // 3, 2)
        labels[top : top + side // 3, left : left + side // 3] = label
    return labels


def page(seed, width=96, height=64):
    image, random = Image.new("L", (width, height), 255), np.random.default_rng(seed)
    for top in range(0, height, 15):
        ImageDraw.Draw(image).text(
            (0, top), "".join(random.choice(list("abcdefghkprstBEFKPR "), width // 5)), 0, font_size=13
        )
    return np.asarray(image)[..., None]


def stained(seed, width=96, height=64):
    clean, stain = page(seed, width, height), field(seed, 1, max(width, height), 12)[:height, :width]
    return as_bytes(clean / 255 * (0.45 + 0.5 * stain)), clean


def write_job(root, make, count=16, suffixes=(".png", ".png"), names=("{}", "{}"), split="train", first=0):
    """`make` gives a seed's input and target."""
    for seed in range(first, first + count):
        for side, suffix, name, picture in zip("AB", suffixes, names, make(seed), strict=True):
            write_image(root / f"{split}{side}" / (name.format(f"{seed:03d}") + suffix), picture)
    return root
