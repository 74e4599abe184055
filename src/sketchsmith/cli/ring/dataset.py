"""`sketchsmith ring dataset`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sketchsmith import rings
from sketchsmith.cli.ring.output import progress_bar
from sketchsmith.cli.ring.parameters import Pixels
from sketchsmith.rings.datasets import DATASET_SAMPLES, DatasetStyle
from sketchsmith.rings.rendering.camera import PIXELS


def dataset(
    *,
    out: Path,
    count: int,
    test_count: int | None = None,
    seed: int = 0,
    pixels: Pixels = PIXELS,
    paired: Annotated[bool, Parameter(negative="--unpaired")] = True,
    style: DatasetStyle = "depth",
    patterns: Annotated[bool, Parameter(negative=())] = False,
    metal: str | None = None,
    light: float | None = None,
    samples: int = DATASET_SAMPLES,
) -> None:
    """Write sketches and traced pictures of random rings for `train`. Run it again to resume.

    Parameters
    ----------
    count
        Training rings.
    test_count
        Other rings, held out. Otherwise a tenth of the count.
    paired
        Whether sketches and pictures show the same rings.
    style
        mixed has all three styles, with varied framing, line widths and shaky strokes.
        buffers writes a draft picture and its geometry, which the shipped model for designs takes.
    patterns
        Draw rings of every pattern, some with a pad. Otherwise all are of the random pattern.
    metal
        Fix it at silver, yellow-gold, rose-gold or platinum. Otherwise it varies, and is a condition.
    light
        Fix it at this many degrees. Otherwise it varies, and is a condition.
    samples
        Paths traced for each pixel.
    """
    with progress_bar("Tracing") as progress:
        rings.dataset(
            out,
            count,
            test_count=test_count,
            seed=seed,
            pixels=pixels,
            paired=paired,
            style=style,
            patterns=patterns,
            metal=metal,
            light=light,
            samples=samples,
            progress=progress,
        )
    print(f"Wrote {out}")
