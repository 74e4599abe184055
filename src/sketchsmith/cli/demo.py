"""`make demo`: generate rings, learn to render their sketches, and try that on rings it has not seen."""

import sys
from pathlib import Path

from cyclopts import App

import sketchsmith
from sketchsmith import rings
from sketchsmith.cli import run_app
from sketchsmith.cli.parameters import Force
from sketchsmith.images import encode_image
from sketchsmith.utils.outputs import write_output

app = App(name="python -m sketchsmith.demo")


@app.default
def demo(
    out: Path = Path("runs/demo"),
    *,
    count: int = 120,
    minutes: float = 2,
    pixels: int = 192,
    backbone: str | None = None,
    force: Force = False,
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
        data,
        out / "run",
        method="csgan-plus",
        minutes=minutes,
        backbone=backbone,
        config={"data": {"flip": False}},
    )

    unseen = sketchsmith.translate(run, data / "testA", out / "unseen", force=force)
    if unseen.failed:
        raise sketchsmith.SketchsmithError(next(iter(unseen.failed.values())))
    print(f"\n{len(unseen.written)} sketches that it has not seen are translated in {out / 'unseen'}:")
    scores = sketchsmith.evaluate(
        out / "unseen", data / "testB", metrics="psnr,ssim", mean_photo=data / "trainB"
    )
    print(scores.as_table())

    ring = rings.Ring.random(seed=7, metal="yellow-gold")
    picture = write_output(out / "ring.png", encode_image(rings.render(ring)), force=force)
    solid = write_output(out / "ring.stl", rings.export(ring, "stl"), force=force)
    print(f"\nA new ring, rendered by the shipped model and ready to cast: {picture}, {solid}")
    print(f"Report: {run.report.resolve()}")


if __name__ == "__main__":
    sys.exit(run_app(app))
