"""How long from a design to its picture? Times are medians of wall-clock time, so use an idle machine.

python -m benchmarks.rings.speed
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sketchsmith import rings
from sketchsmith.images import write_image

# The sampler wants a full grid. 32 would be rounded up to 35, which would flatter the neural render.
TRACED_SAMPLES = 30
DEMANDING = {
    "densest random": {"strands": 5, "points": 21, "size": "26 mm", "height": 25, "wire": 1},
    "densest pattern": {
        "strands": 5,
        "pattern": "plait",
        "repeats": 12,
        "size": "26 mm",
        "height": 3.6,
        "wire": 1,
    },
    "tallest pattern": {
        "strands": 5,
        "pattern": "plait",
        "repeats": 4,
        "size": "26 mm",
        "height": 25,
        "wire": 1,
    },
    "five strands as high as the wire": {"strands": 5, "points": 21, "height": 1.5},
}


def checked_stl_ms(settings: dict) -> float:
    shop = rings.Shop(allowances={"polish": 0.1, "shrinkage_percent": 2})
    designs = [rings.Ring.random(seed, metal="platinum", **settings) for seed in range(4)]
    return median_ms(lambda ring: rings.export(ring, "stl", shop), designs)


def median_ms(work: Callable[[rings.Ring], object], designs: list[rings.Ring]) -> float:
    """The first design is a warm-up. Each is used once, so no cache helps."""
    times = []
    for ring in designs:
        started = time.perf_counter()
        work(ring)
        times.append(time.perf_counter() - started)
    return round(1000 * statistics.median(times[1:]), 2)


def report(name: str, milliseconds: float) -> float:
    print(f"{name}: {milliseconds} ms", flush=True)
    return milliseconds


def resnet_ms(designs: list[rings.Ring]) -> float:
    # Imported late, so that torch's threads are not there while the rings are timed.
    import torch

    from sketchsmith.networks.published import ResnetGenerator

    network, batch = ResnetGenerator().eval(), torch.zeros(1, 3, 400, 400)
    with torch.inference_mode():
        return median_ms(lambda _: network(batch), designs)


def main() -> None:
    designs = [rings.Ring.random(seed) for seed in range(41)]
    report("new design", median_ms(lambda _: rings.Ring.random(), designs))
    report("design to sketch", median_ms(rings.sketch, designs))
    neural = report("design to neural picture", median_ms(rings.render, designs))
    report("design to checked STL", median_ms(lambda ring: rings.export(ring, "stl"), designs[:12]))
    for name, settings in DEMANDING.items():
        report(f"checked STL, {name}", checked_stl_ms(settings))
    with tempfile.TemporaryDirectory() as folder:
        designs[0].save(Path(folder, "ring.json"))
        write_image(Path(folder, "sketch.png"), rings.sketch(designs[0], "flat"))
        for words in (
            "render ring.json --out a.png",
            "render sketch.png --out b.png",
            "export ring.json --out a.stl",
        ):
            command = [sys.executable, "-m", "sketchsmith", "ring", *words.split()]
            run = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
            report(f"ring {words}", median_ms(lambda _, run=run: run(), designs[:4]))
    traced = report(
        "design to traced picture", median_ms(partial(rings.trace, samples=TRACED_SAMPLES), designs[:3])
    )
    resnet = report("ResNet-9 forward", resnet_ms(designs[:3]))
    for name, slower in (("tracing", traced), ("ResNet-9", resnet)):
        print(f"The neural picture is {slower / neural:.1f}x as fast as {name}.")


if __name__ == "__main__":
    main()
