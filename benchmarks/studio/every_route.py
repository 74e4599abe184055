"""Each route that does real work, on a usual input and a large one, beside the same work in Python.

python -m benchmarks.studio.every_route [--work FOLDER]
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cyclopts

import sketchsmith
from benchmarks.cli.inputs import make_inputs
from benchmarks.inference.large_pictures import scene
from benchmarks.studio.driving import running
from benchmarks.studio.speed import connect
from sketchsmith import rings
from sketchsmith.images import encode_image, read_image, resize

# Each has an input of its own, so that no cache answers. The first warms up.
LAPS = 6


class Case(NamedTuple):
    size: str
    route: str
    bodies: list[bytes]
    in_python: Callable[[bytes], object]


def model_cases(model: str) -> Iterator[Case]:
    translator = sketchsmith.load(model)

    def translated(body: bytes, native: bool) -> bytes:
        return encode_image(translator(read_image(body), native=native), ".png")

    large = scene(808 + LAPS, 808)
    for side, native in ((256, False), (808, True)):
        bodies = [encode_image(resize(large[:, lap:][:, :808], side, side), ".png") for lap in range(LAPS)]
        route = "translate" + "?native=true" * native
        yield Case(f"{model}, {side} px", route, bodies, partial(translated, native=native))


def on_design(work: Callable[..., object], **options: object) -> Callable[[bytes], object]:
    return lambda body: work(rings.Ring.model_validate_json(body), **options)


def as_png(draw: Callable, ring: rings.Ring, pixels: int) -> bytes:
    return encode_image(draw(ring, pixels=pixels), ".png")


def ring_cases() -> Iterator[Case]:
    seeds = iter(range(1000))

    def designs(**shape: int) -> list[bytes]:
        return [rings.Ring.random(next(seeds), **shape).to_json().encode() for _ in range(LAPS)]

    for pixels in (400, 1024):
        for name, draw in (("render", rings.render), ("sketch", rings.sketch)):
            work = on_design(partial(as_png, draw), pixels=pixels)
            yield Case(f"{pixels} px", f"ring/{name}?format=png&pixels={pixels}", designs(), work)
        drawings = [as_png(rings.sketch, rings.Ring.random(lap), pixels) for lap in range(LAPS)]
        yield Case(f"{pixels} px", "ring/fit", drawings, rings.fit)
    for size, shape in (("a ring", {}), ("a dense one", {"strands": 5, "points": 12})):
        yield Case(size, "ring/vary?seed=1", designs(**shape), on_design(rings.Ring.varied, seed=1))
        yield Case(size, "ring/check", designs(**shape), on_design(rings.check))
        yield Case(size, "ring/export?format=stl", designs(**shape), on_design(rings.export, kind="stl"))
        yield Case(size, "ring/pack", designs(**shape), on_design(rings.pack))


def post(url: str, route: str, body: bytes) -> None:
    with connect(url) as connection:
        connection.request("POST", f"/api/{route}", body)
        response = connection.getresponse()
        answer = response.read()
    if response.status != 200:
        sys.exit(f"{route}: {answer.decode()}")


def seconds(work: Callable[[bytes], object], body: bytes) -> float:
    started = time.perf_counter()
    work(body)
    return time.perf_counter() - started


def report(cases: Iterator[Case], *command: str) -> None:
    with running(*command) as (url, _):
        for size, route, bodies, in_python in cases:
            # Taken in turns, so that a busy moment slows both.
            laps = [
                [seconds(work, body) for work in (partial(post, url, route), in_python)] for body in bodies
            ]
            served, direct = map(statistics.median, zip(*laps[1:], strict=True))
            print(
                f"{route}, {size}: {served:.3f} s, {served / direct:.2f}x Python's {direct:.3f}", flush=True
            )


def main(*, work: Path | None = None) -> None:
    """Time the routes.

    Args:
        work: A folder that keeps the models for the next run, as for every_command.
    """
    with tempfile.TemporaryDirectory() as scratch:
        (folder := work or Path(scratch)).mkdir(parents=True, exist_ok=True)
        with chdir(folder):
            for model in ("model", "restore"):
                make_inputs([model])
                report(model_cases(model), "serve", model)
            report(ring_cases(), "studio")


if __name__ == "__main__":
    cyclopts.run(main)
