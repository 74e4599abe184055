"""The side-by-side figure: a row for each of a few test pictures, and a column for each method."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from sketchsmith.comparison.test_set import TestSet
from sketchsmith.data.domains import OTHER
from sketchsmith.data.profile import DataProfile
from sketchsmith.data.scan import Source
from sketchsmith.images import Picture, grid, resize, write_image
from sketchsmith.inference import canvas
from sketchsmith.inference.encoding import Encoding
from sketchsmith.utils.sampling import subsample

ROWS = 5
_SIZE = 224


def write_figure(path: Path, test_set: TestSet, outputs: dict[str, list[Path]], profile: DataProfile) -> None:
    given = {"input": test_set.inputs} | (
        {"target": test_set.scan.sources[test_set.target]} if test_set.scan.paired else {}
    )
    columns = [*given.items(), *((name, list(map(Source, files))) for name, files in outputs.items())]
    encodings = [
        profile.encodings[test_set.target if place else OTHER[test_set.target]]
        for place in range(len(columns))
    ]
    rows = [
        [
            _thumbnail(sources[row], encoding)
            for (_, sources), encoding in zip(columns, encodings, strict=True)
        ]
        for row in subsample(range(len(test_set.inputs)), ROWS)
    ]
    width = max(picture.shape[1] for row in rows for picture in row)
    write_image(path, np.vstack([grid([[_label(name, width) for name, _ in columns]]), grid(rows)]))


def _thumbnail(source: Source, encoding: Encoding) -> Picture:
    picture = encoding.view(source.read())
    width, height = canvas.working_size(picture.shape[1], picture.shape[0], _SIZE, "area")
    return resize(picture, min(width, 2 * _SIZE), min(height, 2 * _SIZE))


def _label(text: str, width: int) -> Picture:
    strip = Image.new("RGB", (width, 32), "white")
    ImageDraw.Draw(strip).text((width / 2, 16), text, "black", anchor="mm", font_size=18)
    return np.asarray(strip)
