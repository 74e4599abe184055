"""The commands that train, import, translate and evaluate."""

import json as json_module
import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import sketchsmith
from sketchsmith.errors import SketchsmithError


def train(
    data: Path,
    data_b: Path | None = None,
    /,
    *,
    out: Path,
    method: str | None = None,
    preset: str | None = None,
    direction: Literal["AtoB", "BtoA"] | None = None,
    size: int | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    seed: int | None = None,
    config: Path | None = None,
    init: list[Path] | None = None,
    pairing: Literal["auto", "paired", "unpaired"] | None = None,
    pairs: Path | None = None,
    backbone: str | None = None,
    device: str | None = None,
    compile: bool = False,
    quiet: bool = False,
) -> None:
    """Learn to turn pictures of kind A into kind B. Run it again to resume.

    Args:
        data: A folder with trainA/ and trainB/, or with side-by-side pairs in train/. Or the folder of A.
        data_b: The folder of B, if DATA is the folder of A.
        out: The run folder.
        method: csgan-plus, csgan, ps2gan, pix2pix, gan, cyclegan, dualgan or ring-study.
            By default csgan-plus for paired data, and cyclegan for unpaired.
        preset: fast (the default), or paper for the published networks and schedule.
        direction: The main direction. By default AtoB.
        size: The working size in pixels. By default the pictures' own, up to 256.
        minutes: A budget in minutes. The fast preset takes 10 by default.
        epochs: A budget in passes over the data. The paper preset takes 200 by default.
        steps: A budget in steps.
        batch_size: Crops in each step.
        seed: By default 0.
        config: A TOML file of settings, such as your own mix of loss terms.
        init: Fine-tune from a run folder or a model file. Give it twice for a file in each direction.
        pairing: Say whether the pictures are pairs, instead of having it worked out.
        pairs: A CSV file with the columns a_file and b_file, where only some of the pictures are pairs.
        backbone: Pretrained ResNet-18 features: a hub name, a folder, or none to train without.
        device: cuda, mps or cpu. By default the first of these that is there.
        compile: On CUDA, compile the networks and replay each step as a graph.
        quiet: Show no progress.
    """
    options = dict(locals())
    folders = [folder for name in ("data", "data_b") if (folder := options.pop(name))]
    print(sketchsmith.train(folders, **options).report)


def import_model(checkpoint: Path, /, *, out: Path, size: int | None = None) -> None:
    """Turn a generator from pytorch-CycleGAN-and-pix2pix into a model file.

    Args:
        checkpoint: A file such as latest_net_G_A.pth. No code in it is run.
        out: The ONNX file to write.
        size: The size in pixels that it was trained at. By default 256, or 128 for unet_128.
    """
    print(sketchsmith.import_model(checkpoint, out, size=size))


def translate(
    model: Path,
    /,
    *inputs: Path,
    out: Path,
    reverse: bool = False,
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    half: Literal["left", "right"] | None = None,
    native: bool = False,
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
        device: By default a GPU, if ONNX Runtime was installed with one.
    """
    values = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise SketchsmithError(f"--set takes NAME=VALUE, not '{setting}'.")
        values[name.strip()] = value.strip()
    result = sketchsmith.translate(
        model, inputs, out, reverse=reverse, native=native, half=half, settings=values, device=device
    )
    for reason in result.failed.values():
        print(f"Error: {reason}", file=sys.stderr)
    total = len(result.written) + len(result.failed)
    print(f"Translated {len(result.written)} of {total} to {out}", file=sys.stderr)
    return 1 if result.failed else 0


def evaluate(
    outputs: Path,
    targets: Path,
    /,
    *,
    metrics: str = "mse,psnr,ssim,lpips,kid",
    json: bool = False,
    half: Literal["left", "right"] | None = None,
    mean_photo: Path | None = None,
    lpips_network: Literal["alex", "vgg"] = "alex",
    lpips_weights: Path | None = None,
    kid_weights: Path | None = None,
) -> None:
    """Score outputs against the targets of the same names.

    Args:
        outputs: A folder of translated pictures, or one file.
        targets: A folder of true pictures, or one file.
        metrics: Which to compute, separated by commas.
        json: Print one JSON object instead of a table.
        half: The targets are this half of side-by-side pairs.
        mean_photo: The folder of training targets. Their mean picture is scored too, as a floor.
        lpips_network: The network under LPIPS.
        lpips_weights: A file of that network's weights, if they cannot be downloaded.
        kid_weights: A folder with facebook/dinov2-small, if it cannot be downloaded.
    """
    options = dict(locals())
    del options["json"]
    scores = sketchsmith.evaluate(**options)
    print(json_module.dumps(scores.as_json()) if json else scores.as_table())
    for metric, reason in scores.missing.items():
        print(f"{metric.upper()} is missing. {reason}", file=sys.stderr)
    if scores.left_out:
        from sketchsmith.pairing import name_some

        print(
            f"Scored {scores.pairs} pairs. These have no partner: {name_some(scores.left_out, 20)}",
            file=sys.stderr,
        )
