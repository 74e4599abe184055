"""`sketchsmith translate`."""

import sys
from pathlib import Path
from typing import Any

import sketchsmith
from sketchsmith.cli.keywords import with_options
from sketchsmith.cli.parameters import Conditions, parse_conditions
from sketchsmith.inference.options import TranslateFlags


@with_options(TranslateFlags)
def translate(
    model: str,
    /,
    *inputs: Path,
    out: Path,
    conditions: Conditions = None,
    **options: Any,
) -> int:
    """Translate pictures and videos with a trained model.

    Args:
        model: A run folder, an ONNX file, hf://owner/name or a URL.
        inputs: Pictures, videos or folders of them.
        out: A file for one input, or a folder that gets a file for each.
    """
    result = sketchsmith.translate(model, inputs, out, settings=parse_conditions(conditions), **options)
    for note in result.notes:
        print(note, file=sys.stderr)
    for reason in result.failed.values():
        print(f"Error: {reason}", file=sys.stderr)
    total = len(result.written) + len(result.failed)
    before = f" ({len(result.skipped)} already done)" if result.skipped else ""
    print(f"Translated {len(result.written)} of {total} to {out}{before}", file=sys.stderr)
    return 1 if result.failed else 0
