"""The `sketchsmith ring` commands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from sketchsmith.cli.parameters import ShopFile
from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.files import write_atomically

if TYPE_CHECKING:
    from sketchsmith.rings import Ring

app = App(name="ring", help="Design a ring, see it, check it and send it to be cast.")

Force = Annotated[bool, Parameter(negative=(), help="Replace a design that is already at --out.")]
Turn = Annotated[float, Parameter(help="Degrees that the ring is turned about its axis.")]
Tilt = Annotated[float, Parameter(help="Degrees that the camera stands above the table, 15 to 60.")]
Pixels = Annotated[int, Parameter(help="Width and height of the picture, 32 to 2048.")]
Engine = Literal["neural", "traced"]

_SECONDS_PER_TURN = 5.0
_SHORTEST_FRAME = 0.02  # Browsers slow down a GIF with shorter frames.
_ANIMATION_SUFFIXES = (".gif", ".webp", ".png")


@app.command(sort_key=0)
def new(
    *,
    out: Path,
    seed: int | None = None,
    size: str = "US 7",
    strands: int = 3,
    wire: float = 1.5,
    height: float = 10.0,
    points: int = 7,
    degree: int = 3,
    metal: str = "silver",
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Draw a random ring that can be cast.

    Parameters
    ----------
    out
        The design file to write, RING.json.
    seed
        The same seed and settings give the same ring.
    size
        Such as "US 7", "UK N½", "ISO 54", "JP 13" or "17.3 mm".
    strands
        Closed wires, 1 to 5.
    wire
        The wire's thickness in millimetres.
    height
        The ring's length along the finger in millimetres.
    points
        Control points of each strand, 5 to 21. More is wavier.
    degree
        Of the splines, 2 to 5. Higher is smoother.
    metal
        Such as silver, yellow-gold, rose-gold, white-gold, platinum or brass.
    """
    from sketchsmith.rings import Ring, Shop

    ring = Ring.random(
        seed,
        size=size,
        height=height,
        wire=wire,
        strands=strands,
        points=points,
        degree=degree,
        metal=metal,
        shop=Shop.load(shop),
    )
    _save_design(ring, out, force)


