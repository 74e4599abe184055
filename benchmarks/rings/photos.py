"""Simulated phone photos of a drawing: on a table, at an angle, on ruled paper, with a shadow and a note."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage.transform import ProjectiveTransform

from sketchsmith.images import Picture, read_image

TABLES = ("none", "wood", "black", "white", "stone", "checked")
PAPERS = ("plain", "ruled", "squared", "dotted")
PENS = {"black": (25, 25, 35), "blue": (40, 50, 140), "pencil": (115, 115, 115)}

_SHEET = (1050, 1400)
_PHOTO = (1200, 1600)


def photograph(
    sketch: Picture,
    seed: int,
    *,
    table: str | None = None,
    paper: str | None = None,
    pen: str | None = None,
) -> tuple[Picture, np.ndarray]:
    """The photo, and where the drawing's ink is in it. What is not stated is drawn at random."""
    random = np.random.default_rng(seed)
    chosen = [str(random.choice(list(choices))) for choices in (TABLES, PAPERS, PENS)]
    table, paper, pen = table or chosen[0], paper or chosen[1], pen or chosen[2]

    side = int(random.uniform(0.6, 0.95) * _SHEET[0])
    strokes = Image.new("L", _SHEET)
    corner = (int(random.uniform(0, _SHEET[0] - side)), int(random.uniform(0, 1150 - side)))
    strokes.paste(Image.fromarray(255 - sketch[..., 0]).resize((side, side)), corner)
    sheet = _paper(paper, random)
    sheet.paste(PENS[pen], mask=strokes)
    if random.random() < 0.5:
        ImageDraw.Draw(sheet).text((200, 1220), "Gold, size 6, OK?", PENS[pen], ImageFont.load_default(70))

    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    angle = np.radians(random.uniform(-4, 4))
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    reach = 1.2 if table == "none" else random.uniform(0.65, 0.9)
    seen = ((corners - 0.5) * reach + random.normal(0, 0.012, (4, 2))) * _PHOTO @ rotation
    mapping = ProjectiveTransform.from_estimate(seen + np.divide(_PHOTO, 2), corners * _SHEET).params

    def in_view(flat: Image.Image) -> np.ndarray:
        numbers = (mapping / mapping[2, 2]).ravel()[:8].tolist()
        return np.asarray(
            flat.transform(_PHOTO, Image.Transform.PERSPECTIVE, numbers, Image.Resampling.BILINEAR)
        )

    cover = in_view(Image.new("L", _SHEET, 255)) / np.float32(255)
    rim = 1 - 0.6 * ndimage.uniform_filter(cover, 9)  # The sheet's own thin shadow.
    scene = in_view(sheet) + _table(table, random) * (rim * (1 - cover))[..., None]
    lit = scene * _light(random)[..., None] * np.float32((1, 0.97, 0.9))
    grainy = lit + 3 * random.standard_normal(cover.shape, np.float32)[..., None]
    file = io.BytesIO()
    Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=85)
    return read_image(file.getvalue()), in_view(strokes) > 127


def _paper(kind: str, random: np.random.Generator) -> Image.Image:
    sheet = Image.new("RGB", _SHEET, (245, 245, 242))
    draw, pitch = ImageDraw.Draw(sheet), int(random.uniform(26, 48))
    colour = ((150, 175, 215), (175, 175, 175))[random.integers(2)]
    rows, columns = range(pitch, _SHEET[1], pitch), range(pitch, _SHEET[0], pitch)
    for y in rows if kind in ("ruled", "squared") else ():
        draw.line((0, y, _SHEET[0], y), colour, 2)
    for x in columns if kind == "squared" else ():
        draw.line((x, 0, x, _SHEET[1]), colour, 2)
    if kind == "ruled":
        draw.line((130, 0, 130, _SHEET[1]), (225, 120, 120), 2)
    for dot in ((x, y) for x in columns for y in rows) if kind == "dotted" else ():
        draw.circle(dot, 2, colour)
    return sheet


def _table(kind: str, random: np.random.Generator) -> np.ndarray:
    def noise(across: int, down: int) -> np.ndarray:
        coarse = Image.fromarray(random.standard_normal((down, across), np.float32))
        return np.asarray(coarse.resize(_PHOTO, Image.Resampling.BICUBIC))

    rows, columns = np.ogrid[: _PHOTO[1], : _PHOTO[0]]
    colour, pattern = {
        "wood": ((150, 100, 55), 1 + 0.15 * noise(8, 200)),
        "black": ((25, 25, 28), 1 + 0.2 * noise(300, 400)),
        "stone": ((140, 140, 135), 1 + 0.3 * noise(120, 160)),
        "checked": ((240, 200, 200), 1 - 0.35 * (rows // 60 % 2) - 0.35 * (columns // 60 % 2)),
    }.get(kind, ((250, 250, 250), 1 + 0.01 * noise(8, 8)))
    return (pattern[..., None] * colour).astype(np.float32)


def _light(random: np.random.Generator) -> np.ndarray:
    """A slope of light, and in half of the photos the shadow of the phone."""
    down, across = np.mgrid[0:1:160j, 0:1:120j]
    light = 0.85 + random.uniform(-0.2, 0.2) * (down - 0.5) + random.uniform(-0.2, 0.2) * (across - 0.5)
    if random.random() < 0.5:
        shadow = (down > random.uniform(0.3, 0.7)) & (abs(across - random.uniform(0.2, 0.8)) < 0.15)
        light *= 1 - random.uniform(0.2, 0.5) * ndimage.gaussian_filter(shadow * 1.0, random.uniform(0.5, 3))
    return np.asarray(Image.fromarray(light.astype(np.float32)).resize(_PHOTO, Image.Resampling.BILINEAR))
