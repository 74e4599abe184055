"""Pictures for benchmarks that need no data set."""

from functools import cache
from pathlib import Path

from sketchsmith import rings
from sketchsmith.images import encode_image

_DIFFERENT = 100


@cache
def _files(seed: int) -> tuple[bytes, bytes]:
    ring = rings.Ring.random(seed)
    return tuple(encode_image(draw(ring, pixels=256), ".jpg") for draw in (rings.sketch, rings.render))


def ring_pairs(root: Path, count: int, split: str = "train") -> Path:
    """Sketches and renders as JPEG files of 256 px. Past a hundred, they repeat."""
    for index, side in enumerate("AB"):
        (folder := root / f"{split}{side}").mkdir(parents=True, exist_ok=True)
        for number in range(count):
            (folder / f"{number}.jpg").write_bytes(_files(number % _DIFFERENT)[index])
    return root
