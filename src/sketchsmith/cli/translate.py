"""`sketchsmith translate`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import sketchsmith
from sketchsmith.cli.keywords import with_options
from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.options import TranslateFlags


@with_options(TranslateFlags)
def translate(
    model: str,
    /,
    *inputs: Path,
    out: Path,
    conditions: Annotated[list[str] | None, Parameter(name="--set")] = None,
    **options: Any,
) -> int:
    """Translate pictures and videos with a trained model.

    Args:
        model: A run folder, an ONNX file, hf://owner/name or a URL.
        inputs: Pictures, videos or folders of them.
        out: A file for one input, or a folder that gets a file for each.
        conditions: A condition, as NAME=VALUE. Repeat it for each one.
    """
    values = {}
    for setting in conditions or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise SketchsmithError(f"--set takes NAME=VALUE, not '{setting}'.")
        values[name.strip()] = value.strip()
    result = sketchsmith.translate(model, inputs, out, settings=values, **options)
    for note in result.notes:
        print(note, file=sys.stderr)
    for reason in result.failed.values():
        print(f"Error: {reason}", file=sys.stderr)
    total = len(result.written) + len(result.failed)
    before = f" ({len(result.skipped)} already done)" if result.skipped else ""
    print(f"Translated {len(result.written)} of {total} to {out}{before}", file=sys.stderr)
    return 1 if result.failed else 0
