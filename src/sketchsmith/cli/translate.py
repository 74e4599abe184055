"""`sketchsmith translate`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import sketchsmith
from sketchsmith.cli.parameters import Force
from sketchsmith.errors import SketchsmithError


def translate(
    model: Path,
    /,
    *inputs: Path,
    out: Path,
    reverse: bool = False,
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    half: Literal["left", "right"] | None = None,
    native: bool = False,
    format: str | None = None,
    force: Force = False,
    device: Literal["cpu", "gpu"] | None = None,
) -> int:
    """Translate pictures and videos with a trained model. Each output has its input's size.

    Args:
        model: A run folder or an ONNX file.
        inputs: Pictures, videos or folders of them.
        out: A file for one input, or a folder that gets a PNG for each picture.
        reverse: Use the run's other direction.
        settings: A condition, as NAME=VALUE. Repeat it for each one.
        half: Translate only this half of side-by-side pairs.
        native: Run at each picture's own resolution, not at the scale that the model was trained for.
        format: The kind of file that still pictures get in a folder, such as tif or jpg.
        device: By default a GPU, if ONNX Runtime was installed with one.
    """
    values = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise SketchsmithError(f"--set takes NAME=VALUE, not '{setting}'.")
        values[name.strip()] = value.strip()
    result = sketchsmith.translate(
        model,
        inputs,
        out,
        reverse=reverse,
        native=native,
        half=half,
        settings=values,
        format=format,
        force=force,
        device=device,
    )
    for note in result.notes:
        print(note, file=sys.stderr)
    for reason in result.failed.values():
        print(f"Error: {reason}", file=sys.stderr)
    total = len(result.written) + len(result.failed)
    before = f" ({len(result.skipped)} already done)" if result.skipped else ""
    print(f"Translated {len(result.written)} of {total} to {out}{before}", file=sys.stderr)
    return 1 if result.failed else 0
