"""`make demo`: generate rings, learn to render their sketches, and try that on rings it has not seen."""

import sys
from pathlib import Path

from cyclopts import App

import sketchsmith
from sketchsmith import rings
from sketchsmith.cli import run_app
from sketchsmith.images import write_image
from sketchsmith.utils.files import write_atomically

app = App(name="python -m sketchsmith.demo")


@app.default
def demo(
    out: Path = Path("runs/demo"),
    *,
    count: int = 120,
    minutes: float = 2,
    pixels: int = 192,
    backbone: str | None = None,
) -> None:
    """Run everything once, with no data set. Running it again reuses what is there.

    Args:
        out: The folder that gets everything.
        count: How many rings to train on.
        minutes: How long to train.
        pixels: The size of the pictures.
        backbone: As for train. With no network, give none.
    """
    print(f"Path-tracing {count} rings to learn from, in {out / 'rings'}", flush=True)
    data = rings.dataset(out / "rings", count, pixels=pixels, metal="yellow-gold", light=-30)
    run = sketchsmith.train(
        data, out / "run", minutes=minutes, backbone=backbone, config={"data": {"flip": False}}
    )

    unseen = sketchsmith.translate(run, data / "testA", out / "unseen")
    print(f"\n{len(unseen.written)} sketches that it has not seen are translated in {out / 'unseen'}:")
    scores = sketchsmith.evaluate(
        out / "unseen", data / "testB", metrics="psnr,ssim", mean_photo=data / "trainB"
    )
    print(scores.as_table())

    ring = rings.Ring.random(seed=7, metal="yellow-gold")
    picture = write_image(out / "ring.png", rings.render(ring))
    solid = write_atomically(out / "ring.stl", rings.export(ring, "stl"))
    print(f"\nA new ring, rendered by the shipped model and ready to cast: {picture}, {solid}")
    print(f"Report: {run.report.resolve()}")


if __name__ == "__main__":
    sys.exit(run_app(app))
