"""The time and memory that translating large pictures and 1080p video takes, as whole processes.

python -m benchmarks.inference.large_pictures MODEL [page] [photos] [video]
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Literal, get_args

import av
import cyclopts
import numpy as np

from benchmarks.cli.processes import measure, one_core_taken
from sketchsmith import rings
from sketchsmith.images import Picture, resize, write_image

Part = Literal["page", "photos", "video"]
FRAMES = 30


def scene(width: int, height: int) -> Picture:
    """Rings with grain, so that the codecs have as much to do as on a scan or a photo."""
    ring = rings.render(rings.Ring.random(0), pixels=400)
    grain = np.random.default_rng(0).integers(0, 12, (400, 400, 1), np.uint8)
    patch = ring.clip(max=243) + grain
    return np.pad(patch, [(0, height - 400), (0, width - 400), (0, 0)], mode="wrap")


def write_clip(name: str, frames: Iterable[Picture]) -> str:
    with av.open(name, "w") as output:
        stream = output.add_stream("libx264", 25, {"preset": "veryfast"}, width=1920, height=1080)
        for frame in frames:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(frame.copy(), format="rgb24")))
        output.mux(stream.encode())
    return name


def clips() -> Iterator[tuple[str, str]]:
    wide = scene(1920 + 7 * FRAMES, 1080 + 3 * FRAMES)

    def with_a_moving_square(number: int) -> Picture:
        frame = wide[:1080, :1920].copy()
        frame[400:700, 300 + 15 * number :][:, :300] = 255 - wide[50:350, 50:350]
        return frame

    yield "panning", write_clip("pan.mp4", (wide[3 * n :, 7 * n :][:1080, :1920] for n in range(FRAMES)))
    yield "still but for 300 px", write_clip("still.mp4", map(with_a_moving_square, range(FRAMES)))


def main(model: Path, /, *parts: Part) -> None:
    model, parts = model.resolve(), parts or get_args(Part)

    def report(name: str, *arguments: object) -> float:
        cost = measure("translate", model, *arguments, "--out", "out", "--force", "--quiet")
        print(f"{name}: {cost}", flush=True)
        return cost["seconds"]

    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        if "page" in parts:
            page = write_image("page.png", scene(2480, 3508)[..., 1:2])
            report("A4 at 300 dpi, grey PNG", page)
            with one_core_taken():
                report("The same, with one core taken", page)
        if "photos" in parts:
            photo = scene(4000, 3000)
            report("4,000x3,000", write_image("12.jpg", photo))
            report("4,000x3,000, native", "12.jpg", "--native")
            report("8,000x6,000, native", write_image("48.jpg", resize(photo, 8000, 6000)), "--native")
        if "video" in parts:
            for name, clip in clips():
                seconds = report(f"{FRAMES} frames of 1080p, {name}", clip)
                print(f"  {FRAMES / seconds:.1f} frames a second", flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
