"""The studies behind docs/results.md. Each resumes, and prints its table. Use an idle machine.

    python -m benchmarks.training.quality DATA STUDY... --work runs/quality --minutes 10

DATA holds cuhk/, facades/, horse2zebra/ and rings/. Each budget needs a --work of its own.
"""

import statistics
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cyclopts
import numpy as np
import tomli_w
from scipy import ndimage

import sketchsmith
from benchmarks.rings.artefacts import local_detail, luminance
from sketchsmith import rings
from sketchsmith.comparison.reproduction import PUBLISHED_SSIM
from sketchsmith.comparison.table import Comparison
from sketchsmith.images import Picture, list_images, read_image
from sketchsmith.utils.files import write_atomically

Compare = Callable[..., Comparison]
"""`sketchsmith.compare`, with the budget and the seeds filled in."""

DIRECTIONS = {"cuhk": "AtoB", "facades": "BtoA"}
CLAIMS = {
    "weight-0": {"cyclic_synthesized": 0},
    "weight-30": {"cyclic_synthesized": 30},
    "weight-30-stopped": {"cyclic_synthesized": 30, "stop_gradient_at_cycled": True},
}


def as_files(out: Path, entries: dict[str, dict]) -> list[Path]:
    folder = out.with_name(f"{out.name}-settings")
    return [write_atomically(folder / f"{name}.toml", tomli_w.dumps(one)) for name, one in entries.items()]


def picture_folders(out: Path) -> list[Path]:
    """Of a comparison: each entry's outputs, and then the targets."""
    return [*sorted((out / "outputs").iterdir()), out / "targets"]


def paired(compare: Compare, data: Path, out: Path) -> str:
    """Beside the scores, how much the pictures' median colours differ from each other."""
    lines = [compare(data / out.name, out, methods="csgan-plus", direction=DIRECTIONS[out.name]).as_table()]
    for folder in picture_folders(out):
        colours = [np.median(read_image(file), axis=(0, 1)) for file in list_images(folder)]
        lines.append(f"{folder.name}: colours spread by {np.std(colours, axis=0).mean():.0f} levels")
    return "\n".join(lines)


def all_methods(compare: Compare, data: Path, out: Path) -> str:
    name = out.name.removeprefix("methods-")
    found = compare(data / name, out, direction=DIRECTIONS[name])
    return replace(found, published_ssim=PUBLISHED_SSIM[name]).as_table()


def claim(compare: Compare, data: Path, out: Path) -> str:
    """At the paper's adversarial weight, and scored on pictures set aside from the training set."""
    settings = {
        "method": "csgan",
        "networks": {"discriminator": "features"},
        "optimizer": {"betas": [0.9, 0.99], "discriminator_learning_rate": 5e-4},
        "data": {"crop": 64},
    }
    entries = {name: settings | {"losses": losses | {"adversarial": 1}} for name, losses in CLAIMS.items()}
    folders = [data / "cuhk" / f"train{side}" for side in "AB"]
    return compare(folders, out, methods=as_files(out, entries)).as_table()


def partly_paired(compare: Compare, _: Path, out: Path) -> str:
    """Generated rings, of which a list names one in ten as a pair."""
    look = {"pixels": 256, "style": "flat", "metal": "silver", "light": 0}
    data = rings.dataset(out.with_name("generated-rings"), 100, test_count=30, **look)
    named = (f"{file.name},{file.name}\n" for file in list_images(data / "trainA")[::10])
    pairs = write_atomically(data / "pairs.csv", "a_file,b_file\n" + "".join(named))
    ways = {"partly-paired": "auto", "pairs-alone": "paired", "unpaired-alone": "unpaired"}
    files = as_files(out, {name: {"data": {"pairing": pairing}} for name, pairing in ways.items()})
    return compare(data, out, methods=files, pairs=pairs).as_table()


def unpaired_facades(compare: Compare, data: Path, out: Path) -> str:
    options = {"direction": "BtoA", "pairing": "unpaired"}
    return compare(data / "facades", out, methods="cut-plus", **options).as_table()


def unpaired_rings(compare: Compare, data: Path, out: Path) -> str:
    found = compare(data / "rings", out, methods="cut-plus")
    wires = [luminance(read_image(file)) < 128 for file in list_images(data / "rings" / "testA")]
    lines = [found.as_table()]
    for folder in picture_folders(out):
        pictures = [read_image(file) for file in list_images(folder)]
        masks = map(metal, pictures) if folder.name == "targets" else wires
        darker, overlaps, halos = zip(*map(faults, pictures, masks, strict=False), strict=True)
        lines.append(
            f"{folder.name}: wire darker than ground by {min(darker):.0f} or more, "
            f"overlap {min(overlaps):.2f} or more, halo {statistics.mean(halos):.1f}"
        )
    return "\n".join(lines)


def horses(compare: Compare, data: Path, out: Path) -> str:
    """Beside KID, how far each picture's median pixel moves, which is mostly the background's change."""
    found = compare(data / "horse2zebra", out, methods="cut-plus")
    inputs = [read_image(file).astype(float) for file in list_images(data / "horse2zebra" / "testA")]
    lines = [found.as_table()]
    for folder in picture_folders(out)[:-1]:
        outputs = map(read_image, list_images(folder))
        changes = [np.median(np.abs(a - b).mean(2)) for a, b in zip(inputs, outputs, strict=True)]
        lines.append(f"{folder.name}: the median pixel moves by {statistics.mean(changes):.1f} levels")
    return "\n".join(lines)


def metal(picture: Picture) -> np.ndarray:
    """What is far in colour from the ground."""
    return np.abs(picture - np.median(picture, axis=(0, 1))).max(2) > 40


def faults(picture: Picture, wire: np.ndarray) -> tuple[float, float, float]:
    """A swap makes the first negative and a collapse the second small. The third is the halo."""
    grey, drawn, distances = luminance(picture), metal(picture), ndimage.distance_transform_edt(~wire)
    ground = distances > 2
    halo = np.abs(local_detail(grey, ground, 8))[ground & (distances <= 8)].mean()
    return grey[ground].mean() - grey[wire].mean(), (drawn & wire).sum() / (drawn | wire).sum(), halo


STUDIES = {
    "cuhk": paired,
    "facades": paired,
    "methods-cuhk": all_methods,
    "methods-facades": all_methods,
    "claim": claim,
    "partly-paired": partly_paired,
    "horse2zebra": horses,
    "unpaired-facades": unpaired_facades,
    "unpaired-rings": unpaired_rings,
}


def main(
    data: Path,
    /,
    *studies: str,
    work: Path,
    minutes: float | None = None,
    steps: int | None = None,
    seeds: str = "0",
) -> None:
    compare = partial(sketchsmith.compare, score_size=256, minutes=minutes, steps=steps, seeds=seeds)
    for name in studies:
        print(f"## {name}\n\n{STUDIES[name](compare, data, work / name)}\n", flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
