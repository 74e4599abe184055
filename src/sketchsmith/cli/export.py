"""`sketchsmith export`."""

from pathlib import Path
from typing import Any

import sketchsmith
from sketchsmith.cli.keywords import with_options
from sketchsmith.cli.parameters import Conditions, parse_conditions
from sketchsmith.deploy.options import ExportFlags


@with_options(ExportFlags)
def export(model: str, /, *, out: Path | None = None, conditions: Conditions = None, **options: Any) -> None:
    """Write one ONNX file from pixels to pixels, or a web page that runs the model in the browser.

    Args:
        model: A run folder, an ONNX file, hf://owner/name or a URL.
        out: The ONNX file to write.
    """
    print(sketchsmith.export(model, out, settings=parse_conditions(conditions), **options))
