"""The options that commands and Python functions share. It is light, so that `--help` is quick."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from sketchsmith.utils.files import PathLike
from sketchsmith.utils.keywords import ForceOption, Option, QuietOption, declared

Pairing = Literal["auto", "paired", "unpaired"]

_FOLDER = Path(__file__).parent
METHODS = tuple(sorted(file.stem for file in (_FOLDER / "methods").glob("*.toml")))
PRESETS = tuple(sorted(file.stem for file in (_FOLDER / "presets").glob("*.toml")))


class DataOptions(QuietOption, total=False):
    direction: Annotated[
        Literal["AtoB", "BtoA"] | None, Option("The main direction. By default AtoB.", "direction")
    ]
    pairing: Annotated[
        Pairing | None,
        Option("Say whether the pictures are pairs, instead of having it worked out.", "data.pairing"),
    ]
    pairs: Annotated[
        PathLike | None,
        Option(
            "A CSV file with the columns a_file and b_file, where only some of the pictures are pairs.",
            "data.pairs",
            command_type=Path | None,
        ),
    ]


class EffortOptions(QuietOption, total=False):
    """The networks, the budget and the hardware of each run."""

    preset: Annotated[str | None, Option("fast, or paper for the published networks and schedule.", "preset")]
    minutes: Annotated[
        float | None, Option("A run's budget in minutes. The fast preset takes 10.", "budget.minutes")
    ]
    epochs: Annotated[
        int | None,
        Option("A run's budget in passes over the data. The paper preset takes 200.", "budget.epochs"),
    ]
    steps: Annotated[int | None, Option("A run's budget in steps.", "budget.steps")]
    size: Annotated[
        int | None, Option("The working size in pixels. By default it follows from the data.", "data.size")
    ]
    backbone: Annotated[
        PathLike | None,
        Option(
            "Pretrained ResNet-18 features: a hub name, a folder, or none to train without.",
            "networks.backbone",
            command_type=str | None,
        ),
    ]
    config: Annotated[
        PathLike | Mapping[str, Any] | None,
        Option("A TOML file of settings, such as your own mix of loss terms.", command_type=Path | None),
    ]
    device: Annotated[str | None, Option("cuda, mps or cpu. By default the first of these that is there.")]
    compile: Annotated[
        bool, Option("On CUDA, compile the networks and replay each step as a graph.", default=False)
    ]


class TrainOptions(EffortOptions, DataOptions, total=False):
    method: Annotated[
        str | None, Option(f"One of {', '.join(METHODS)}. By default it follows from the data.", "method")
    ]
    batch_size: Annotated[int | None, Option("Crops in each step.", "data.batch_size")]
    seed: Annotated[int | None, Option("By default 0.", "seed")]
    init: Annotated[
        PathLike | Sequence[PathLike] | None,
        Option(
            "Fine-tune from a run or a model, or its address. Give it twice for a file in each direction.",
            "init",
            command_type=list[str] | None,
        ),
    ]


class TrainHooks(TrainOptions, total=False):
    """With the options that only Python can give."""

    callback: Annotated[
        Callable[[Any], bool | None] | None,
        Option("Is given a Progress after each step. If it returns True, the run ends there."),
    ]
    loss: Annotated[
        Callable[..., Any] | None,
        Option("The term `custom`: a function of the output and the target, or a LossTerm class."),
    ]


class MetricOptions(QuietOption, total=False):
    metrics: Annotated[
        str | Sequence[str] | None,
        Option(
            "Any of mse, psnr, ssim, lpips, kid and iou, separated by commas. By default all that suit.",
            command_type=str | None,
        ),
    ]
    lpips_network: Annotated[Literal["alex", "vgg"], Option("The network under LPIPS.", default="alex")]
    lpips_weights: Annotated[
        PathLike | None,
        Option("A file of that network's weights, if they cannot be downloaded.", command_type=Path | None),
    ]
    kid_weights: Annotated[
        PathLike | None,
        Option("A folder with facebook/dinov2-small, if it cannot be downloaded.", command_type=Path | None),
    ]


class EvaluateOptions(MetricOptions, ForceOption, total=False):
    size: Annotated[
        int | None,
        Option("Compare as 8-bit RGB at this size, which is 256 in the papers. By default the targets' own."),
    ]
    inputs: Annotated[
        Any,
        Option("The folder of inputs. They are scored too, as doing nothing.", command_type=Path | None),
    ]
    report: Annotated[
        PathLike | None,
        Option("A folder for each picture's scores, and a page of the worst.", command_type=Path | None),
    ]
    half: Annotated[
        Literal["left", "right"] | None, Option("The targets are this half of side-by-side pairs.")
    ]
    mean_photo: Annotated[
        Any,
        Option(
            "The folder of training targets. Their mean picture is scored too, as a floor.",
            command_type=Path | None,
        ),
    ]


class ReproduceOptions(EffortOptions, MetricOptions, total=False):
    methods: Annotated[
        str | Sequence[PathLike] | None,
        Option("Names, or TOML files of settings, separated by commas.", command_type=str | None),
    ]
    seeds: Annotated[
        str | Sequence[int],
        Option(
            "Separated by commas. With several, the table gives the median and the range.",
            default="0",
            command_type=str,
        ),
    ]


class CompareOptions(ReproduceOptions, DataOptions, total=False):
    score_size: Annotated[int | None, Option("As --size of evaluate. By default the targets' own.")]


def as_config(options: Mapping[str, Any]) -> dict[str, Any]:
    """The tables of a recipe that the given options set."""
    from sketchsmith.inference.model_file import local_path  # Imported late: it loads NumPy.

    config: dict[str, Any] = {}
    for name, (_, option) in declared(TrainOptions).items():
        if option.config_key and (value := options.get(name)) is not None:
            table, _, key = option.config_key.rpartition(".")
            if name == "init":
                value = [
                    str(local_path(one))
                    for one in ([value] if isinstance(value, str | os.PathLike) else value)
                ]
            (config.setdefault(table, {}) if table else config)[key] = (
                os.fspath(value) if isinstance(value, os.PathLike) else value
            )
    return config
