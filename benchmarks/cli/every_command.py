"""Every command on a usual input and on one ten times as large, as a process and as a warm Python call.

python -m benchmarks.cli.every_command [WORDS...] [--work FOLDER]

Offline, LPIPS needs its weights named in SKETCHSMITH_ALEXNET.
"""

import contextlib
import io
import shutil
import sys
import tempfile
import time
from pathlib import Path

import cyclopts

from benchmarks.cli.inputs import make_inputs
from benchmarks.cli.processes import measure
from sketchsmith import cli

# A command, with what stands for {} at the usual size and at ten times that.
ROWS = [
    ("--help", "", None),
    ("doctor", "", None),
    ("data check {} --sheet out/sheet.png", "d100", "d1000"),
    ("train {} --out out --steps 1 --method csgan-plus", "d100", "d1000"),
    ("train {} --out out --steps 1 --method restore", "d100", "d1000"),
    ("compare d100 --out out --steps 1 --metrics ssim --methods {}", "csgan-plus", None),
    ("translate model {} --out out", "d100/trainA/0.jpg", "wide.jpg --native"),
    ("translate model {}/trainA --out out", "d100", "d1000"),
    ("translate restore {} --out out", "d100/trainA/0.jpg", "wide.jpg"),
    ("translate restore {}/trainA --out out", "d100", "d1000"),
    ("translate model {}.gif --out out", "clip30", "clip300"),
    ("translate restore {}.gif --out out", "clip30", "clip300"),
    ("translate resnet.onnx {} --out out", "d100/trainA/0.jpg", "wide.jpg --native"),
    ("evaluate {0}/trainA {0}/trainB --metrics mse,psnr,ssim", "d100", "d1000"),
    ("evaluate {0}/trainA {0}/trainB --metrics lpips", "d100", "d1000"),
    ("evaluate {0}/trainA {0}/trainB --metrics kid", "d10", "d100"),
    ("import {}.pth --out out/model.onnx", "resnet", "unet"),
    ("info {}", "model", "resnet.onnx"),
    ("export {} --out out/model.onnx", "model", "resnet.onnx"),
    ("export model --out out/model.onnx --shape {}", "256x256", "808x808"),
    ("export restore --out out/model.onnx --shape {}", "256x256", "808x808"),
    ("export {} --web out", "model", "resnet.onnx"),
    ("ring new --out out/ring.json --seed 1 {}", "", "--strands 5 --points 12"),
    ("ring edit {}.json --out out/ring.json --wire 1.6", "usual", "dense"),
    ("ring vary {}.json --out out/ring.json --seed 1", "usual", "dense"),
    ("ring fit {} --out out/ring.json", "sketch400.png", "sketch1264.png"),
    ("ring check {}.json", "usual", "dense"),
    ("ring export {}.json --out out/ring.stl", "usual", "dense"),
    ("ring export {}.json --out out/ring.3mf", "usual", "dense"),
    ("ring sketch usual.json --out out/ring.png --pixels {}", "400", "1264"),
    ("ring sketch {}.json --out out/ring.svg", "usual", "dense"),
    ("ring render usual.json --out out/ring.png --pixels {}", "400", "1264"),
    ("ring render usual.json --out out/ring.gif --turntable {}", "24", "240"),
    ("ring render usual.json --out out/ring.png --engine traced --samples {}", "6", "64"),
    ("ring pack {}.json --out out/order.zip", "usual", "dense"),
    ("ring dataset --out out --test-count 0 --pixels 128 --count {}", "4", "40"),
    ("orders list --shop {}/shop.toml", "shop100", "shop1000"),
]


def call(words: list[str]) -> float:
    shutil.rmtree("out", ignore_errors=True)
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as said:
        status = cli.main(words)
    if status or " is missing." in said.getvalue():  # A metric without its weights would look fast.
        sys.exit(said.getvalue())
    return time.perf_counter() - started


def main(*words: str, work: Path | None = None) -> None:
    """Time the commands.

    Args:
        words: Only the commands that begin with one of these, such as "ring render".
        work: A folder that keeps the inputs for the next run.
    """
    lines = [command.format(size) for command, *sizes in ROWS for size in sizes if size is not None]
    with tempfile.TemporaryDirectory() as scratch:
        (folder := work or Path(scratch)).mkdir(parents=True, exist_ok=True)
        with contextlib.chdir(folder):
            for arguments in (line.split() for line in lines if line.startswith(words or "")):
                make_inputs(arguments)
                shutil.rmtree("out", ignore_errors=True)
                cost = measure(*arguments)
                modules, warm = len(sys.modules), call(arguments)
                if len(sys.modules) > modules:  # It had to import, so it was not warm yet.
                    warm = call(arguments)
                print(f"{' '.join(arguments)}: {cost}, in Python {warm:.3f} s", flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
