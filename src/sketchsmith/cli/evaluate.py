"""`sketchsmith evaluate`."""

import json as json_module
import sys
from pathlib import Path
from typing import Literal

import sketchsmith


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
        from sketchsmith.errors import name_some

        print(
            f"Scored {scores.pairs} pairs. These have no partner: {name_some(scores.left_out, 20)}",
            file=sys.stderr,
        )
