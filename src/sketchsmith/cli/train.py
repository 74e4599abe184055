"""`sketchsmith train`."""

from pathlib import Path
from typing import Literal

import sketchsmith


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
