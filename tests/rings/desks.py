"""A drawing as a phone sees it on a desk."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

# Where the 800 px drawing is, in the 1200 x 1500 photo.
LEFT, TOP = 200, 250


def on_a_desk(drawing, *, ink=30, table=(120, 80, 45), ruling="ruled", note=True, shadow=True):
    random = np.random.default_rng(0)
    photo = Image.fromarray(
        np.uint8((table * random.uniform(0.8, 1, (500, 1, 1))).repeat(3, 0).repeat(1200, 1))
    )
    draw = ImageDraw.Draw(photo)
    draw.rectangle((90, 80, 1110, 1400), (235, 232, 222))
    for y in range(110, 1380, 36) if ruling else ():
        draw.line((90, y, 1110, y + 12), (150, 170, 205), 2)
    for x in range(120, 1100, 36) if ruling == "squared" else ():
        draw.line((x, 80, x - 15, 1400), (150, 170, 205), 2)
    photo.paste((ink,) * 3, (LEFT, TOP), Image.fromarray(255 - drawing[..., 0]))
    if note:
        draw.text((250, 1150), "Size 6, gold. OK?", (20, 20, 60), ImageFont.load_default(70))
    light = np.linspace(1, 0.75, 1500)[:, None] * np.ones(1200)
    if shadow:
        light[700:, 650:950] *= 0.6
    lit = np.asarray(photo) * ndimage.uniform_filter(light, 25)[..., None]
    return (lit + random.normal(0, 2, (1500, 1200, 1))).clip(0, 255).astype(np.uint8)
