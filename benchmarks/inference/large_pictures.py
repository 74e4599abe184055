"""The time and memory that translating large pictures takes.

python -m benchmarks.inference.large_pictures MODEL
"""

import tempfile
from pathlib import Path

import cyclopts

from benchmarks.cli.processes import measure
from sketchsmith import rings
from sketchsmith.images import resize, write_image


def main(model: Path, /) -> None:
    picture = rings.render(rings.Ring.random(0), pixels=256)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        quarter = write_image(folder / "quarter.jpg", resize(picture, 4000, 3000))
        large = write_image(folder / "large.jpg", resize(picture, 8000, 6000))
        for name, arguments in {
            "4,000x3,000": [quarter],
            "4,000x3,000, native": [quarter, "--native"],
            "8,000x6,000, native": [large, "--native"],
        }.items():
            print(f"{name}:", measure("translate", model, *arguments, "--out", folder / "out"), flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
