"""Each way into a model but the commands, on a usual input and on one ten times as large.

python -m benchmarks.deploy.ways_in [exported] [browser] [url] [python]
"""

import os
import pickle
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, get_args

import cv2
import cyclopts
import numpy as np
import onnxruntime
import torch

import sketchsmith
from benchmarks.samples import ring_pairs
from benchmarks.studio.driving import chromium
from sketchsmith.images import read_image, resize, write_image

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from server.hosts import hosting

SIDES = (256, 808)
METHODS = ("csgan-plus", "restore")
Part = Literal["exported", "browser", "url", "python"]


def report(label: str, work: Callable[[], object], repeats: int = 3) -> None:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    print(f"{label}: {min(times):.3f} s", flush=True)


def in_python(sketches: np.ndarray, renders: np.ndarray) -> None:
    model = sketchsmith.load("csgan-plus")
    report("pickle and unpickle", lambda: pickle.loads(pickle.dumps(model)))
    for count in (10, 100):
        tensor = torch.from_numpy(sketches[:count]).permute(0, 3, 1, 2) / 255
        report(f"{count} arrays, one by one", lambda count=count: list(map(model, sketches[:count])), 1)
        report(f"a float tensor of {count}", partial(model, tensor), 1)
    for count in (100, 1000):
        folder = ring_pairs(Path(f"d{count}"), count)
        arrays = tuple(np.resize(side, (count, *side.shape[1:])) for side in (sketches, renders))
        for form, data in (("files", (folder / "trainA", folder / "trainB")), ("arrays", arrays)):
            scoring = partial(sketchsmith.evaluate, *data, metrics="mse,psnr,ssim", quiet=True)
            report(f"evaluate {count} {form}", scoring, 1)
            options = {"steps": 1, "method": "restore", "quiet": True}
            report(
                f"train on {count} {form}", partial(sketchsmith.train, data, f"{form}{count}", **options), 1
            )


def exported(method: str, picture: np.ndarray) -> None:
    label = f"{method} at {len(picture)} px"
    report(f"{label}, translate", partial(sketchsmith.load(method), picture))
    session = onnxruntime.InferenceSession(sketchsmith.export(method, "any.onnx"))
    report(f"{label}, ONNX Runtime", partial(session.run, None, {"image": picture}))
    network = cv2.dnn.readNetFromONNX(str(sketchsmith.export(method, "fixed.onnx", shape=picture.shape[:2])))
    blob = cv2.dnn.blobFromImage(picture, 1 / 255)
    report(f"{label}, OpenCV {cv2.__version__}", lambda: (network.setInput(blob), network.forward()))


def in_a_browser(method: str, address: str) -> None:
    sketchsmith.export(method, web=f"site/{method}")

    def first_picture() -> None:
        page.goto(f"{address}site/{method}/")
        page.locator("#pad[width]").click()
        page.wait_for_selector("#result[src]")

    def download() -> None:
        with page.expect_download():
            page.click("#save-result")

    with chromium() as browser:
        page = browser.new_page()
        report(f"{method}, a page's first picture", first_picture, 1)
        for side in SIDES:
            page.set_input_files("#upload-file", f"{side}.png")
            for sheet in ("pad", "result"):
                page.wait_for_selector(f"#{sheet}-sheet[data-view=current]")
            report(f"{method} at {side} px, Chromium", download)


def main(*parts: Part) -> None:
    parts = parts or get_args(Part)
    with tempfile.TemporaryDirectory() as scratch, hosting(scratch) as host:
        os.chdir(scratch)
        os.environ["SKETCHSMITH_CACHE"] = str(Path(scratch, "cache"))
        data = ring_pairs(Path("d10"), 10)
        sketches, renders = (
            np.stack([read_image(data / side / f"{number % 10}.jpg") for number in range(100)])
            for side in ("trainA", "trainB")
        )
        for side in SIDES:
            write_image(f"{side}.png", resize(sketches[0], side, side))
        for method in METHODS:
            sketchsmith.train(data, method, steps=1, method=method, quiet=True)
            if "exported" in parts:
                for side in SIDES:
                    exported(method, read_image(f"{side}.png"))
            if "browser" in parts:
                in_a_browser(method, host.base_url)
        if "url" in parts:
            for label in ("the first time", "again"):
                report(f"load a URL, {label}", partial(sketchsmith.load, f"{host.base_url}csgan-plus/"), 1)
        if "python" in parts:
            in_python(sketches, renders)


if __name__ == "__main__":
    cyclopts.run(main)
