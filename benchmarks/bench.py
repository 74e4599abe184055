"""Our speed against plain eager float32 PyTorch, as ratios from one run. Use an idle machine.

python -m benchmarks.bench [training] [cores] [translating] [streaming] [facades] [horse2zebra] --data DATA

The last two are times to a peer's quality, and need those data sets in DATA.
"""

import contextlib
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import cyclopts
import numpy as np
import torch

import sketchsmith
from benchmarks.samples import ring_pairs
from benchmarks.training.cores import cores
from benchmarks.training.steps import (
    in_a_new_process,
    median_seconds,
    peak_megabytes,
    product_rate,
    step_cost,
)
from benchmarks.training.time_to_quality import PEERS, time_to_quality
from sketchsmith.convert.onnx_export import describe_model, export
from sketchsmith.data.layout import find_layout
from sketchsmith.images import Picture, read_image, resize
from sketchsmith.inference import canvas
from sketchsmith.inference.session import Session
from sketchsmith.networks import build_generator
from sketchsmith.networks.generator import RGB, Generator
from sketchsmith.training.hardware import worth_in_cores
from sketchsmith.training.loader.dataset import load_dataset
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.plan import plan
from sketchsmith.training.recipe import Recipe, resolve
from sketchsmith.utils.parallel import core_count

CPU = torch.device("cpu")


def training(scratch: Path) -> None:
    rate = product_rate(CPU)
    print(f"float32 matrix products: {rate / 1e9:.0f} GFLOP/s")
    for method, repeats in (("cyclegan", 5), ("csgan", 5), ("pix2pix", 15)):
        plain, ours = (step_cost(method, path, CPU, repeats) for path in ("plain", "ours"))
        print(
            f"paper {method}: {plain.seconds / ours.seconds:.2f}x, {ours.seconds:.2f} s against "
            f"{plain.seconds:.2f} s, {ours.megabytes:.0f} MB against {plain.megabytes:.0f} MB, "
            f"{ours.operations / ours.seconds / rate:.0%} of the product rate against "
            f"{plain.operations / plain.seconds / rate:.0%}",
            flush=True,
        )


@contextlib.contextmanager
def timing(owner: type, name: str, clock: Callable[[], float] = time.perf_counter) -> Iterator[list[float]]:
    """The seconds of each call to a method, from any thread."""
    original, calls = getattr(owner, name), []

    def timed(*arguments: object) -> object:
        started = clock()
        result = original(*arguments)
        calls.append(clock() - started)
        return result

    with mock.patch.object(owner, name, timed):
        yield calls


def default_recipe(preset: str) -> Recipe:
    minutes = resolve({}).budget.minutes
    return resolve({"preset": preset}, work=minutes * worth_in_cores(CPU))


def untrained(preset: str) -> Generator:
    torch.manual_seed(0)
    return build_generator(default_recipe(preset).networks, 256, RGB).eval().requires_grad_(False)


def translate_timed(model: Path | None, picture: Picture, repeats: int) -> tuple[float, Picture]:
    """With the model file or, without one, with the same ResNet-9 in eager torch."""
    runner = sketchsmith.load(model, device="cpu") if model else untrained("paper")

    def generate() -> Picture:
        if model:
            return runner(picture, native=True)
        planes = torch.from_numpy(canvas.to_nchw(picture[None])).contiguous()
        return canvas.from_nchw(runner(planes).numpy())[0]

    output = generate()
    return median_seconds(generate, CPU, 1, repeats), output


def translating(scratch: Path) -> None:
    picture, files = read_image(ring_pairs(scratch / "pairs", 100) / "trainB" / "0.jpg"), {}
    for preset in ("fast", "paper"):
        generator, networks = untrained(preset), default_recipe(preset).networks
        info = describe_model(generator, networks, method="none", direction="AtoB", size=256, fit="square")
        export(generator, info, picture, files.setdefault(preset, scratch / f"{preset}.onnx"))
    for side, repeats in ((256, 21), (1024, 1)):
        (theirs, expected), (own, output) = (
            in_a_new_process(translate_timed, model, resize(picture, side, side), repeats)
            for model in (None, files["paper"])
        )
        print(
            f"ResNet-9 at {side} px: {theirs / own:.2f}x, {own:.3f} s against {theirs:.3f} s, "
            f"differing by at most {np.abs(expected.astype(int) - output).max()}/255",
            flush=True,
        )
    inputs = ring_pairs(scratch / "many", 1000) / "trainB"
    with timing(Session, "run", time.thread_time) as network:
        started = time.perf_counter()
        sketchsmith.translate(files["fast"], inputs, scratch / "out", device="cpu", quiet=True)
        seconds = time.perf_counter() - started
    busy = sum(network) / seconds / core_count()
    print(f"1,000 files through a fast model: {seconds:.1f} s, with each core {busy:.0%} in the network")


def stream(data: Path, pairs: int) -> tuple[float, float, float]:
    """Seconds to the first batch, and the peak memory then and after `pairs` pairs, with no network."""
    started = time.perf_counter()
    planned = plan(
        find_layout(data), {"method": "csgan-plus", "data": {"batch_size": 8, "large_crops": 0}}, "Settings"
    )
    assert planned.scan.fingerprint
    sampler = Sampler(load_dataset(planned, CPU, print, quiet=True), planned.recipe, 16, CPU)
    sampler.batch(0)
    seconds, at_first = time.perf_counter() - started, peak_megabytes(CPU)
    for number in range(pairs // 8):
        sampler.batch(number)
    return seconds, at_first, peak_megabytes(CPU)


def streaming(scratch: Path) -> None:
    seconds, first, last = in_a_new_process(stream, ring_pairs(scratch / "huge", 50_000), 8000)
    print(
        f"50,000 pairs: {seconds:.1f} s to the first batch, in {first:.0f} MB, and {last:.0f} MB "
        f"after 8,000 pairs, which decoded are {8000 * 2 * 3 * 256**2 / 1e6:.0f} MB"
    )


PARTS = {"training": training, "cores": cores, "translating": translating, "streaming": streaming}


def main(*parts: str, data: Path = Path("data")) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts or [*PARTS, *PEERS]:
            if part in PARTS:
                PARTS[part](Path(scratch))
            elif (data / part).is_dir():
                time_to_quality(PEERS[part], data / part, Path(scratch))
            else:
                print(f"Time to quality is left out, since there is no {data / part}.")


if __name__ == "__main__":
    cyclopts.run(main)
