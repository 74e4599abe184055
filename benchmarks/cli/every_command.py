"""Every command on a usual input and on one ten times as large, as a process and as a warm Python call.

python -m benchmarks.cli.every_command [WORDS...]   # only the rows that hold one of these words
"""

import contextlib
import io
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import torch

from benchmarks.cli.processes import measure
from benchmarks.samples import ring_pairs
from sketchsmith import cli, rings
from sketchsmith.images import read_image, resize, write_animation, write_image

sys.path.append(str(Path(__file__).parents[2] / "tests"))
import incumbent

# A command, with what stands for {} at the usual size and at ten times that.
ROWS = [
    ("--help", "", None),
    ("data check {} --sheet out/sheet.png", "d100", "d1000"),
    ("train {} --out out --steps 1 --method csgan-plus", "d100", "d1000"),
    ("train {} --out out --steps 1 --method restore", "d100", "d1000"),
    ("compare d100 --out out --steps 1 --metrics ssim --methods {}", "csgan-plus", None),
    ("translate model {} --out out", "d100/trainA/0.jpg", "wide.jpg --native"),
    ("translate model {}/trainA --out out", "d100", "d1000"),
    ("translate restore {} --out out", "d100/trainA/0.jpg", "wide.jpg"),
    ("translate restore {}/trainA --out out", "d100", "d1000"),
    ("translate model {}.gif --out out", "clip30", "clip300"),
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
]


def prepare() -> None:
    for count in (10, 100, 1000):
        ring_pairs(Path(f"d{count}"), count)
    ring_pairs(Path("d100"), 10, "test")
    frames = [read_image(f"d100/trainA/{number}.jpg") for number in range(30)]
    write_image("wide.jpg", resize(frames[0], 808, 808))
    for repeats in (1, 10):
        write_animation(f"clip{30 * repeats}.gif", frames * repeats, 0.04)
    rings.Ring.random(0).save("usual.json")
    rings.Ring.random(0, strands=5, points=12).save("dense.json")
    for pixels in ("400", "1264"):
        call(["ring", "sketch", "usual.json", "--out", f"sketch{pixels}.png", "--pixels", pixels])
    torch.save(incumbent.resnet(blocks=9, width=64).state_dict(), "resnet.pth")
    torch.save(incumbent.unet(depth=8, width=64).state_dict(), "unet.pth")
    call(["import", "resnet.pth", "--out", "resnet.onnx"])
    for folder, method in (("model", "csgan-plus"), ("restore", "restore")):
        call(["train", "d10", "--out", folder, "--steps", "1", "--method", method])


def call(words: list[str]) -> float:
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as said:
        status = cli.main(words)
    if status:
        sys.exit(said.getvalue())
    return time.perf_counter() - started


def main() -> None:
    rows = [row for row in ROWS if not sys.argv[1:] or any(word in str(row) for word in sys.argv[1:])]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        prepare()
        for command, *sizes in rows:
            for size in (size for size in sizes if size is not None):
                words = command.format(size).split()
                shutil.rmtree("out", ignore_errors=True)
                cost = measure(*words)
                shutil.rmtree("out", ignore_errors=True)
                print(f"{' '.join(words)}: {cost}, in Python {call(words):.3f} s", flush=True)


if __name__ == "__main__":
    main()