@app.command(sort_key=1)
def edit(
    design: Path,
    /,
    *,
    out: Path,
    size: str | None = None,
    strands: int | None = None,
    wire: float | None = None,
    height: float | None = None,
    points: int | None = None,
    metal: str | None = None,
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Resize a design or change its metal, and repair it if need be. The options are those of `new`."""
    from sketchsmith.rings import Ring, Shop

    ring = Ring.load(design).resized(
        size, height=height, wire=wire, strands=strands, points=points, metal=metal, shop=Shop.load(shop)
    )
    _save_design(ring, out, force)


@app.command(sort_key=2)
def vary(
    design: Path,
    /,
    *,
    out: Path,
    seed: int | None = None,
    amount: float = 0.3,
    lock: Annotated[list[int] | None, Parameter(consume_multiple=True, negative=())] = None,
    shop: ShopFile = None,
    force: Force = False,
) -> None:
    """Make another ring like this one.

    Parameters
    ----------
    amount
        From 0, the same ring, to 1, a new one.
    lock
        Strands to keep as they are, counted from 1. Otherwise the design's own locks hold.
    """
    from sketchsmith.rings import Ring, Shop

    ring = Ring.load(design)
    if lock is not None:
        ring = ring.with_locks(number - 1 for number in lock)
    _save_design(ring.varied(seed, amount, shop=Shop.load(shop)), out, force)


@app.command(sort_key=3)
def check(
    design: Path, /, *, json: Annotated[bool, Parameter(negative=())] = False, shop: ShopFile = None
) -> int:
    """Measure, weigh and price the solid. The exit status is 1 if it cannot be cast.

    Parameters
    ----------
    json
        Print one JSON object.
    """
    from sketchsmith import rings

    report = rings.check(rings.Ring.load(design), rings.Shop.load(shop))
    if json:
        print(dumps(report.model_dump(mode="json"), indent=2))
    else:
        for name, value in report.summary().items():
            print(f"{name:<16}{value}")
        print()
        for finding in report.findings:
            print(f"{'ok' if finding.passed else 'FAIL':<5}{finding.name:<11}{finding.detail}")
        print(f"\nThis ring {'can' if report.castable else 'cannot'} be cast.")
    return 0 if report.castable else 1


@app.command(sort_key=4)
def export(design: Path, /, *, out: Path, shop: ShopFile = None) -> None:
    """Write the solid as STL, OBJ or 3MF in millimetres, or as GLB in metres."""
    from sketchsmith import rings

    _require_output(out, tuple(f".{kind}" for kind in rings.MEDIA_TYPES), design)
    _announce(write_atomically(out, rings.export(rings.Ring.load(design), out.suffix, rings.Shop.load(shop))))


@app.command(sort_key=5)
def sketch(
    design: Path,
    /,
    *,
    out: Path,
    style: Literal["flat", "knot", "depth"] = "depth",
    turn: Turn = 0.0,
    tilt: Tilt = 30.0,
    pixels: Pixels = 400,
) -> None:
    """Draw a design in ink, as PNG or SVG.

    Parameters
    ----------
    style
        flat is solid black; knot leaves a gap where a strand passes behind; depth also shades by distance.
    """
    from sketchsmith import images, rings

    _require_output(out, (".svg", *images.FORMATS), design)
    ring, view = rings.Ring.load(design), rings.View(turn, tilt)
    if out.suffix.lower() == ".svg":
        _announce(write_atomically(out, rings.sketch_svg(ring, style, view=view, pixels=pixels)))
    else:
        _announce(images.write_image(out, rings.sketch(ring, style, view=view, pixels=pixels)))


@app.command(sort_key=6)
def render(
    source: Path,
    /,
    *,
    out: Path,
    engine: Engine = "neural",
    metal: str | None = None,
    light: float = -30.0,
    turntable: int | None = None,
    turn: Turn = 0.0,
    tilt: Tilt = 30.0,
    pixels: Pixels = 400,
    samples: int = 64,
    model: Path | None = None,
    shop: ShopFile = None,
) -> None:
    """Picture a design, or any sketch of a ring, in metal.

    Parameters
    ----------
    source
        A design, RING.json, or a picture of a sketch. A sketch's render has the sketch's size.
    engine
        neural is an instant preview; traced is exact, and needs the 'trace' extra.
    metal
        Otherwise the design's own, or silver for a sketch.
    light
        Degrees that the key light stands to the camera's right, -60 to 60.
    turntable
        Write a full turn in this many frames, as an animated GIF, WebP or PNG.
    samples
        Paths traced for each pixel.
    model
        A run folder or ONNX file to use in place of the shipped model.
    """
    from sketchsmith import images, rings

    _require_output(out, tuple(images.FORMATS) if turntable is None else _ANIMATION_SUFFIXES, source)
    options: dict = {"light": light, "shop": rings.Shop.load(shop)}
    if model is not None:
        from sketchsmith.inference.translator import load

        options["model"] = load(model)
    view = rings.View(turn, tilt)
    if source.suffix.lower() != ".json":
        if engine == "traced" or turntable is not None or (view, pixels) != (rings.View(), 400):
            raise SketchsmithError(
                "A sketch has no solid, so --engine traced, --turntable, --turn, --tilt and --pixels "
                "need a design, RING.json."
            )
        _announce(images.write_image(out, rings.render_sketch(source, metal=metal or "silver", **options)))
        return
    ring = rings.Ring.load(source)
    options |= {"engine": engine, "metal": metal, "view": view, "pixels": pixels, "samples": samples}
    if turntable is not None:
        with _progress("Turning") as progress:
            frames = rings.turntable(ring, turntable, progress=progress, **options)
        _announce(images.write_animation(out, frames, max(_SECONDS_PER_TURN / turntable, _SHORTEST_FRAME)))
    elif engine == "traced":
        with _progress("Tracing") as progress:
            picture = rings.render(ring, progress=progress, **options)
        _announce(images.write_image(out, picture))
    else:
        _announce(images.write_image(out, rings.render(ring, **options)))


@app.command(sort_key=7)
def pack(
    design: Path, /, *, out: Path, note: str = "", engine: Engine = "neural", shop: ShopFile = None
) -> None:
    """Write the order for the jeweller: a ZIP of STL, 3MF, design, picture and job sheet.

    Parameters
    ----------
    note
        Printed on the job sheet.
    engine
        Which one makes the picture.
    """
    from sketchsmith import rings

    _require_output(out, (".zip",), design)
    order = rings.pack(rings.Ring.load(design), rings.Shop.load(shop), note=note, engine=engine)
    _announce(write_atomically(out, order))


@app.command(sort_key=8)
def dataset(
    *,
    out: Path,
    count: int,
    test_count: int | None = None,
    seed: int = 0,
    pixels: Pixels = 400,
    paired: Annotated[bool, Parameter(negative="--unpaired")] = True,
    style: Literal["flat", "knot", "depth", "mixed"] = "depth",
    metal: str | None = None,
    light: float | None = None,
    samples: int = 16,
) -> None:
    """Write sketches and traced pictures of random rings for `train`. Run it again to resume.

    Parameters
    ----------
    count
        Training rings.
    test_count
        Other rings, held out. Otherwise a tenth of the count.
    paired
        Whether sketches and pictures show the same rings.
    style
        mixed has all three styles, with varied framing, line widths and shaky strokes.
    metal
        Fix it at silver, yellow-gold, rose-gold or platinum. Otherwise it varies, and is a condition.
    light
        Fix it at this many degrees. Otherwise it varies, and is a condition.
    samples
        Paths traced for each pixel.
    """
    from sketchsmith import rings

    with _progress("Tracing") as progress:
        rings.dataset(
            out,
            count,
            test_count=test_count,
            seed=seed,
            pixels=pixels,
            paired=paired,
            style=style,
            metal=metal,
            light=light,
            samples=samples,
            progress=progress,
        )
    _announce(out)


def _require_output(out: Path, suffixes: tuple[str, ...], source: Path | None = None) -> None:
    if out.suffix.lower() not in suffixes:
        raise SketchsmithError(f"--out must end in {', '.join(suffixes)}, and {out} does not.")
    if source and source.exists() and out.exists() and out.samefile(source):
        raise SketchsmithError(f"{out} is the input. Choose another --out.")


def _save_design(ring: "Ring", out: Path, force: bool) -> None:
    from sketchsmith.rings import describe_size

    _require_output(out, (".json",))
    if out.exists() and not force and out.read_bytes() != ring.to_json().encode():
        raise SketchsmithError(f"{out} is already there. Choose another --out, or replace it with --force.")
    ring.save(out)
    print(
        f"Wrote {out}: size {describe_size(ring.bore)}, {ring.height:g} mm high, "
        f"{ring.wire:g} mm {ring.metal} wire."
    )


def _announce(path: Path) -> None:
    print(f"Wrote {path}")


@contextmanager
def _progress(label: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=1)
        yield lambda done: bar.update(task, completed=done)
