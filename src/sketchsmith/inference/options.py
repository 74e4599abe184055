"""The options of `translate`. It is light, so that `--help` is quick."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from sketchsmith.utils.files import PathLike
from sketchsmith.utils.keywords import ForceOption, Option, QuietOption


class VariationOptions(TypedDict, total=False):
    seed: Annotated[
        int, Option("Another number gives another plausible picture, if the model invents.", default=0)
    ]
    like: Annotated[
        PathLike | None, Option("A picture whose colours and grain to take.", command_type=Path | None)
    ]


class TranslateFlags(VariationOptions, ForceOption, QuietOption, total=False):
    reverse: Annotated[bool, Option("Use the run's other direction.", default=False)]
    half: Annotated[
        Literal["left", "right", "whole"] | None, Option("The part to take of side-by-side pairs.")
    ]
    native: Annotated[
        bool,
        Option(
            "Run at each picture's own size, not at the one that the model was trained for.", default=False
        ),
    ]
    scale: Annotated[
        float | None,
        Option("Run at this multiple of each picture's size, such as 0.5 for scans at twice the dpi."),
    ]
    format: Annotated[
        str | None, Option("The kind of file that still pictures get in a folder, such as tif or jpg.")
    ]
    device: Annotated[
        Literal["cpu", "gpu"] | None, Option("By default a GPU, if ONNX Runtime was installed with one.")
    ]


class TranslateOptions(TranslateFlags, total=False):
    settings: Annotated[Mapping[str, str | float] | None, Option("The values of the model's conditions.")]
