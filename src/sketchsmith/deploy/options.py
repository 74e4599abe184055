"""The options of `export`. It is light, so that `--help` is quick."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from sketchsmith.inference.options import VariationOptions
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.keywords import ForceOption, Option


class ExportFlags(VariationOptions, ForceOption, total=False):
    web: Annotated[
        PathLike | None,
        Option("A folder for a static page that runs the model in the browser.", command_type=Path | None),
    ]
    shape: Annotated[
        str | tuple[int, int] | None,
        Option("WIDTHxHEIGHT: one fixed size, in float NCHW, as OpenCV needs.", command_type=str | None),
    ]
    reverse: Annotated[bool, Option("Use the run's other direction.", default=False)]
    native: Annotated[bool, Option("Run at each picture's own size, as translate --native.", default=False)]
    scale: Annotated[float | None, Option("Run at this multiple of each picture's size.")]


class ExportOptions(ExportFlags, total=False):
    settings: Annotated[Mapping[str, str | float] | None, Option("The values of the model's conditions.")]
