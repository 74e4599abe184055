"""The files that the timed commands name. Each is made in the current folder when it is first needed."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import sketchsmith
from benchmarks.samples import ring_pairs
from sketchsmith import rings
from sketchsmith.images import Picture, read_image, resize, write_animation, write_image
from sketchsmith.studio.orders.book import OrderBook
from sketchsmith.studio.orders.order import Customer, Quote

sys.path.append(str(Path(__file__).parents[2] / "tests"))

_FINISHED = Path("finished")


def make_inputs(arguments: Iterable[str]) -> None:
    for name in (argument.split("/")[0] for argument in arguments):
        if name in _MAKERS and not (_FINISHED / name).exists():
            _MAKERS[name](Path(name))
            _FINISHED.mkdir(exist_ok=True)
            (_FINISHED / name).touch()


def _made(name: str) -> Path:
    make_inputs([name])
    return Path(name)


def _frames(count: int) -> list[Picture]:
    return [read_image(_made(f"d100/trainA/{number % 30}.jpg")) for number in range(count)]


def _pairs(count: int, path: Path) -> None:
    ring_pairs(path, count)
    ring_pairs(path, 10, "test")


def _train(method: str, path: Path) -> None:
    sketchsmith.train(_made("d10"), path, steps=1, method=method, quiet=True)


def _incumbent(path: Path) -> None:
    # Imported late: they are slow to load, and most commands need neither.
    import incumbent
    import torch

    network = (
        incumbent.resnet(blocks=9, width=64) if path.stem == "resnet" else incumbent.unet(depth=8, width=64)
    )
    torch.save(network.state_dict(), path)


def _shop(orders: int, path: Path) -> None:
    path.mkdir(exist_ok=True)
    (path / "shop.toml").touch()
    shop, ring = rings.Shop.load(path / "shop.toml"), rings.Ring.random(0)
    quote = Quote(price=100, currency="EUR", metal=shop.metal(ring.metal), rows={"Price": "100 EUR"})
    for number in range(orders):
        OrderBook.of(shop, path).add(ring, quote, Customer(name="Ada", email=f"{number}@example.com"), ())


def _sketch(pixels: int, path: Path) -> None:
    write_image(path, rings.sketch(rings.Ring.random(0), pixels=pixels))


_MAKERS: dict[str, Callable[[Path], object]] = {
    **{f"d{count}": partial(_pairs, count) for count in (10, 100, 1000)},
    **{f"shop{count}": partial(_shop, count) for count in (100, 1000)},
    **{f"sketch{pixels}.png": partial(_sketch, pixels) for pixels in (400, 1264)},
    "wide.jpg": lambda path: write_image(path, resize(_frames(1)[0], 808, 808)),
    "clip30.gif": lambda path: write_animation(path, _frames(30), 0.04),
    "clip300.gif": lambda path: write_animation(path, _frames(300), 0.04),
    "usual.json": lambda path: rings.Ring.random(0).save(path),
    "dense.json": lambda path: rings.Ring.random(0, strands=5, points=12).save(path),
    "resnet.pth": _incumbent,
    "unet.pth": _incumbent,
    "resnet.onnx": lambda path: sketchsmith.import_model(_made("resnet.pth"), path),
    "model": partial(_train, "csgan-plus"),
    "restore": partial(_train, "restore"),
}
