"""`sketchsmith compare`."""

import json as json_module
from pathlib import Path
from typing import Literal

import sketchsmith


def compare(
    data: Path,
    data_b: Path | None = None,
    /,
    *,
    out: Path,
    methods: str | None = None,
    seeds: str = "0",
    preset: str | None = None,
    direction: Literal["AtoB", "BtoA"] | None = None,
    size: int | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    steps: int | None = None,
    config: Path | None = None,
    pairing: Literal["auto", "paired", "unpaired"] | None = None,
    pairs: Path | None = None,
    backbone: str | None = None,
    metrics: str = "mse,psnr,ssim,lpips,kid",
    device: str | None = None,
    compile: bool = False,
    json: bool = False,
    quiet: bool = False,
) -> None:
    """Train several methods at an equal budget, and write a table and a figure. Run it again to resume.

    Args:
        data: As for train. Its test or val pictures are scored, or else every tenth is set aside.
        data_b: The folder of B, if DATA is the folder of A.
        out: The folder for the runs, the tables and the figure.
        methods: Names, or TOML files of settings, separated by commas. By default all that suit the data.
        seeds: Separated by commas. With several, the table gives the median and the range.
        preset: fast (the default) or paper.
        direction: The direction that is scored. By default AtoB.
        size: The working size in pixels.
        minutes: The budget of each run. The fast preset takes 10 by default.
        epochs: The budget of each run, in passes over the data.
        steps: The budget of each run, in steps.
        config: A TOML file of settings for every run.
        pairing: Say whether to train on the pictures as pairs.
        pairs: A CSV file that names the pairs, where only some of the pictures are.
        backbone: Pretrained ResNet-18 features: a hub name, a folder, or none.
        metrics: Which to compute, separated by commas.
        device: cuda, mps or cpu.
        compile: On CUDA, compile the networks and replay each step as a graph.
        json: Print one JSON object instead of a table.
        quiet: Show no progress.
    """
    options = dict(locals())
    del options["json"]
    folders = [folder for name in ("data", "data_b") if (folder := options.pop(name))]
    comparison = sketchsmith.compare(folders, **options)
    print(json_module.dumps(comparison.as_json()) if json else comparison.as_table())
