"""`sketchsmith reproduce`."""

from pathlib import Path

import sketchsmith


def reproduce(
    *,
    out: Path,
    cuhk: Path | None = None,
    facades: Path | None = None,
    methods: str = "csgan,ps2gan,cyclegan,dualgan,pix2pix,gan",
    seeds: str = "0",
    preset: str = "paper",
    minutes: float | None = None,
    epochs: int | None = None,
    device: str | None = None,
    compile: bool = False,
    quiet: bool = False,
) -> None:
    """Rebuild the CSGAN paper's tables from its data sets as published. Run it again to resume.

    Args:
        out: The folder for the data, the runs, the tables and the figures.
        cuhk: A folder or archive with the CUHK student set's cropped photos and sketches.
        facades: facades.tar.gz, as packed for pix2pix, or its folder.
        methods: Separated by commas.
        seeds: Separated by commas.
        preset: paper, for the published networks and 200 epochs. Or fast.
        minutes: Another budget for each run.
        epochs: Another budget for each run.
        device: cuda, mps or cpu. At full length, the CPU is used only if it is named.
        compile: On CUDA, compile the networks and replay each step as a graph.
        quiet: Show no progress.
    """
    for name, comparison in sketchsmith.reproduce(**locals()).items():
        print(f"## {name}\n\n{comparison.as_table()}\n")
